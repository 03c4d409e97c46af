-- What a user should be told about a fit.
local cg = require "frm.risk.metric.cg"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local graphs = require "frm.risk.graphs"
local jacobian = require "frm.risk.jacobian"
local measure = require "frm.risk.measure"
local metric = require "frm.risk.metric"
local span = require "frm.risk.span"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local diagnose = {}

local NEARLY_EQUAL = 1.1 -- the heaviest weight over the lightest
local MOST_EXPLAINED = 8
local ROWS_TO_PROBE = 16
local SOLVED = 1e-3 -- the relative residual that conjugate gradients may leave
local NO_SHARE = 1e-6 -- of a column's length
local SEPARATED = 1e-9 -- a classifier's risk

---@param flags Tensor a vector
---@return integer[] positions where it is not 0
local function positions_of(flags)
  local positions = {}
  if flags:max():item() == 0 then return positions end
  for i, flag in ipairs(flags:totable()) do
    if flag ~= 0 then table.insert(positions, i) end
  end
  return positions
end

---@param flags Tensor
---@return string? rows such as "rows 2 and 5"; nil if none is flagged
local function name_rows(flags)
  local rows = positions_of(flags)
  if #rows == 0 then return nil end
  return (#rows == 1 and "row " or "rows ") .. text.list(rows)
end

---@param problem Problem
---@param flags Tensor one for each value of theta
---@return string[] labels
local function labels_of(problem, flags)
  return tree.map(positions_of(flags), function(position) return problem:label(position) end)
end

---@param problem Problem
---@param weights Tensor each row's, or any vector that is 0 for rows without spread
function diagnose.require_movable(problem, weights)
  if weights:max():item() == 0 then
    check.fail("%s: no adapted parameter moves the output of any row; start elsewhere, or set floor above 0",
      problem.where)
  end
end

---@param kept Tensor 0 for each row without spread
---@return string? note
function diagnose.stuck_rows(kept)
  local rows = name_rows(kept:eq(0))
  if not rows then return nil end
  return rows .. " left out: no adapted parameter moves the output there, so FRM's weight would be infinite. "
    .. "Set floor above 0 to keep such rows"
end

---@param unsettled Tensor
---@return string? note
function diagnose.unsettled_rows(unsettled)
  local rows = name_rows(unsettled)
  if not rows then return nil end
  return ("no exact adaptation was found for %s: the model may be unable to reach the target there"):format(rows)
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchors Batch
---@return string? note
function diagnose.unfinished_cg(problem, leaves, rows, anchors)
  if problem.solver ~= "cg" then return nil end
  local function shortfall_of(at)
    local _, blocks = graphs.linearize(problem, at.leaves, at)
    return cg.shortfall(cg.new(metric.anchoring(problem, at.leaves, at.anchors)), problem, blocks)
  end
  local count = math.min(#rows.x, ROWS_TO_PROBE)
  local shortfall = trace.staged(shortfall_of) {
    leaves = leaves, x = rows.x:slice(1, 1, count), y = rows.y:slice(1, 1, count),
    anchors = { x = anchors.x, y = anchors.y },
  }
  if shortfall:item() <= SOLVED then return nil end
  return ("conjugate gradients left a relative residual of %s after %s; raise cg_steps or damping"):format(
    text.number(shortfall:item(), 2), text.count(cg.steps(problem), "step"))
end

---@param fit Fit
---@return string? note
local function uneven_weights(fit)
  local weights = fit.weights --[[@as Tensor]]
  local heaviest = weights:max():item()
  local one_row_dominates = #weights > 3 and heaviest > #weights / 2
  if one_row_dominates then
    return ("row %d carries %.0f%% of FRM's weight; set floor above 0 to even it out"):format(
      weights:argmax():item(), 100 * heaviest / #weights)
  end
  local should_differ = fit.problem.options.adapt == nil and not fit.problem.learns_spreads
  if should_differ and heaviest < NEARLY_EQUAL * weights:min():item() then
    return "FRM's weights are nearly equal, so it acts as ERM does. Give anchors apart from the rows, or more damping"
  end
end

---@param design Tensor [rows, parameters]
---@param column integer one that earlier columns explain
---@return Tensor causes 1 for each of the earlier columns that it takes
local function causes_of(design, column)
  if column == 1 then return create.zeros { 1 } end
  local lengths = design:norm(1)
  local shares = core.lstsq(design:slice(2, 1, column - 1), design:column(column))
  return (shares:abs() * lengths:slice(1, 1, column - 1)):gt(lengths[column] * NO_SHARE)
end

---@param problem Problem
---@param rows Rows
---@return Tensor idle 1 for each value of theta that is frozen, or that the model never uses
local function idle_values(problem, rows)
  local unused = problem:inspect(rows).unused
  local idle = problem.flatten(tree.map(problem.start, function(leaf, position)
    return create.full(leaf:shape(), check.index_of(unused, problem.names[position]) and 1 or 0)
  end))
  if problem.limits then return idle:maximum(problem.limits:movable():eq(0)) end
  return idle
end

---@param fit Fit gets a note on each parameter that the others make needless
---@return integer rank of the Jacobian by the parameters that are not frozen
local function note_dependences(fit)
  local problem = fit.problem
  local design = jacobian.design(problem, fit.leaves, fit.rows)
  if problem.limits then design = design * problem.limits:movable() end
  local _, dropped = core.lstsq(design, create.zeros { #design })
  local rank = problem.size - #dropped
  if #dropped == 0 or problem.options.penalty then return rank end -- a penalty is there to settle them

  local idle = idle_values(problem, fit.rows):totable()
  local outcome = fit.optimizer == "QR" and ", and was left at its starting value" or ""
  local count = 0
  for _, column in ipairs(dropped) do
    if idle[column] == 0 then count = count + 1 end
    if idle[column] == 0 and count <= MOST_EXPLAINED then
      local causes = labels_of(problem, causes_of(design, column))
      local reason = #causes == 0 and "has no effect on these rows" or "cannot be told apart from " .. text.list(causes)
      table.insert(fit.notes, problem:label(column) .. " " .. reason .. outcome)
    end
  end
  if count > MOST_EXPLAINED then table.insert(fit.notes, ("and so for %d more"):format(count - MOST_EXPLAINED)) end
  return rank
end

---@param fit Fit
---@return string? note
local function unused_parameters(fit)
  local problem = fit.problem
  local unused = problem:inspect(fit.rows).unused
  if #unused == 0 or problem.regularization or problem.options.penalty then return nil end
  return ("the model never uses %s, or not so that it has a gradient; it was left alone"):format(text.list(unused))
end

---@param fit Fit
---@return string? note
local function parameters_on_bounds(fit)
  local problem = fit.problem
  if not problem.limits then return nil end
  local labels = labels_of(problem, problem.limits:on_bound(problem.flatten(fit.leaves)))
  if #labels == 0 then return nil end
  return ("%s ended on %s"):format(text.list(labels), #labels == 1 and "its bound" or "their bounds")
end

---@param fit Fit
---@param stopped_early boolean
---@return string? note
local function poor_ending(fit, stopped_early)
  local problem = fit.problem
  if fit.converged ~= nil and problem.classifies and problem.risk.squares and math.abs(fit.value) < SEPARATED then
    return "the classes are separable, so the parameters grow without bound; weight_decay would hold them"
  end
  if fit.converged == false and not stopped_early then
    local note = ("%s had not converged after %s"):format(fit.optimizer, text.count(fit.steps, "step"))
    return fit.ending and note .. ": " .. fit.ending or note
  end
  local lowers_its_error = problem.risk.squares and not problem.classifies and not problem.options.penalty
  if not lowers_its_error then return nil end
  if problem.loss_name == "custom" then
    local unmoved = not problem.functional and fit.value == measure.loss(problem, problem.start, fit.rows)
    return unmoved and "the loss is where it began: check that it has a gradient" or nil
  end
  local took_gradient_steps = fit.converged == nil and not problem.regularization
  if took_gradient_steps and fit.error > 2 * measure.error(problem, problem.start, fit.rows) then
    return "training ended with a larger error than it began with; try a lower rate"
  end
end

---@param problem Problem
---@return string? note
local function idle_loss(problem)
  local hopes_for_more = problem.loss_name == "huber" or problem.loss_name == "custom"
  if not (hopes_for_more and problem.risk.squares) then return nil end
  return "FRM still squares the residuals: it sees only this loss's curvature at zero, so the fit is neither robust "
    .. "nor asymmetric"
end

---Fills in the fit's `notes` and `rank`.
---@param fit Fit
---@param solver Solver
---@param stopped_early boolean
function diagnose.add_notes(fit, solver, stopped_early)
  local problem, rows = fit.problem, fit.rows
  local function add(note)
    if note then table.insert(fit.notes, note) end
  end
  local has_shifted_classes = problem.first_class == 0 and problem:inspect(rows).outputs > 1
  add(has_shifted_classes and "the classes count from 0, so the logit of class k is in column k + 1" or nil)
  add(unused_parameters(fit))
  add(poor_ending(fit, stopped_early))
  add(parameters_on_bounds(fit))
  add(solver.note)
  if fit.converged ~= nil and not solver.blurred then fit.rank = note_dependences(fit) end
  if not fit.anchors then return end

  local metric_has_that_rank = fit.rank and not rows.anchors and not problem.limits
    and problem.adapted_size == problem.size and not metric.is_curved(problem)
  if not metric_has_that_rank then fit.rank = span.rank(problem, fit.leaves, fit.anchors) end
  add(diagnose.stuck_rows(fit.weights))
  add(uneven_weights(fit))
  add(diagnose.unfinished_cg(problem, fit.leaves, rows, fit.anchors))
  add(idle_loss(problem))
end

return diagnose
