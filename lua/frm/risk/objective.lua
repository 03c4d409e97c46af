-- The number that a fit lowers: its risk's score of some rows, plus the penalty. This is all that an optimizer asks
-- of a risk, besides the spreads.
local check = require "frm.base.check"
local core = require "frm.core"
local graphs = require "frm.risk.graphs"
local risks = require "frm.risk"
local Scored = require "frm.risk.scored"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local objective = {}

---@class Scoring
---@field weights? Weighting held fixed; without them the spreads are part of the graph, which needs a trace
---@field anchors? Batch
---@field shares? Tensor for spreads that are learned, if they are part of the graph
---@field rng? Rng for the model
---@field steady_log? fun(mean: Tensor): Tensor
---@field metric? KroneckerMetric held fixed, while the spreads are those of the step itself
---@field steady_mean? fun(mean: Tensor): Tensor stands for the mean spread of a classifier's batch
---@field rewrite? fun(value: Tensor, sources: Tensor[], part: "score"|"penalty"): Tensor changes the graph of each

---@param problem Problem
---@param leaves Tensor[]
---@return Tensor penalty
function objective.penalty(problem, leaves)
  local value = problem.options.penalty(problem:named(leaves))
  if type(value) == "number" then value = core.tensor(value) end
  if not core.is_tensor(value) then
    check.fail("%s: the penalty must return a tensor of one number, but it returned a %s", problem.where, type(value))
  end
  if value:size() ~= 1 then
    check.fail("%s: the penalty must be one number, but it has shape %s; add :sum()", problem.where,
      text.shape(value:shape()))
  end
  return value:reshape {}
end

---@param problem Problem
---@param leaves Tensor[]
---@param quantity Tensor at those leaves
---@param y Tensor
---@param given Scoring with the weights, for a risk that has spreads
---@return Tensor value
function objective.of_quantity(problem, leaves, quantity, y, given)
  if given.rewrite then quantity = core.op.variable(quantity) end -- so that no simplification reaches past it
  local score = problem.risk.score(Scored.new(problem, quantity, y, given.weights, given.steady_log))
  score = risks.require_number(problem.where, problem.risk, score)
  if given.rewrite then score = given.rewrite(score, (tree.flatten { quantity, given.weights }), "score") end
  if not problem.options.penalty then return score end
  local penalty = objective.penalty(problem, leaves)
  if given.rewrite then penalty = given.rewrite(penalty, leaves, "penalty") end
  return score + penalty:astype(score:dtype())
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param given Scoring
---@return Tensor value
---@return Weighting? weights
function objective.value(problem, leaves, rows, given)
  local spreads = problem.risk.spreads
  local quantity
  if spreads and not given.weights then
    local spread
    spread, quantity = spreads.traced(problem, leaves, rows, given)
    given = check.merge(given, { weights = graphs.weighting(problem, spread) })
  else
    quantity = graphs.quantity(problem, problem:model_at(leaves), rows, given.rng)
  end
  return objective.of_quantity(problem, leaves, quantity, rows.y, given), given.weights
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
---@return Tensor? shares as a Scoring needs them, if the risk learns its spreads
function objective.shares(problem, leaves, rows)
  if not problem.learns_spreads then return nil end
  local _, learned = problem:weigh(leaves, rows)
  return learned and learned.shares
end

return objective
