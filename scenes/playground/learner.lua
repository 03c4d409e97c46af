-- One method training one network. ERM and its rival get the same rows, start, steps, rate and regularizer.
local frm = require "frm"
local network = require "playground.network"

---@class Rescaling the network sees (value - centre) / unit
---@field centre Tensor|number
---@field unit Tensor|number

---@class Learner
---@field name string as the legends show it
---@field color string
---@field model Model the latest one whose answers are finite, in rescaled units
---@field steps integer
---@field finished boolean
---@field diverged? boolean
---@field refusal? string why this method cannot run on these points
---@field private has_classes boolean
---@field private activation string
---@field private rows Dataset rescaled
---@field private x Rescaling
---@field private y Rescaling
---@field private training Training
local Learner = {}
Learner.__index = Learner

local DAMPING = 0.1 -- FRM's default for all but the smallest networks. Fixed, so that one more unit does not change it.
local INPUT_DEVIATION = 1.5 -- about that of the generated shapes
local FEWEST_FOR_ADAPTIVE = 10
local BLOWN_UP = 1e6 -- an output this large, in rescaled units, counts as divergence
local DIVERGENCE = { diverged = true, singular = true, not_finite = true } -- kinds of error
local AS_IT_IS = { centre = 0, unit = 1 }
local METHODS = {
  erm = { name = "ERM", color = "erm" },
  frm = { name = "FRM", color = "frm" },
  ["frm-last"] = { name = "FRM", color = "frm" },
  adaptive = { name = "adaptive", color = "adaptive" },
}

---The library's FRM lowers the logarithm of this mean, which has the same minimum. Without the logarithm it is in
---ERM's units, so that one rate and one strength of the regularizer mean the same for both methods.
---@param residual Tensor
---@param spread Tensor
---@return Tensor
local function weighted_squares(residual, spread)
  return (residual:square() / spread):sum() / (1 / spread):sum()
end

local CURVE_RISKS = {
  frm = frm.risk { name = "weighted", objective = weighted_squares },
  adaptive = frm.risk { name = "adaptively weighted", objective = weighted_squares, spreads = "adaptive" },
}

---@param values Tensor
---@param deviation number wanted
---@return Rescaling
local function rescaling_of(values, deviation)
  local spread = values:std(1)
  return { centre = values:mean(1), unit = spread:gt(0):where(spread, 1) / deviation }
end

---@param values Tensor
---@param rescaling Rescaling
---@return Tensor
local function rescaled(values, rescaling)
  return (values - rescaling.centre) / rescaling.unit
end

---@param risk string
---@param knobs table
---@param has_classes boolean
---@return FitOptions
local function risk_options(risk, knobs, has_classes)
  local options = { risk = "erm", loss = has_classes and "cross_entropy" or "squared" }
  if risk == "erm" then return options end
  options.risk = has_classes and "frm" or CURVE_RISKS[risk] or CURVE_RISKS.frm
  if knobs.layers > 0 then options.damping = DAMPING end
  if risk == "frm-last" then options.adapt = "h." .. knobs.layers + 1 end
  return options
end

---@param risk string
---@param source Source
---@param train Dataset
---@return string?
local function refusal_of(risk, source, train)
  if risk ~= "adaptive" then return nil end
  if source.classes then return "Adaptive FRM fits curves, and these points have classes. Choose another risk." end
  if #train >= FEWEST_FOR_ADAPTIVE then return nil end
  return ("Adaptive FRM holds some points out to learn the noise, so it needs at least %d."):format(FEWEST_FOR_ADAPTIVE)
end

---@param outputs Tensor
---@return Tensor
local function unchanged(outputs)
  return outputs
end

---@param risk string "erm", or a value of the knob `risk`
---@param setting { knobs: table, source: Source, draw: Draw, rng: Rng } the same for both methods
---@return Learner
function Learner.new(risk, setting)
  local knobs, source, train = setting.knobs, setting.source, setting.draw.train
  local inputs = train.x:shape()[2]
  local self = setmetatable(frm.lists.merge(METHODS[risk]), Learner)
  self.has_classes = source.classes ~= nil
  self.activation = knobs.activation
  self.x = source.kind == "table" and rescaling_of(train.x, INPUT_DEVIATION) or AS_IT_IS
  self.y = source.kind == "table" and not source.classes and rescaling_of(train.y, 1) or AS_IT_IS
  self.rows = frm.dataset { x = rescaled(train.x, self.x), y = rescaled(train.y, self.y) }
  self.rows.lines = frm.range(#train) -- to tell which rows adaptive FRM has trained on
  self.model = network.new(knobs, inputs, source.classes or 1, setting.rng:child "network")
  self.steps = 0
  self.refusal = refusal_of(risk, source, train)
  self.finished = self.refusal ~= nil
  if self.refusal then return self end

  local regularizer = network.regularizer(knobs, inputs, setting.rng:child "decoder")
  local options = frm.lists.merge(risk_options(risk, knobs, self.has_classes), {
    optimizer = knobs.optimizer, rate = knobs.rate, steps = knobs.steps, schedule = "cosine", quiet = true,
    mode = regularizer and "joint" or "end_to_end", regularizer = regularizer, weight = knobs.strength,
    unlabelled = rescaled(setting.draw.unlabelled, self.x),
  })
  self.training = frm.training({ h = self.model, f = unchanged }, self.rows, options)
  return self
end

---@param action fun()
---@return boolean survived false if the numbers have blown up. Any other error goes on up
local function survives(action)
  local fine, problem = pcall(action)
  if not (fine or DIVERGENCE[frm.error_kind(problem)]) then error(problem, 0) end
  return fine
end

---@param goal integer the number of steps to have taken
function Learner:train_until(goal)
  if self.finished then return end
  local training = self.training
  local survived = survives(function()
    repeat until training:advance(goal - training:steps()) or training:steps() >= goal
  end)
  local model = self.model:with(training:model().params.h)
  local is_sane = survived and model(self.rows.x):abs():max():item() < BLOWN_UP
  if is_sane then self.model = model end
  self.steps = training:steps()
  self.diverged = not is_sane
  self.finished = training.finished or not is_sane
end

---@return boolean has_result it has neither diverged nor refused
function Learner:is_sound()
  return not (self.diverged or self.refusal)
end

---@param x Tensor
---@return Tensor outputs a logit for each class, or the height of the curve
function Learner:predict(x)
  return self.model(rescaled(x, self.x)) * self.y.unit + self.y.centre
end

---@param x Tensor
---@return Tensor[] layers the values of each hidden layer's units, [rows, units]
function Learner:hidden(x)
  return network.hidden(self.model.params, self.activation, rescaled(x, self.x))
end

---@param rows Dataset
---@return number error the share of wrong classes, or the mean squared error; NaN without a result
function Learner:error(rows)
  if not self:is_sound() then return 0 / 0 end
  local outputs = self:predict(rows.x)
  if self.has_classes then return outputs:argmax(2, true):ne(rows.y):mean():item() end
  return frm.mse(outputs, rows.y):item()
end

---@return Tensor weights [rows, 1], with mean 1. A row that adaptive FRM holds out has 0. All are 1 after divergence
function Learner:weights()
  local weights = frm.ones { #self.rows }
  if self.name ~= "ERM" and self:is_sound() then
    survives(function()
      local fit = self.training:result()
      weights = fit.weights:scatter(fit.data.lines, 1, #self.rows)
    end)
  end
  return weights:unsqueeze(2)
end

return Learner
