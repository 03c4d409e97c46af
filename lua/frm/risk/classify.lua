-- FRM for classes: the probability that a row's own function keeps its margin above zero.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local text = require "frm.base.text"

local classify = {}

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

---@param problem Problem
---@param y Tensor
---@param shape Shape of one row's logits
---@return Tensor targets [rows, 1]: 0 or 1 for one logit, else the class; for ERM, probabilities stay
function classify.targets(problem, y, shape)
  local where, flat, classes = problem.where, y:flatten(), shape[1]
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
    refuse(where, y, flat:ne(flat:floor():clip(1, classes)), ("classes from 1 to %d"):format(classes))
    return y
  end
  if text.shape(y:shape()) ~= text.shape { #y, classes } then
    check.fail("%s: the logits have shape [%d, %d], but y has shape %s", where, #y, classes, text.shape(y:shape()))
  end
  refuse(where, y, y:min(2):lt(0):maximum((y:sum(2) - 1):abs():gt(1e-4)), "probabilities that sum to 1")
  if not problem.functional then return y end
  refuse(where, y, y:max(2):ne(1), "one certain class in each row for FRM")
  return y:argmax(2, true)
end

---@param problem Problem
---@param logits Tensor [rows, classes]
---@param y Tensor [rows, 1]
---@return Tensor margins [rows, 1]; for one against the rest, [rows, classes]
function classify.margins(problem, logits, y)
  local classes = logits:shape()[2]
  if classes == 1 then return logits * (y * 2 - 1) end
  local own = y:eq(create.range(classes):astype(y:dtype()))
  if problem.options.margin == "one_against_rest" then return logits * (own * 2 - 1) end
  return (logits * own):sum(2, true) - own:where(-math.huge, logits):logsumexp(2, true)
end

---@param variances Tensor [rows, margins]
---@return Weighting weighting whose `whiten` is [rows, margins, 1]: 1 / sqrt(s), with s scaled to mean 1
function classify.weighting(variances)
  local stuck = variances:le(0)
  local moved = -stuck + 1
  return {
    whiten = (moved / ((variances + stuck) * (moved:sum() / variances:sum())):sqrt()):unsqueeze(3),
    kept = moved:max(2),
  }
end

---@param margins Tensor
---@param weighting Weighting
---@return Tensor risk
function classify.risk(margins, weighting)
  local each = (margins * weighting.whiten:squeeze(3)):log_normal_cdf():mean(2)
  return -(each * weighting.kept):sum() / weighting.kept:sum()
end

return classify
