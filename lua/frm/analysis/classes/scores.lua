-- How good some probabilities are, on rows whose classes are known.
local create = require "frm.tensor.create"

local scores = {}

scores.MEASURES = { "log_loss", "brier", "accuracy" }

local TIE = 1e-10 -- log odds that differ by less come from equal rows

---@param log_probabilities Tensor [rows, classes]
---@param y Tensor [rows, 1]
---@param weights Tensor [rows]
---@return table<string, number> totals by measure, over the weighted rows
function scores.totals(log_probabilities, y, weights)
  local classes = log_probabilities:shape()[2]
  local misses = (log_probabilities:exp() - y:eq(create.range(classes))):square():sum(2)
  local function total(values) return (values:flatten() * weights):sum():item() end
  return {
    log_loss = -total(log_probabilities:gather(y, 2)),
    brier = total(misses) / (classes == 2 and 2 or 1), -- for two classes, the custom is to count only one
    accuracy = total(log_probabilities:argmax(2, true):eq(y)),
  }
end

---@param log_probabilities Tensor of two classes
---@param y Tensor
---@param weights Tensor
---@return Tensor first the weight of the first class at each distinct value of the odds, from the lowest up
---@return Tensor second
function scores.by_odds(log_probabilities, y, weights)
  local columns = log_probabilities:transpose()
  local odds = columns[2] - columns[1]
  local order = odds:argsort()
  local sorted = odds:take(order)
  local places = (sorted:slice(1, 2) - sorted:slice(1, 1, #sorted - 1)):gt(TIE):pad(1, 1, 0):cumsum() + 1
  local count = math.floor(places:max():item())
  local function gather(class) return (y:flatten():eq(class) * weights):take(order):scatter(places, 1, count) end
  return gather(1), gather(2)
end

---The area under the ROC curve is the ratio of the two.
---@param log_probabilities Tensor of two classes
---@param y Tensor
---@param weights Tensor
---@return number ordered pairs in which the row of the second class has the higher odds; a tie counts half
---@return number pairs of rows of different classes
function scores.pairs(log_probabilities, y, weights)
  local first, second = scores.by_odds(log_probabilities, y, weights)
  return (second * (first:cumsum() - first / 2)):sum():item(), (first:sum() * second:sum()):item()
end

---@param log_probabilities Tensor
---@param y Tensor
---@param weights Tensor
---@return Tensor confusion [true class, likeliest class]
function scores.confusion(log_probabilities, y, weights)
  local classes = log_probabilities:shape()[2]
  local cells = (y:flatten() - 1) * classes + log_probabilities:argmax(2)
  return weights:scatter(cells, 1, classes * classes):reshape { classes, classes }
end

return scores
