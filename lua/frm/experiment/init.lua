-- frm.experiment: measurements, claims and comparisons that stand on sweeps. docs/claims.md explains it.
local arms = require "frm.experiment.arms"
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local core = require "frm.core"
local errors = require "frm.base.errors"
local student = require "frm.tensor.student"
local study = require "frm.experiment.study"
local tuning = require "frm.experiment.tuning"

---@class frm.experiment
local experiment = {}

experiment.claims = check.merge(claims) --[[@as frm.experiment.claims]]
experiment.arms = check.merge(arms) --[[@as frm.experiment.arms]]
experiment.tuning = tuning.new
experiment.study = study.new

---The `mean` of independent values, their `count`, and the ends `low` and `high` of Student's 95% interval.
---
---    frm.experiment.summary { 1.5, 1.4, 1.6 }
---@param values number[]|Tensor
---@return Summary
function experiment.summary(values)
  check.value("frm.experiment.summary", "the list of values", values, "array!")
  if core.tensor(values):rank() ~= 1 then check.fail "frm.experiment.summary: the values must be a list of numbers" end
  return student.summary(values)
end

---For a trial that makes several fits: what `measure()` returns, or NaN if training diverged in it. A sweep counts
---NaN as diverged, and keeps the trial's other numbers. Any other error goes on up.
---
---    frm.experiment.unless_diverged(function()
---      local data = frm.dataset { x = { 1, 2 }, y = { 3, 5 } }
---      return frm.fit(frm.linear(1), data, { optimizer = "sgd", rate = 1e6, quiet = true }).error
---    end)
---@generic T
---@param measure fun(): T
---@return T|number
function experiment.unless_diverged(measure)
  check.value("frm.experiment.unless_diverged", "its argument", measure, "function!")
  local fine, outcome = errors.try(measure)
  if fine then return outcome end
  if outcome.kind ~= "diverged" then errors.rethrow(outcome) end
  return 0 / 0
end

return experiment
