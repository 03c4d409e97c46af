-- The data and the starting models of one trial of a study. The sweep trains them at one go, and a watched trial
-- trains them a little at a time.
local check = require "frm.base.check"

---@class StudySource
---@field sample fun(self: StudySource, rows: integer, rng: Rng, shift?: any): Dataset
---@field unit? number of y
---@field mean_square? number of x's length; by default it is measured

---@class StudyTrial
---@field source StudySource
---@field models Pair as they start
---@field private regularizer Regularizer
---@field private definition StudyDefinition
---@field private setting table
---@field private world Rng
---@field private rng Rng
local Trial = {}
Trial.__index = Trial

local TEST_ROWS = 1000
local LARGEST_SEED = 1 << 40
local QUIET = { quiet = true }

---@param definition StudyDefinition
---@param setting table
---@param world Rng draws the data
---@param rng Rng draws the starting weights and the batches
---@return StudyTrial
function Trial.new(definition, setting, world, rng)
  local source = definition.data(setting, world)
  if type(source) ~= "table" or not source.sample then
    check.fail "frm.experiment.study: data must return a table with the method sample(rows, rng)"
  end
  local models, regularizer = definition.models(setting, rng)
  if type(models) ~= "table" or not regularizer then
    check.fail "frm.experiment.study: models must return { h = ..., f = ... } and a regularizer"
  end
  return setmetatable({
    definition = definition, setting = setting, world = world, rng = rng,
    source = source, models = models, regularizer = regularizer,
  }, Trial)
end

---@return Dataset
function Trial:unlabelled()
  return self.source:sample(self.definition.unlabelled, self.world:child "unlabelled", self.definition.shift)
end

---@return Dataset
function Trial:unseen()
  return self.source:sample(TEST_ROWS, self.world:child "unseen")
end

---`begin` is frm.pretrain, or frm.pretraining to go a little at a time.
---@generic T
---@param begin fun(h: Model, regularizer: Regularizer, rows: Dataset, options: table): T
---@return T
function Trial:pretrain(begin)
  local options = check.merge(QUIET, self.definition.pretrain or {}, { seed = self.rng })
  return begin(self.models.h, self.regularizer, self:unlabelled(), options)
end

---`begin` is frm.fit, or frm.training to go a little at a time.
---@generic T
---@param begin fun(models: Pair, rows: Dataset, options: table): T
---@param h Model the representation to start from
---@param rate number
---@return T
function Trial:fit(begin, h, rate)
  local labelled = self.source:sample(self.setting.labels, self.world:child "labelled")
  local seed = math.floor(self.rng:child("batches"):integers({}, 1, LARGEST_SEED):item())
  local options = check.merge(QUIET, self.definition.fit or {}, { rate = rate, seed = seed })
  return begin(check.merge(self.models, { h = h }), labelled, options)
end

---@param y Tensor labels or predictions
---@return Tensor y in the source's own units
function Trial:in_units(y)
  return y:astype "f64" * (self.source.unit or 1)
end

return Trial
