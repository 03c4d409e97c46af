-- ERM against the functional risks over many draws, paired: all get the same data and the same start.
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local fit_options = require "frm.fit.options"
local Problem = require "frm.risk.problem"
local random = require "frm.tensor.random"
local setup = require "frm.risk.setup"
local student = require "frm.tensor.student"
local text = require "frm.base.text"
local Training = require "frm.fit.training"

---@class frm.comparing
local M = {}

local compare = { public = M }

local TRUTH_ROWS = 4000

local OPTIONS = check.merge(fit_options.FIT, { seeds = "count", train = "fraction", risks = "table" })
OPTIONS.risk = nil

---@class CompareOptions: FitOptions
---@field seeds? integer the number of draws; 1,000 by default
---@field risks? string[] those to set against ERM
---@field train? number for a dataset, the share of rows that each split trains on; 0.8 by default

---@class Comparison
---@field seeds integer draws wanted
---@field draws integer draws made
---@field tried integer and those left out, because a fit failed
---@field failure? string the first such
---@field unconverged integer fits that ran out of steps
---@field held_out boolean the errors are on held-out rows, not to the true function
---@field errors table<string, number> each risk's error, averaged over draws
---@field each table<string, number[]> and draw by draw
---@field wins table<string, number> the share of draws on which each beat ERM, and for ERM the first other
---@field risks string[] ERM first
---@field ratios table<string, number> ERM's error divided by each other's: above 1, the other is better
---@field intervals table<string, number[]> the ratios', at 95%
---@field differences table<string, number[]> the intervals of ERM's error less each other's
---@field ratio number that of the first other risk, by default FRM
---@field interval? number[]
---@field package draw fun(number: integer): Dataset, Batch, Rng
---@field package problems table<string, Problem>
---@field package pending? Training
---@field package overlap number what splits of one table add to the variance of a mean
---@field package negligible number an error that is only rounding
local Comparison = { __name = "comparison" }
Comparison.__index = Comparison
compare.methods = Comparison

---@param self Comparison
---@param source Generator
---@param rng Rng
---@param on_targets boolean score on fresh rows, as the loss has no use for a mean function
local function draw_from_generator(self, source, rng, on_targets)
  local truth
  self.held_out, self.overlap = on_targets, 0
  self.draw = function(number)
    if not truth then -- not sooner, as a non-linear model's takes many draws
      local x = source:draw_inputs(rng:child "test", TRUTH_ROWS)
      truth = on_targets and source:sample(rng:child "test", TRUTH_ROWS) or { x = x, y = source:truth(x) }
      self.negligible = truth.y:square():mean():item() * 1e-24
    end
    local own = rng:child(number)
    return source:sample(own), truth, own
  end
end

---@param self Comparison
---@param data Dataset
---@param rng Rng
---@param share number
local function draw_from_table(self, data, rng, share)
  self.draw = function(number)
    local own = rng:child(number)
    local train, test = data:split(share, own)
    return train, test, own
  end
  local train, test = self.draw(1)
  self.overlap = #test.x / #train -- Nadeau and Bengio's correction
  self.held_out, self.negligible = true, data.y:square():mean():item() * 1e-24
end

---Adaptive FRM joins where it needs no held-out rows of its own.
---@param model Model
---@param sample Dataset
---@param options CompareOptions
---@return string[] risks
local function choose_risks(model, sample, options)
  for i = 1, options.risks and math.max(#options.risks, 1) or 0 do
    check.value("frm.compare", "risk", options.risks[i] or "", { "erm", "frm", "adaptive" })
  end
  local problem, chosen = Problem.new("frm.compare", model, options), { "erm" }
  local facts = problem:inspect(setup.batch(problem, sample))
  local direct = (problem.size <= setup.SMALL or facts.linear) and not fit_options.stepwise(options)
    and options.optimizer ~= "adam" and options.optimizer ~= "sgd"
  local suits = direct and facts.outputs == 1 and problem.loss_name == "squared"
  for _, name in ipairs(options.risks or { "frm", suits and "adaptive" or nil }) do
    if not check.index_of(chosen, name) then chosen[#chosen + 1] = name end
  end
  if #chosen == 1 then check.fail "frm.compare: risks must name one other than ERM" end
  return chosen
end

---frm.compare, a draw at a time: call :advance() until it returns true.
---
---    frm.comparison(frm.linear(1), frm.dataset { x = frm.range(9), y = frm.range(9):sin() }):advance()
---@param model Model
---@param source Generator|Dataset
---@param options? CompareOptions
---@return Comparison
function M.comparison(model, source, options)
  options = check.options("frm.compare", options, OPTIONS) --[[@as CompareOptions]]
  local self = setmetatable({
    seeds = options.seeds or 1000, draws = 0, tried = 0, unconverged = 0, held_out = false, each = {}, problems = {},
  }, Comparison)
  self.risks = choose_risks(model, dataset.check("frm.compare", source), options)
  for _, name in ipairs(self.risks) do
    self.each[name] = {}
    self.problems[name] = Problem.new("frm.compare", model, check.merge(options, { risk = name }))
  end
  local rng = random.rng(options.seed):child "compare"
  if type(source) == "table" and source.__name == "generator" then
    local on_targets = self.problems.erm.classifies or (options.residual or source.observe) ~= nil
    draw_from_generator(self, source --[[@as Generator]], rng, on_targets)
  else
    draw_from_table(self, dataset.check("frm.compare", source), rng, options.train or 0.8)
  end
  return self
end

---@param self Comparison
---@param deadline number
---@return boolean complete every risk has its error on the next draw
local function fit_draw(self, deadline)
  local train, test, rng = self.draw(self.tried + 1)
  for _, name in ipairs(self.risks) do
    local problem = self.problems[name]
    if not self.each[name][self.draws + 1] then
      problem.where = ("frm.compare, %s on draw %d"):format(text.risk(name), self.tried + 1)
      self.pending = self.pending or Training.new(problem, train, rng)
      while not self.pending:advance() do
        if core.clock() > deadline then return false end
      end
      if self.pending.solver.converged == false then self.unconverged = self.unconverged + 1 end
      local error = problem:error(self.pending.supervisor:parameters(), test)
      if error ~= error or error == math.huge then check.fail("%s: the test error is not finite", problem.where) end
      self.each[name][self.draws + 1], self.pending = math.abs(error) > self.negligible and error or 0, nil
    end
  end
  return true
end

---Makes one more draw, or as much of it as fits into `seconds`. If the first fails, that is an error.
---@param seconds? number
---@return boolean finished
function Comparison:advance(seconds)
  if self.tried >= self.seeds then return true end
  local fine, outcome = xpcall(fit_draw, core.locate, self, core.clock() + (seconds or math.huge))
  core.heed_interrupt()
  if not fine and self.draws == 0 then error(outcome, 0) end
  if not outcome then return false end
  if not fine then
    self.failure, self.pending = self.failure or tostring(outcome):gsub("^.-frm%.compare, ", ""), nil
    for _, errors in pairs(self.each) do errors[self.draws + 1] = nil end
  end
  self.tried, self.draws = self.tried + 1, self.draws + (fine and 1 or 0)
  if self.tried == self.seeds then self:summarize() end
  return self.tried == self.seeds
end

---@param self Comparison
---@param values Tensor one for each draw
---@return number[] interval of their mean; NaN after one draw
local function mean_interval(self, values)
  local variance = values:var():item() * self.draws / (self.draws - 1) * (1 / self.draws + self.overlap)
  local mean, reach = values:mean():item(), student.reach(0.95, self.draws - 1) * math.sqrt(variance)
  return { mean - reach, mean + reach }
end

---The delta method, on the logarithm of the ratio.
---@param self Comparison
---@param erm Tensor
---@param other Tensor
---@return number[]? interval
local function ratio_interval(self, erm, other)
  local above, below = erm:mean():item(), other:mean():item()
  if self.draws < 2 or above <= 0 or below <= 0 then return nil end
  local reach = math.exp(mean_interval(self, erm / above - other / below)[2])
  return { above / below / reach, above / below * reach }
end

---Brings the errors, wins, ratios and intervals up to the draws made so far, of which there must be one.
---@return Comparison self
function Comparison:summarize()
  local erm = core.tensor(self.each.erm):slice(1, 1, self.draws)
  self.errors, self.wins, self.ratios, self.intervals = { erm = erm:mean():item() }, {}, {}, {}
  self.differences = {}
  for i = #self.risks, 2, -1 do
    local name = self.risks[i]
    local other = core.tensor(self.each[name]):slice(1, 1, self.draws)
    local margin = (erm + other):abs() * 1e-9
    self.errors[name] = other:mean():item()
    self.wins[name], self.wins.erm = (other + margin):lt(erm):mean():item(), (erm + margin):lt(other):mean():item()
    self.ratios[name] = self.wins[name] + self.wins.erm == 0 and 1 or self.errors.erm / self.errors[name]
    self.intervals[name], self.differences[name] = ratio_interval(self, erm, other), mean_interval(self, erm - other)
    if self.errors.erm < 0 or self.errors[name] < 0 then self.ratios[name] = 0 / 0 end
    self.ratio, self.interval = self.ratios[name], self.intervals[name]
  end
  return self
end

---What the interval allows one to say.
---@param risk? string by default the first after ERM
---@return string
function Comparison:verdict(risk)
  check.receiver(self, Comparison, "comparison:verdict()")
  risk = risk or self.risks[2]
  local interval, even = self.intervals[risk] or self.differences[risk], self.intervals[risk] and 1 or 0
  if self.ratios[risk] == 1 and self.wins[risk] == 0 then return "the two are the same" end
  if interval[1] > even then return text.risk(risk) .. " is better" end
  if interval[2] < even then return "ERM is better" end
  return "no clear difference"
end

---@param risk? string by default the first after ERM
---@return string such as "2.41 (95%: 2.14 to 2.72)"
function Comparison:ratio_text(risk)
  local ratio, interval = self.ratios[risk or self.risks[2]], self.intervals[risk or self.risks[2]]
  return interval and ("%.2f (95%%: %.2f to %.2f)"):format(ratio, interval[1], interval[2]) or text.number(ratio, 3)
end

---@return string? caveat about fits that failed or did not finish
function Comparison:caveat()
  local parts = {}
  if self.failure then
    parts[1] = ("%s left out for all risks, as a fit failed (%s)"):format(text.count(self.tried - self.draws, "draw"),
      self.failure)
  end
  parts[#parts + 1] = self.unconverged > 0 and text.count(self.unconverged, "fit") .. " had not converged" or nil
  return parts[1] and table.concat(parts, "; ")
end

---@return string
function Comparison:__tostring()
  if self.draws == 0 then return "comparison, with no draws yet" end
  self:summarize()
  local rows = { { "", "", "error", "beats ERM", "ERM's error / its" }, { "", "ERM", text.number(self.errors.erm) } }
  for i = 2, #self.risks do
    local name = self.risks[i]
    rows[i + 1] = {
      "", text.risk(name), text.number(self.errors[name]), ("%.1f%%"):format(100 * self.wins[name]),
      self:ratio_text(name), self:verdict(name),
    }
  end
  return ("%s %s, over %s\n%s%s"):format(self.problems.erm:error_name():gsub("^.", string.upper),
    self.held_out and "on held-out rows" or "to the true function",
    text.count(self.draws, self.overlap > 0 and "random split" or "draw"), text.table(rows, "llrrll"),
    self:caveat() and "\nnote: " .. self:caveat() or "")
end

---Fits by each risk many times, and gives each one's error, its ratio to ERM's with an interval, and
---the share of wins. A generator's draws are scored against its mean function, and random splits of
---a dataset on their held-out rows. It takes frm.fit's options too.
---
---    frm.compare(frm.linear(1), frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }), { seeds = 200 })
---@param model Model
---@param source Generator|Dataset
---@param options? CompareOptions
---@return Comparison
function M.compare(model, source, options)
  local comparison = M.comparison(model, source, options)
  repeat until comparison:advance()
  return comparison
end

return compare
