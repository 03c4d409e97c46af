-- How the rows of a classifier are cut into folds, and how many folds can be afforded.
local create = require "frm.tensor.create"
local folding = require "frm.analysis.folds"
local groups = require "frm.data.groups"
local random = require "frm.tensor.random"
local reshaping = require "frm.tensor.reshaping"
local validate = require "frm.analysis.validate"

local folds = {}

local FOLDS, MOST_REPEATS = 10, 5
local BUDGET = 3e8 -- in multiplications for one step, over all folds
local COST_OF_A_LOGIT = 1000 -- for one row, in the same units

---Rows are dealt out class by class, so each fold has its share of every class.
---@type Folding
function folds.stratified(data, count, rng)
  local shuffled = rng:permutation(#data)
  local by_class = shuffled:take(data.y:flatten():take(shuffled):argsort())
  local fold_of_place = (create.range(#data) - 1) % count + 1
  local order = by_class:take(fold_of_place:argsort())
  local ends = create.ones({ #data }):scatter(fold_of_place, 1, count):cumsum():pad(1, 1, 0):totable()
  return function(fold)
    local before, last = math.floor(ends[fold]), math.floor(ends[fold + 1])
    local others = reshaping.concat { order:slice(1, 1, before), order:slice(1, last + 1) }
    return data:take(others), data:take(order:slice(1, before + 1, last))
  end
end

---@param data Dataset whose weights are whole numbers
---@return Dataset repeated with each row so many times, and no weights
function folds.spelled_out(data)
  local total = math.floor(data.weights:sum():item())
  local starts = data.weights:cumsum() - data.weights + 1
  local repeated = data:take(create.ones({ #data }):scatter(starts, 1, total):cumsum())
  repeated.weights = nil
  return repeated
end

---@class ClassFolds
---@field kind "stratified"|"groups"|"forward"
---@field folds integer
---@field repeats integer
---@field folding Folding

---@param data Dataset
---@param plan ClassFolds
---@return integer rows in the smallest part that is fitted, or fewer
local function least_fitted(data, plan)
  if plan.kind == "forward" then return #(plan.folding(data, plan.folds, random.rng(0))(1)) end
  if plan.kind == "stratified" then return #data - math.ceil(#data / plan.folds) end
  local left = #data.group_names - math.ceil(#data.group_names / plan.folds)
  return math.floor(groups.sizes(data):sort():slice(1, 1, left):sum():item())
end

---@param data Dataset
---@param rank integer
---@param asked Asked
---@return ClassFolds? plan nil if a fold would leave too few rows to fit
function folds.plan(data, rank, asked)
  local logits = #data.classes - 1
  local affordable = BUDGET // (#data * ((logits * rank) ^ 2 + logits * COST_OF_A_LOGIT))
  local count = math.min(asked.folds or (affordable < FOLDS and FOLDS // 2 or FOLDS), #data)
  local repeats = asked.repeats or math.floor(math.max(1, math.min(MOST_REPEATS, affordable // count)))
  local plan = { kind = "stratified", folds = count, repeats = count == #data and 1 or repeats }
  plan.folding = folds.stratified
  if data.time then
    local cut, stretches = folding.forward(data, count)
    plan = { kind = "forward", folds = stretches, repeats = 1, folding = function() return cut end }
  elseif data.group then
    count = math.min(count, #data.group_names)
    plan = { kind = "groups", folds = count, repeats = count == #data.group_names and 1 or repeats }
    plan.folding = folding.of_groups
  end
  if plan.folds < 2 or least_fitted(data, plan) < rank + validate.LEAST_SPARE_ROWS then return nil end
  return plan
end

return folds
