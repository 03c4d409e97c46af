-- frm.experiment: measurements, claims and comparisons that stand on sweeps. docs/claims.md explains it.
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local core = require "frm.core"
local student = require "frm.tensor.student"

---@class frm.experiment
local experiment = {}

experiment.claims = check.merge(claims) --[[@as frm.experiment.claims]]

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

return experiment
