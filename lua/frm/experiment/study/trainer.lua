-- One arm of a study, trained once and tested on unseen rows.
local check = require "frm.base.check"
local fitting = require "frm.fit"
local json = require "frm.base.json"
local loss = require "frm.risk.loss"
local pretraining = require "frm.regularize"
local Trial = require "frm.experiment.study.trial"

---@class StudyTrainer
---@field private definition StudyDefinition
---@field private settings table<string, table> by case
---@field private latest? { key: string, h: Model } pre-trained
local Trainer = {}
Trainer.__index = Trainer

---@param definition StudyDefinition
---@param settings table<string, table>
---@return StudyTrainer
function Trainer.new(definition, settings)
  return setmetatable({ definition = definition, settings = settings }, Trainer)
end

---The cases that differ only in labels follow one another, and share one pre-training.
---@private
---@param setting table
---@param rng Rng
---@param pretrain fun(): Model
---@return Model h
function Trainer:pretrained(setting, rng, pretrain)
  local stream_name = rng:child("name"):uniform():item()
  local key = json.encode { check.merge(setting, { labels = 0 }), stream_name }
  if not self.latest or self.latest.key ~= key then self.latest = { key = key, h = pretrain() } end
  return self.latest.h
end

---@param point { case: string, arm: string, rate: number }
---@param world Rng draws the data
---@param rng Rng draws the starting weights and the batches
---@return { predictions: Tensor, targets: Tensor, mean_square: number } unseen in y's own units
function Trainer:train(point, world, rng)
  local setting = self.settings[point.case]
  local trial = Trial.new(self.definition, setting, world, rng)
  local h = trial.models.h
  if point.arm == "regularized" then
    h = self:pretrained(setting, rng, function() return trial:pretrain(pretraining.pretrain).h end)
  end
  local fit = trial:fit(fitting.public.fit, h, point.rate)
  local unseen = trial:unseen()
  return {
    predictions = trial:in_units(fit:predict(unseen.x)),
    targets = trial:in_units(unseen.y),
    mean_square = trial.source.mean_square or unseen.x:square():sum():item() / #unseen,
  }
end

---@param point { case: string, arm: string, rate: number }
---@param rng Rng
---@return table result the error spans decades, so rates are judged by its logarithm
function Trainer:measure(point, rng)
  local unseen = self:train(point, rng, rng)
  local mse = loss.public.mse(unseen.predictions, unseen.targets):item()
  return { mse = mse, error = math.log(mse), relative = mse / unseen.mean_square }
end

return Trainer
