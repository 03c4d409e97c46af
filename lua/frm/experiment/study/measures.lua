-- What a study has found, as summaries and claims.
local arms = require "frm.experiment.arms"
local cases = require "frm.experiment.study.cases"
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local space = require "frm.regularize.space"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class StudyMeasures
local measures = {}

---@class Growth a claim about the saving at `to`, over that at `from`
---@field name string
---@field of string what is varied
---@field from number
---@field to number
---@field above? number
---@field below? number

local GROWTH = {
  name = "string!", of = "string!", from = "number!", to = "number!", above = "number", below = "number",
}

---@param self Study
---@param arm string
---@param name string
---@param value number
---@return table point of the sweep's grid
local function point_at(self, arm, name, value)
  return { arm = arm, case = cases.of(self.definition, name, value) }
end

---@param self Study
---@param name string
---@return string field of the trials that savings against it are measured in
local function saved_field(self, name)
  return cases.variation(self.definition, name).relative and "relative" or "mse"
end

---An arm's mean squared error at a number of labels: the geometric mean over seeds.
---@param self Study
---@param arm string "end_to_end" or "regularized"
---@param labels integer
---@return Summary
function measures.error(self, arm, labels)
  return arms.exponential(self.sweep:mean("error", point_at(self, arm, "labels", labels)))
end

---The regularized arm's error over the other's, at a number of labels.
---@param self Study
---@param labels integer
---@return Summary
function measures.ratio(self, labels)
  local point = point_at(self, "regularized", "labels", labels)
  return arms.exponential(self.sweep:difference("error", point, { arm = "end_to_end" }))
end

---The error that the regularizer saves, where one part of the setting has another value.
---@param self Study
---@param name string one in `vary`
---@param value number
---@return Summary
function measures.saving(self, name, value)
  local field = saved_field(self, name)
  return self.sweep:difference(field, point_at(self, "end_to_end", name, value), { arm = "regularized" })
end

---The repeated runs as points in the plane, and each arm's `spread`.
---@param self Study
---@return RunMap
function measures.map(self)
  self.run_map = arms.map(self.run_map, self.repeats, space.tsne)
  return self.run_map
end

---A factor exists only for a seed with a saving at both ends. One without is left out of the geometric mean,
---so it must not be one that speaks against the claim.
---@param self Study
---@param growth Growth
---@return Claim
local function claim_growth(self, growth)
  check.options("study:claims", growth, GROWTH)
  if (growth.above == nil) == (growth.below == nil) then check.fail "study:claims: give either above or below" end
  local field = saved_field(self, growth.of)
  local terms = {}
  for _, value in ipairs { growth.from, growth.to } do
    for _, arm in ipairs(arms.NAMES) do table.insert(terms, { field, point_at(self, arm, growth.of, value) }) end
  end
  local contrary = 0
  local logarithms = self.sweep:combine(terms, function(plain_before, regularized_before, plain, regularized)
    local before = plain_before - regularized_before
    local after = plain - regularized
    if before > 0 and after > 0 then return math.log(after / before) end
    local has_appeared = after > 0
    local is_contrary = (growth.above and not has_appeared) or (growth.below and has_appeared)
    if is_contrary then contrary = contrary + 1 end
  end)
  local judge = growth.above and claims.above or claims.below
  local claim = judge(growth.name, growth.above or growth.below --[[@as number]], arms.exponential(logarithms))
  if contrary > 0 then
    claim.holds = false
    claim.note = ("%s saved nothing at one end"):format(text.count(contrary, "seed"))
  end
  return claim
end

---The claims that the regularizer lowers the error at each number of labels, and brings runs closer together.
---Each of `growths`, as `{ name = "...", of = "r", from = 20, to = 40, above = 1 }`, adds one on how the saving grows.
---@param self Study
---@param growths? Growth[]
---@return Claim[]
function measures.claims(self, growths)
  check.value("study:claims", "the list of growths", growths, "table")
  local found = tree.map(self.definition.labels, function(labels)
    local name = ("regularized error over end-to-end, %s labels"):format(text.count(labels))
    return claims.below(name, 1, self:ratio(labels))
  end)
  for _, growth in ipairs(growths or {}) do table.insert(found, claim_growth(self, growth)) end
  table.insert(found, arms.claim_closer(self:map()))
  return found
end

---The means as plain data, for a scene's `results`.
---@param self Study
---@return table
function measures.results(self)
  local labels = self.definition.labels
  local found = { labels = labels, spread = self:map().spread }
  for _, arm in ipairs(arms.NAMES) do
    found[arm] = tree.map(labels, function(count) return self:error(arm, count).mean end)
  end
  for _, variation in ipairs(self.definition.vary) do
    local name = variation.name
    found[name] = variation.values
    found["saving_by_" .. name] = tree.map(variation.values, function(value) return self:saving(name, value).mean end)
  end
  return found
end

return measures
