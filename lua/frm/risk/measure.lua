-- A model's error on any number of rows.
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local passes = require "frm.risk.passes"

local measure = {}

local ROWS_AT_ONCE = 4096
local WIDE_ROW, WIDE_ROWS_AT_ONCE = 256, 256 -- images and the like grow many times over inside a model
local COSTLY_ROWS_AT_ONCE = 16
local WIDE_VALUES_AT_ONCE, FEWEST_AT_ONCE = 1 << 18, 4
local BYTES_FOR_WIDE_VALUE = 2048 -- of the memory limit; it makes the parts smaller below 512 MiB
local LONG_PASS = 1 << 21 -- values in such rows

local ERROR_NAMES = {
  squared = { long = "mean squared error", short = "MSE" },
  l1 = { long = "mean absolute error", short = "MAE" },
  huber = { long = "mean Huber loss", short = "loss" },
  custom = { long = "mean loss", short = "loss" },
  cross_entropy = { long = "error rate", short = "error rate" },
}

---@param problem Problem
---@param x Tensor
---@return integer count of the rows that a forward pass takes at a time
function measure.rows_at_once(problem, x)
  local is_wide = x:size() > WIDE_ROW * #x
  local is_costly = problem:is_costly_on(x)
  if not (is_wide or is_costly) then return ROWS_AT_ONCE end
  local most = is_costly and COSTLY_ROWS_AT_ONCE or WIDE_ROWS_AT_ONCE
  local values = math.floor(math.min(WIDE_VALUES_AT_ONCE, core.memory_limit() / BYTES_FOR_WIDE_VALUE))
  return math.max(math.min(most, values * #x // x:size()), FEWEST_AT_ONCE)
end

---@param logits Tensor
---@param y Tensor
---@return Tensor share
local function misclassified(logits, y)
  local has_one_logit = logits:shape()[logits:rank()] == 1
  if has_one_logit then return logits:flatten():gt(0):ne(y:flatten():gt(0)):mean() end
  local classes = y:size() == logits:size() and y:argmax(-1) or y
  return logits:argmax(-1):flatten():ne(classes:flatten()):mean()
end

---@param problem Problem
---@param name string
---@param mean_of fun(output: Tensor, y: Tensor): Tensor a mean over rows
---@param leaves Tensor[]
---@param data Batch
---@return number
local function average(problem, name, mean_of, leaves, data)
  local function of_part(x, y, ...)
    local dtype = problem.model.dtype
    local rows = { x = x:astype(dtype), y = y:astype(dtype) }
    return mean_of(problem:output(problem:model_at { ... }, rows), rows.y)
  end
  local size = measure.rows_at_once(problem, data.x)
  local at_once = #data.x <= size or select(2, problem:mixes_rows(data))
  local is_long = not at_once and size < WIDE_ROWS_AT_ONCE and data.x:size() >= LONG_PASS
  return passes.make(problem, { name = name, is_long = is_long, of_part = of_part }, function(compiled)
    if at_once then return compiled(data.x, data.y, table.unpack(leaves)):item() end
    local total = 0
    for part in chunks.each({ x = data.x, y = data.y }, size) do
      total = total + compiled(part.x, part.y, table.unpack(leaves)):item() * #part.x
    end
    return total / #data.x
  end)
end

---@param problem Problem
---@param leaves Tensor[]
---@param data Batch
---@return number loss the mean one
function measure.loss(problem, leaves, data)
  return average(problem, "loss", function(output, y) return problem:loss(output, y) end, leaves, data)
end

---@param problem Problem
---@param leaves Tensor[]
---@param data Batch
---@return number squared_error whatever the loss
function measure.squared_error(problem, leaves, data)
  local function mean_square(output, y) return problem:residuals(output, y):square():mean() end
  return average(problem, "squared", mean_square, leaves, data)
end

---@param problem Problem
---@param leaves Tensor[]
---@param data Batch
---@return number error the mean loss; for a classifier, the share of rows that it gets wrong
function measure.error(problem, leaves, data)
  if problem.classifies then return average(problem, "mistakes", misclassified, leaves, data) end
  return measure.loss(problem, leaves, data)
end

---@param problem Problem
---@param short? boolean for an axis
---@return string
function measure.error_name(problem, short)
  local names = ERROR_NAMES[problem.loss_name]
  return short and names.short or names.long
end

return measure
