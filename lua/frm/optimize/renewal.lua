-- What gradient steps on a functional risk hold fixed, and at which steps it is made anew.
local anchors = require "frm.risk.anchors"
local core = require "frm.core"
local kronecker = require "frm.risk.kronecker"
local kronecker_step = require "frm.risk.kronecker.step"

---@class Renewal
---@field make fun(leaves: Tensor[], rng: Rng, steps: integer): Weighting|KroneckerMetric
---@field holds_metric? boolean and not the rows' weights, which each step then finds itself
---@field period number steps
---@field early? integer the first step at which it is renewed; the next ones double up to the period
local Renewal = {}
Renewal.__index = Renewal

local LEAST_PERIOD, EARLIEST = 10, 4
local BATCHES_OF_ANCHORS, FEWEST_ANCHORS, MOST_ANCHORS = 16, 256, 2048
local ROWS_FOR_EACH_ANCHOR = 8 -- that are trained on in a period
local EARLY = 16 -- the first renewal comes so many times sooner: the factors change fastest as training begins
local FEWEST_EARLY_ANCHORS, ROWS_FOR_EARLY_ANCHOR = 128, 4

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
  local function make(leaves, rng, steps)
    local used = count
    if steps > 0 and not (options.anchor_batch or options.refresh) then -- an early metric serves only a few steps
      used = math.min(count, math.max(FEWEST_EARLY_ANCHORS, steps * batch // ROWS_FOR_EARLY_ANCHOR))
    end
    local sample = used < #pool.x and rng:permutation(#pool.x):slice(1, 1, used) or nil
    local made = kronecker.metric(problem, leaves, pool, sample)
    made.made_at = core.tensor { steps + 1 }
    return made
  end
  return setmetatable({
    make = make, holds_metric = true, period = options.refresh or period,
    early = not options.refresh and math.max(EARLIEST, period // EARLY) or nil,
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
  local regular = (steps // self.period + 1) * self.period
  if not self.early or steps >= self.period then return regular end
  local early = self.early
  while early <= steps do early = early * 2 end
  return 2 * early <= self.period and early or regular
end

return Renewal
