-- One arm of a study, trained once and tested on unseen rows.
local check = require "frm.base.check"
local fitting = require "frm.fit"
local json = require "frm.base.json"
local loss = require "frm.risk.loss"
local pretraining = require "frm.regularize"

---@class StudySource
---@field sample fun(self: StudySource, rows: integer, rng: Rng, shift?: any): Dataset
---@field unit? number of y
---@field mean_square? number of x's length; by default it is measured

---@class StudyTrainer
---@field private definition StudyDefinition
---@field private settings table<string, table> by case
---@field private latest? { key: string, h: Model } pre-trained
local Trainer = {}
Trainer.__index = Trainer

local TEST_ROWS = 1000
local LARGEST_SEED = 1 << 40
local QUIET = { quiet = true }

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
  local definition = self.definition
  local setting = self.settings[point.case]
  local source = definition.data(setting, world)
  if type(source) ~= "table" or not source.sample then
    check.fail "frm.experiment.study: data must return a table with the method sample(rows, rng)"
  end
  local models, regularizer = definition.models(setting, rng)
  if type(models) ~= "table" or not regularizer then
    check.fail "frm.experiment.study: models must return { h = ..., f = ... } and a regularizer"
  end
  if point.arm == "regularized" then
    local h = self:pretrained(setting, rng, function()
      local unlabelled = source:sample(definition.unlabelled, world:child "unlabelled", definition.shift)
      local options = check.merge(QUIET, definition.pretrain or {}, { seed = rng })
      return pretraining.pretrain(models.h, regularizer, unlabelled, options).h
    end)
    models = check.merge(models, { h = h })
  end
  local labelled = source:sample(setting.labels, world:child "labelled")
  local seed = math.floor(rng:child("batches"):integers({}, 1, LARGEST_SEED):item())
  local options = check.merge(QUIET, definition.fit or {}, { rate = point.rate, seed = seed })
  local fit = fitting.public.fit(models, labelled, options)
  local unseen = source:sample(TEST_ROWS, world:child "unseen")
  local unit = source.unit or 1
  return {
    predictions = fit:predict(unseen.x):astype "f64" * unit,
    targets = unseen.y:astype "f64" * unit,
    mean_square = source.mean_square or unseen.x:square():sum():item() / TEST_ROWS,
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
