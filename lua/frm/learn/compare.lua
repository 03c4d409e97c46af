-- ERM against FRM over many draws, paired: both get the same data and the same start.
local check = require "frm.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local fit_options = require "frm.learn.options"
local Problem = require "frm.learn.problem"
local random = require "frm.random"
local text = require "frm.text"
local Training = require "frm.learn.training"

---@class frm.comparing
local M = {}

local compare = { public = M }

local RISKS = { "erm", "frm" }
local TRUTH_ROWS, Z_95 = 4000, 1.959964

local OPTIONS = check.merge(fit_options.FIT, { seeds = "count", train = "fraction" })
OPTIONS.risk = nil

---@class CompareOptions: FitOptions
---@field seeds? integer the number of draws; 1,000 by default
---@field train? number for a dataset, the share of rows that each split trains on; 0.8 by default

---@class Comparison
---@field seeds integer draws wanted
---@field draws integer draws made
---@field unconverged integer fits that ran out of steps
---@field held_out boolean the errors are on held-out rows, not to the true function
---@field errors table<string, number> each risk's error, averaged over draws
---@field each table<string, number[]> and draw by draw
---@field wins table<string, number> the share of draws on which each had the lower error
---@field ratio number ERM's error divided by FRM's: above 1, FRM is better
---@field interval? number[] the ratio's, at 95%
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
    seeds = options.seeds or 1000, draws = 0, unconverged = 0, held_out = false, each = {}, problems = {},
  }, Comparison)
  for _, name in ipairs(RISKS) do
    self.each[name] = {}
    self.problems[name] = Problem.new("frm.compare", model, check.merge(options, { risk = name }))
  end
  local rng = random.rng(options.seed):child "compare"
  if type(source) == "table" and source.__name == "generator" then
    local on_targets = self.problems.erm.classifies or options.residual ~= nil
    draw_from_generator(self, source --[[@as Generator]], rng, on_targets)
  else
    draw_from_table(self, dataset.check("frm.compare", source), rng, options.train or 0.8)
  end
  return self
end

---Makes one more draw, or as much of it as fits into `seconds`.
---@param seconds? number
---@return boolean finished
function Comparison:advance(seconds)
  if self.draws >= self.seeds then return true end
  local number, deadline = self.draws + 1, core.clock() + (seconds or math.huge)
  local train, test, rng = self.draw(number)
  for _, name in ipairs(RISKS) do
    local problem = self.problems[name]
    if not self.each[name][number] then
      problem.where = ("frm.compare, %s on draw %d"):format(name:upper(), number)
      self.pending = self.pending or Training.new(problem, train, rng)
      while not self.pending:advance() do
        if core.clock() > deadline then return false end
      end
      if self.pending.solver.converged == false then self.unconverged = self.unconverged + 1 end
      local error = problem:error(self.pending.supervisor:parameters(), test)
      if error ~= error or error == math.huge then check.fail("%s: the test error is not finite", problem.where) end
      self.each[name][number], self.pending = math.abs(error) > self.negligible and error or 0, nil
    end
  end
  self.draws = number
  if number == self.seeds then self:summarize() end
  return number == self.seeds
end

---Brings `errors`, `wins`, `ratio` and `interval` up to the draws made so far, of which there must be one.
---@return Comparison self
function Comparison:summarize()
  local erm = core.tensor(self.each.erm):slice(1, 1, self.draws)
  local frm = core.tensor(self.each.frm):slice(1, 1, self.draws)
  local margin = (erm + frm):abs() * 1e-9
  self.errors = { erm = erm:mean():item(), frm = frm:mean():item() }
  self.wins = { erm = (erm + margin):lt(frm):mean():item(), frm = (frm + margin):lt(erm):mean():item() }
  self.ratio = self.errors.erm == self.errors.frm and 1 or self.errors.erm / self.errors.frm
  if self.draws > 1 and self.errors.erm > 0 and self.errors.frm > 0 then
    -- The delta method on the logarithm of the ratio, with the first term of Student's correction.
    local variance = (erm / self.errors.erm - frm / self.errors.frm):var():item() * self.draws / (self.draws - 1)
    local quantile = Z_95 + (Z_95 ^ 3 + Z_95) / (4 * (self.draws - 1))
    local reach = math.exp(quantile * math.sqrt(variance * (1 / self.draws + self.overlap)))
    self.interval = { self.ratio / reach, self.ratio * reach }
  end
  return self
end

---What the interval allows one to say.
---@return string
function Comparison:verdict()
  if self.wins.erm + self.wins.frm == 0 then return "the two are the same" end
  if self.interval and self.interval[1] > 1 then return "FRM is better" end
  if self.interval and self.interval[2] < 1 then return "ERM is better" end
  return "no clear difference"
end

---@return string such as "2.41 (95%: 2.14 to 2.72)"
function Comparison:ratio_text()
  if not self.interval then return text.number(self.ratio, 3) end
  return ("%.2f (95%%: %.2f to %.2f)"):format(self.ratio, self.interval[1], self.interval[2])
end

---@return string
function Comparison:__tostring()
  if self.draws == 0 then return "comparison, with no draws yet" end
  self:summarize()
  local rows = { { "", "", "error", "wins" } }
  for i, name in ipairs(RISKS) do
    rows[i + 1] = { "", name:upper(), text.number(self.errors[name]), ("%.1f%%"):format(100 * self.wins[name]) }
  end
  return ("%s %s, over %s\n%s\nERM / FRM = %s: %s%s"):format(self.problems.erm:error_name():gsub("^.", string.upper),
    self.held_out and "on held-out rows" or "to the true function",
    text.count(self.draws, self.overlap > 0 and "random split" or "draw"), text.table(rows, "ll"),
    self:ratio_text(), self:verdict(),
    self.unconverged > 0 and ("\nnote: %s had not converged"):format(text.count(self.unconverged, "fit")) or "")
end

---Fits by ERM and by FRM many times, and gives each one's error, their ratio with its interval, and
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
