-- FRM for classes: the probability that a row's own function keeps its margin above zero.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local text = require "frm.base.text"

local classify = {}

local SUM_ROUNDING = 1e-4 -- in a row of probabilities

---@param where string
---@param y Tensor
---@param wrong Tensor 1 for each row at fault
---@param expected string
local function refuse(where, y, wrong, expected)
  if wrong:max():item() == 0 then return end
  local row = math.floor(wrong:argmax():item())
  local held = y:size() == #y and text.number(y[row]:item()) or "something else"
  check.fail("%s: y must hold %s, but row %d holds %s", where, expected, row, held)
end

---The first labels that a problem sees decide, since later ones may well lack the first class.
---@param problem Problem
---@param y Tensor
function classify.settle_first_class(problem, y)
  if not problem.first_class and y:size() == #y then problem.first_class = y:min():item() == 0 and 0 or 1 end
end

---@param problem Problem
---@param y Tensor
---@param shape Shape of one row's logits
---@return Tensor targets [rows, 1]: 0 or 1 for one logit, else the class, from 1; for ERM, probabilities stay
function classify.targets(problem, y, shape)
  local where, classes = problem.where, shape[1]
  local flat = y:flatten()
  if #shape ~= 1 and problem.functional then
    check.fail("%s: FRM takes one class for each row, but a row's logits have shape %s", where, text.shape(shape))
  end
  if #shape ~= 1 then return y end
  if y:size() == #y and classes == 1 then
    local other = flat:min():item() < 0 and -1 or 0
    refuse(where, y, flat:ne(1) * flat:ne(other), "0 and 1, or -1 and 1, for a model with one logit")
    return y:gt(0)
  end
  if y:size() == #y then
    classify.settle_first_class(problem, y)
    local first = problem.first_class or 1
    local last = first + classes - 1
    refuse(where, y, flat:ne(flat:floor():clip(first, last)), ("classes from %d to %d"):format(first, last))
    return y + (1 - first)
  end
  if text.shape(y:shape()) ~= text.shape { #y, classes } then
    check.fail("%s: the logits have shape [%d, %d], but y has shape %s", where, #y, classes, text.shape(y:shape()))
  end
  local misses_one = (y:sum(2) - 1):abs():gt(SUM_ROUNDING)
  refuse(where, y, y:min(2):lt(0):maximum(misses_one), "probabilities that sum to 1")
  if not problem.functional then return y end
  refuse(where, y, y:max(2):ne(1), "one certain class in each row for FRM")
  return y:argmax(2, true)
end

---@param logits Tensor [rows, classes]
---@param y Tensor [rows, 1]
---@param kind? string the option `margin`
---@return Tensor margins [rows, 1]; for one against the rest, [rows, classes]
function classify.margins(logits, y, kind)
  local classes = logits:shape()[2]
  if classes == 1 then return logits * (y * 2 - 1) end
  local is_true_class = y:eq(create.range(classes):astype(y:dtype()))
  if kind == "one_against_rest" then return logits * (is_true_class * 2 - 1) end
  local rivals = is_true_class:where(-math.huge, logits)
  return (logits * is_true_class):sum(2, true) - rivals:logsumexp(2, true)
end

---@param variances Tensor [rows, margins]
---@param steady_mean? fun(mean: Tensor): Tensor gives the mean to divide by, in place of these rows' own
---@return Weighting weighting whose `whiten` is [rows, margins, 1]: 1 / sqrt(s), with s scaled to mean 1
function classify.weighting(variances, steady_mean)
  local stuck = variances:le(0)
  local moved = -stuck + 1
  local scale = moved:sum() / variances:sum()
  if steady_mean then scale = 1 / steady_mean(1 / scale) end
  local scaled = (variances + stuck) * scale
  return { whiten = (moved / scaled:sqrt()):unsqueeze(3), variances = stuck:where(1, scaled), kept = moved:max(2) }
end

return classify
