-- For sums of squares: one QR solve if the model is linear, and else Levenberg-Marquardt.
local anchors = require "frm.risk.anchors"
local least_squares = require "frm.optimize.least_squares"
local optimizers = require "frm.optimize"

---@param problem Problem
---@param rows Rows
---@return boolean
local function is_sum_of_squares(problem, rows)
  if problem.options.penalty or not problem.risk.squares then return false end
  if not problem.functional then return problem.loss_name == "squared" end
  return not problem.classifies and (not problem.exact or anchors.give_constant_spreads(problem, rows))
end

return optimizers.public.optimizer {
  name = "lm", order = 1, budget = 2e11, projects = true, solver = least_squares.new,
  obstacle = function(problem, rows)
    if not is_sum_of_squares(problem, rows) then return "'lm' needs a sum of squares; use the optimizer 'newton'" end
  end,
}
