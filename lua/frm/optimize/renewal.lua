-- What gradient steps on a functional risk hold fixed, and at which steps it is made anew.
local anchors = require "frm.risk.anchors"
local kronecker = require "frm.risk.kronecker"
local kronecker_step = require "frm.risk.kronecker.step"

---@class Renewal
---@field make fun(leaves: Tensor[], rng: Rng): Weighting|KroneckerMetric
---@field holds_metric? boolean and not the rows' weights, which each step then finds itself
---@field period number steps
---@field early? integer a step before the first period's end at which it is renewed too
local Renewal = {}
Renewal.__index = Renewal

local LEAST_PERIOD = 10
local BATCHES_OF_ANCHORS, FEWEST_ANCHORS, MOST_ANCHORS = 16, 256, 2048
local ROWS_FOR_EACH_ANCHOR = 8 -- that are trained on in a period
local EARLY = 4 -- times in a period: the factors change fastest as training begins

---@param problem Problem
---@param rows Rows
---@param batch integer
---@return Renewal
local function of_metric(problem, rows, batch)
  local options = problem.options
  local pool = rows.anchors or { x = rows.x, y = rows.y }
  local usual = math.min(math.max(BATCHES_OF_ANCHORS * batch, FEWEST_ANCHORS), MOST_ANCHORS)
  local count = math.min(options.anchor_batch or usual, #pool.x)
  local period = math.max(LEAST_PERIOD, ROWS_FOR_EACH_ANCHOR * math.max(count, usual) // batch)
  local function make(leaves, rng)
    local sample = count < #pool.x and rng:permutation(#pool.x):slice(1, 1, count) or nil
    return kronecker.metric(problem, leaves, pool, sample)
  end
  return setmetatable({
    make = make, holds_metric = true, period = options.refresh or period,
    early = not options.refresh and math.max(LEAST_PERIOD, period // EARLY) or nil,
  }, Renewal)
end

---@param problem Problem
---@param rows Rows
---@param batch integer
---@return Renewal? renewal nil if the steps hold nothing fixed
function Renewal.choose(problem, rows, batch)
  if not problem.functional then return nil end
  local are_constant = not rows.held and anchors.give_constant_spreads(problem, rows)
  if problem.exact and not are_constant then return nil end
  if not are_constant and kronecker_step.suits(problem, rows) then return of_metric(problem, rows, batch) end
  return setmetatable({
    make = function(leaves, rng) return (problem:weigh(leaves, rows, rng)) end,
    period = are_constant and math.huge or problem.options.refresh or math.max(LEAST_PERIOD, #rows.x // batch),
  }, Renewal)
end

---@param steps integer
---@return number step the next after which it is renewed
function Renewal:next_after(steps)
  if self.early and steps < self.early then return self.early end
  return (steps // self.period + 1) * self.period
end

return Renewal
