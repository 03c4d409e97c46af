-- ERM against other risks over many draws, paired: all get the same data and the same start.
local check = require "frm.base.check"
local choice = require "frm.optimize.choice"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local drive = require "frm.fit.drive"
local errors = require "frm.base.errors"
local fit_options = require "frm.fit.options"
local grouped_fit = require "frm.fit.groups.result"
local measure = require "frm.risk.measure"
local Problem = require "frm.risk.problem"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local risks = require "frm.risk"
local setup = require "frm.risk.setup"
local sources = require "frm.fit.sources"
local standings = require "frm.fit.standings"
local table_fit = require "frm.fit.table.result"
local text = require "frm.base.text"
local Training = require "frm.fit.training"

---@class frm.comparing
local M = {}

local compare = { public = M }

local WHERE = "frm.compare"
local DEFAULT_SEEDS, DEFAULT_TRAIN = 1000, 0.8
local SECONDS_AT_ONCE = 0.1 -- between looks at the line of progress
local OPTIONS = check.merge(fit_options.FIT, { seeds = "count", train = "fraction", risks = "table" })

---@class CompareOptions: FitOptions
---@field seeds? integer the number of draws; 1,000 by default
---@field risks? (string|Risk)[] those to set against ERM; `risk` names just one
---@field train? number for a dataset, the share of rows that each split trains on; 0.8 by default

---@class Comparison: Standings
---@field seeds integer draws wanted
---@field draws integer draws made
---@field tried integer and those left out, because a fit failed
---@field failure? string the first such
---@field failures table<string, integer> by risk, the draws on which it failed
---@field failed_draws table<string, boolean>[] for each draw that was left out, the risks that failed on it
---@field unconverged integer fits that ran out of steps
---@field held_out boolean the errors are on held-out rows, not to the true function
---@field each table<string, number[]> each risk's error, draw by draw
---@field risks string[] ERM first
---@field source Draws
---@field problems table<string, Problem>
---@field package fitters table<string, fun(data: Dataset): GroupedFit|TableFit> for the risks without steps
---@field package outcomes table<string, number|false> of the draw under way; false for a failure
---@field package draw? table the one under way
---@field package pending? Training
local Comparison = check.merge(standings, { __name = "comparison" })
Comparison.__index = Comparison
compare.methods = Comparison

---Adaptive FRM joins where it needs no held-out rows of its own.
---@param model Model
---@param sample Dataset
---@param options CompareOptions
---@return (string|Risk)[] rivals
local function choose_rivals(model, sample, options)
  if options.risk and options.risks then check.fail("%s: give risk or risks, not both", WHERE) end
  local given = options.risks or options.risk and { options.risk }
  if given then return given end
  if sample.group then return { "intercepts", "grouped" } end
  local problem = Problem.new(WHERE, model, options)
  local rows = setup.batch(problem, sample)
  local is_plain_regression = problem:inspect(rows).outputs == 1 and problem.loss_name == "squared"
  if is_plain_regression and choice.needs_no_rate(problem, rows) then return { "frm", "adaptive" } end
  return { "frm" }
end

---frm.compare, a draw at a time: call :advance() until it returns true.
---
---    frm.comparison(frm.linear(1), frm.dataset { x = frm.range(9), y = frm.range(9):sin() }):advance()
---@param model Model
---@param source Generator|Dataset
---@param options? CompareOptions
---@return Comparison
function M.comparison(model, source, options)
  options = check.options(WHERE, options, OPTIONS) --[[@as CompareOptions]]
  local sample = dataset.check(WHERE, source)
  local names, by_name = risks.side_by_side(WHERE, { "erm", table.unpack(choose_rivals(model, sample, options)) })
  if #names == 1 then check.fail("%s: risks must name one other than ERM", WHERE) end
  local self = setmetatable({
    seeds = options.seeds or DEFAULT_SEEDS, risks = names, draws = 0, tried = 0, unconverged = 0,
    each = {}, problems = {}, fitters = {}, failures = {}, failed_draws = {}, outcomes = {},
  }, Comparison)
  for _, name in ipairs(names) do
    self.each[name] = {}
    self.failures[name] = 0
    self.problems[name] = Problem.new(WHERE, model, check.merge(options, { risk = by_name[name] }))
    local whole = by_name[name].between and grouped_fit or by_name[name].blends and table_fit
    if whole then
      local of_fit = check.merge(options, { quiet = true })
      of_fit.seeds, of_fit.train, of_fit.risks = nil, nil, nil
      self.fitters[name] = whole.fitter(WHERE, model, by_name[name], of_fit)
    end
  end

  local rng = random.rng(options.seed):child "compare"
  if source.__name == "generator" then
    local on_targets = self.problems.erm.classifies or options.residual ~= nil or source.observe ~= nil
    self.source = sources.of_generator(source --[[@as Generator]], rng, on_targets)
  else
    self.source = sources.of_table(sample, rng, options.train or DEFAULT_TRAIN)
  end
  self.held_out = self.source.held_out
  return self
end

---@param self Comparison
---@param problem Problem
---@param draw { train: Dataset, test: Batch, rng: Rng }
---@param deadline number
---@return number? error nil if the time ran out first
local function fit_one(self, problem, draw, deadline)
  local fit_whole = self.fitters[problem.risk.name]
  if fit_whole then
    local fit = fit_whole(draw.train)
    if not fit.converged then self.unconverged = self.unconverged + 1 end
    local test = getmetatable(draw.test) and draw.test or dataset.of_finite(draw.test.x, draw.test.y)
    return fit:evaluate(test --[[@as Dataset]])
  end
  self.pending = self.pending or Training.new(problem, draw.train, { rng = draw.rng })
  while not self.pending:advance() do
    if core.clock() > deadline then return nil end
  end
  if self.pending.solver.converged == false then self.unconverged = self.unconverged + 1 end
  local test_error = measure.error(problem, self.pending.supervisor:parameters(), setup.for_scoring(problem, draw.test))
  if test_error ~= test_error or test_error == math.huge then
    errors.raise("diverged", "%s: the test error is not finite", problem.where)
  end
  return math.abs(test_error) > self.source.negligible and test_error or 0
end

---@param self Comparison
---@param deadline number
---@return boolean complete every risk has its outcome on the next draw
local function fit_draw(self, deadline)
  local draw = self.draw or {}
  if not self.draw then draw.train, draw.test, draw.rng = self.source.draw(self.tried + 1) end
  self.draw = draw
  for _, name in ipairs(self.risks) do
    if self.outcomes[name] == nil then
      local problem = self.problems[name]
      local place = ("%s on draw %d"):format(text.risk(name), self.tried + 1)
      problem.where = WHERE .. ", " .. place
      local fine, outcome = errors.try(fit_one, self, problem, draw, deadline)
      core.heed_interrupt()
      if outcome == nil then return false end
      self.pending = nil
      if not fine and self.draws == 0 then errors.rethrow(outcome) end
      if not fine then self.failure = self.failure or tostring(outcome.message):gsub("^.-frm%.compare, ", "") end
      self.outcomes[name] = fine and outcome
    end
  end
  return true
end

---@param self Comparison
local function record_draw(self)
  local failed = {}
  for name, outcome in pairs(self.outcomes) do
    if not outcome then
      failed[name] = true
      self.failures[name] = self.failures[name] + 1
    end
  end
  if next(failed) then
    table.insert(self.failed_draws, failed)
  else
    for name, outcome in pairs(self.outcomes) do table.insert(self.each[name], outcome) end
    self.draws = self.draws + 1
  end
  self.tried = self.tried + 1
  self.outcomes = {}
  self.draw = nil
end

---Makes one more draw, or as much of it as fits into `seconds`. If the first fails, that is an error.
---@param seconds? number
---@return boolean finished
function Comparison:advance(seconds)
  if self.tried >= self.seeds then return true end
  if not fit_draw(self, core.clock() + (seconds or math.huge)) then return false end
  record_draw(self)
  if self.tried == self.seeds then self:summarize() end
  return self.tried == self.seeds
end

---@param self Comparison
---@param seconds number since it began
---@return string
local function describe_progress(self, seconds)
  local line = ("comparing: draw %s of %s"):format(text.count(self.tried + 1), text.count(self.seeds))
  if self.tried == 0 then return line end
  return ("%s, %.0f s left"):format(line, seconds * (self.seeds / self.tried - 1))
end

---Fits by each risk many times, and gives each one's error, its ratio to ERM's with an interval, and
---the share of wins. A generator's draws are scored against its mean function, and random splits of
---a dataset on their held-out rows. It takes frm.fit's options too, and `risks` may hold your own.
---
---    frm.compare(frm.linear(1), frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }), { seeds = 20 })
---@param model Model
---@param source Generator|Dataset
---@param options? CompareOptions
---@return Comparison
function M.compare(model, source, options)
  local comparison = M.comparison(model, source, options)
  local progress <close> = Progress.new()
  local started = core.clock()
  local is_shown = not (options and options.quiet) and not drive.watcher
  while not comparison:advance(SECONDS_AT_ONCE) do
    if is_shown then progress:show(function() return describe_progress(comparison, core.clock() - started) end) end
  end
  return comparison
end

return compare
