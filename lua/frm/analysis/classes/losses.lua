-- The two risks of a linear classifier, with their derivatives in closed form. They are those of frm.fit with
-- loss = "cross_entropy". The first class's logit is 0, so `logits` has a column for each of the others.
local classify = require "frm.risk.classify"
local create = require "frm.tensor.create"
local reshaping = require "frm.tensor.reshaping"
local trace = require "frm.tensor.trace"

local LOG_NORMAL_PEAK = -0.5 * math.log(2 * math.pi)

---@class RowLosses The curvature of a row is diag(diagonal), plus weight * v v' for each of the outer terms.
---@field value Tensor [rows, 1]
---@field slope Tensor by the logits
---@field diagonal Tensor
---@field outers { weight: Tensor, v: Tensor }[]

---@class ClassLoss In each function, y and the spreads are [rows, 1], and y counts the classes from 1.
---@field of_rows fun(logits: Tensor, y: Tensor, spreads: Tensor): RowLosses
---@field log_probabilities fun(logits: Tensor, spreads: Tensor): Tensor [rows, classes]
---@field spreads? fun(logits: Tensor, y: Tensor, leverages: Tensor): Tensor of the margins, before they are scaled
---@field unit number of its logits, in those of logistic regression

---@param logits Tensor
---@return Tensor logits of every class
local function with_first(logits)
  return logits:pad(2, 1, 0)
end

---@param logits Tensor
---@param y Tensor
---@return Tensor is_own 1 at each row's class, among those after the first
local function own_class(logits, y)
  return y:eq(create.range(2, logits:shape()[2] + 1))
end

local erm = { unit = 1 }

function erm.log_probabilities(logits)
  return with_first(logits):log_softmax()
end

function erm.of_rows(logits, y)
  if logits:shape()[2] == 1 then
    local sign = y * 2 - 3
    local against = -sign * logits
    local missed = against:sigmoid()
    return { value = against:softplus(), slope = -sign * missed, diagonal = missed * (1 - missed), outers = {} }
  end
  local logarithms = erm.log_probabilities(logits)
  local chances = logarithms:slice(2, 2):exp()
  return {
    value = -logarithms:gather(y, 2), slope = chances - own_class(logits, y), diagonal = chances,
    outers = { { weight = y * 0 - 1, v = chances } },
  }
end

local frm = { unit = 1.7 } -- Phi(z) is within 0.01 of the logistic function of 1.7 z

---@param logits Tensor
---@param y Tensor
---@return Tensor margins [rows, 1]
local function margins_of(logits, y)
  if logits:shape()[2] == 1 then return classify.margins(logits, y - 1) end
  return classify.margins(with_first(logits), y)
end

---@param logits Tensor
---@param y Tensor
---@return Tensor shares of every class among the row's rivals
local function rivals_of(logits, y)
  local all = with_first(logits)
  return y:eq(create.range(all:shape()[2])):where(-math.huge, all):softmax()
end

---@param spreads Tensor
---@return Tensor whiten 0 for a row that no coefficient moves, which FRM leaves out
local function whiten_of(spreads)
  return spreads:gt(0):where(1 / spreads:sqrt(), 0)
end

---With a logit for every class the metric is I (x) X'X, and the margin's gradient is (own class - rivals) (x) x.
function frm.spreads(logits, y, leverages)
  if logits:shape()[2] == 1 then return leverages end
  return leverages * (rivals_of(logits, y):square():sum(2, true) + 1)
end

function frm.of_rows(logits, y, spreads)
  local whiten = whiten_of(spreads)
  local margins = margins_of(logits, y) * whiten
  local log_chance = margins:log_normal_cdf()
  local hazard = (LOG_NORMAL_PEAK - margins:square() / 2 - log_chance):exp()
  local pull = hazard * whiten
  local bend = pull * whiten * (hazard + margins)
  if logits:shape()[2] == 1 then
    return { value = -log_chance, slope = -pull * (y * 2 - 3), diagonal = bend, outers = {} }
  end
  local rivals = rivals_of(logits, y):slice(2, 2)
  local direction = own_class(logits, y) - rivals
  return {
    value = -log_chance, slope = -pull * direction, diagonal = pull * rivals,
    outers = { { weight = bend, v = direction }, { weight = -pull, v = rivals } },
  }
end

---Each class gets the chance that its margin is positive under the row's own function. Those of two classes sum to 1,
---and those of more are divided by their sum. Here the spreads are the leverages, scaled as the fitted rows' were.
function frm.log_probabilities(logits, spreads)
  local columns = {}
  for class = 1, logits:shape()[2] + 1 do
    local y = create.full({ #logits, 1 }, class)
    columns[class] = (margins_of(logits, y) * whiten_of(frm.spreads(logits, y, spreads))):log_normal_cdf()
  end
  return reshaping.concat(columns, 2):log_softmax()
end

---@type table<string, ClassLoss>
local losses = { erm = erm, frm = frm }

for _, loss in pairs(losses) do loss.of_rows = trace.public.compile(loss.of_rows) end

return losses
