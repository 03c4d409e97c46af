-- Whether a fit that names no metric would be much faster with the Kronecker one. That is judged by counting
-- multiplications, so that a fit's notes do not depend on the machine.
local anchors = require "frm.risk.anchors"
local kronecker = require "frm.risk.kronecker"

local advice = {}

local LONG = 2e11 -- multiplications: some seconds
local PRODUCTS_IN_STEP = 3 -- for each product of the forward pass
local WORTHWHILE = 3 -- the spreads' work over that of an ERM step, for each output

---@class Stepping
---@field batch integer
---@field total integer steps
---@field refresh? number steps between new spreads; none if each step finds its own

---@param problem Problem whose metric has been traced
---@param rows Rows
---@param stepping Stepping
---@return string? note
function advice.on_metric(problem, rows, stepping)
  local options = problem.options
  if options.metric or (options.solver or "auto") ~= "auto" or not problem.metric_work then return nil end
  local is_crosswise = stepping.refresh and not rows.anchors and anchors.sample_size(problem, rows)
  local for_each_step = problem.metric_work * (is_crosswise and 2 or 1) / (stepping.refresh or 1)
  if for_each_step * stepping.total < LONG then return nil end
  local erm_step = PRODUCTS_IN_STEP * stepping.batch * kronecker.size(problem, rows)
  if for_each_step < WORTHWHILE * kronecker.directions(problem, rows) * erm_step then return nil end
  return 'most of this fit\'s time goes into the exact metric. The option metric = "kronecker" approximates it layer '
    .. "by layer, and is much faster for a model of this size"
end

return advice
