-- What a user should be told about a fit.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local metric = require "frm.risk.metric"
local cg = require "frm.risk.metric.cg"
local risk = require "frm.risk.graphs"
local span = require "frm.risk.span"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

local diagnose = {}

local NEARLY_EQUAL, MOST_EXPLAINED, ROWS_TO_PROBE = 1.1, 8, 16

---@param flags Tensor a vector
---@return integer[] positions where it is not 0
local function positions_of(flags)
  local positions = {}
  if flags:max():item() == 0 then return positions end
  for i, flag in ipairs(flags:totable()) do positions[#positions + 1] = flag ~= 0 and i or nil end
  return positions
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
  local stuck = positions_of(kept:eq(0))
  if #stuck == 0 then return nil end
  return ("row%s %s left out: no adapted parameter moves the output there, so FRM's weight would be infinite. "
    .. "Set floor above 0 to keep such rows"):format(#stuck == 1 and "" or "s", text.list(stuck))
end

---@param unsettled Tensor
---@return string? note
function diagnose.unsettled_rows(unsettled)
  local rows = positions_of(unsettled)
  if #rows == 0 then return nil end
  return ("no exact adaptation was found for row%s %s: the model may be unable to reach the target there"):format(
    #rows == 1 and "" or "s", text.list(rows))
end

---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param anchors Batch
---@return string? note
function diagnose.unfinished_cg(problem, leaves, rows, anchors)
  if problem.solver ~= "cg" then return nil end
  local count = math.min(#rows.x, ROWS_TO_PROBE)
  local shortfall = trace.staged(function(at)
    local blocks = select(2, risk.linearize(problem, at.leaves, at))
    return cg.shortfall(cg.new(metric.anchoring(problem, at.leaves, at.anchors)), problem, blocks)
  end)({
    leaves = leaves, x = rows.x:slice(1, 1, count), y = rows.y:slice(1, 1, count),
    anchors = { x = anchors.x, y = anchors.y },
  }):item()
  if shortfall <= 1e-3 then return nil end
  return ("conjugate gradients left a relative residual of %s after %s; raise cg_steps or damping"):format(
    text.number(shortfall, 2), text.count(cg.steps(problem), "step"))
end

---@param weights Tensor
---@param adapts_all boolean
---@return string? note
local function uneven_weights(weights, adapts_all)
  local heaviest = weights:max():item()
  if #weights > 3 and heaviest > #weights / 2 then
    return ("row %d carries %.0f%% of FRM's weight; set floor above 0 to even it out"):format(
      weights:argmax():item(), 100 * heaviest / #weights)
  end
  if adapts_all and heaviest < NEARLY_EQUAL * weights:min():item() then
    return "FRM's weights are nearly equal, so it acts as ERM does. Give anchors apart from the rows, or more damping"
  end
end

---@param problem Problem
---@param design Tensor [rows, parameters]
---@param column integer one that earlier columns explain
---@return string note
local function explain_dependence(problem, design, column)
  local own, lengths, causes = design:column(column), design:norm(1), {}
  if column > 1 then
    local shares = core.lstsq(design:slice(2, 1, column - 1), own):abs() * lengths:slice(1, 1, column - 1)
    for i, position in ipairs(positions_of(shares:gt(lengths[column] * 1e-6))) do
      causes[i] = problem:label(position)
    end
  end
  local reason = #causes == 0 and "has no effect on these rows" or "cannot be told apart from " .. text.list(causes)
  return problem:label(column) .. " " .. reason
end

---@param fit Fit
---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
---@return integer rank of the Jacobian
local function note_dependences(fit, problem, leaves, rows)
  local design = problem:design(leaves, rows)
  local _, dropped = core.lstsq(design, create.zeros { #design })
  local notes, unused, explained = fit.notes, problem:inspect(rows).unused, 0
  local outcome = fit.optimizer == "QR" and ", and was left at its starting value" or ""
  for _, column in ipairs(dropped) do
    if not check.index_of(unused, (problem:label(column):gsub("%[%d+%]$", ""))) then
      explained = explained + 1
      if explained <= MOST_EXPLAINED then notes[#notes + 1] = explain_dependence(problem, design, column) .. outcome end
    end
  end
  if explained > MOST_EXPLAINED then notes[#notes + 1] = ("and so for %d more"):format(explained - MOST_EXPLAINED) end
  return problem.size - #dropped
end

---@param fit Fit
---@param training Training
---@return string? note
local function poor_ending(fit, training)
  local problem = training.problem
  if fit.converged == false and not training.supervisor.stopped then
    return ("%s had not converged after %s"):format(fit.optimizer, text.count(fit.steps, "step"))
  end
  if problem.loss_name == "custom" and not problem.functional
    and fit.value == problem:mean(problem.start, training.rows) then
    return "the loss is where it began: check that it has a gradient"
  end
  if fit.converged and problem.classifies and fit.value < 1e-9 then
    return "the classes are separable, so the parameters grow without bound; weight_decay would hold them"
  end
  if fit.converged == nil and problem.loss_name ~= "custom" and not (problem.classifies or problem.penalty)
    and fit.error > 2 * problem:error(problem.start, training.rows) then
    return "training ended with a larger error than it began with; try a lower rate"
  end
end

---Fills in the fit's `notes` and `rank`.
---@param fit Fit
---@param training Training
---@param leaves Tensor[]
---@param anchors? Batch FRM's
function diagnose.add_notes(fit, training, leaves, anchors)
  local problem, rows, notes = training.problem, training.rows, fit.notes
  local options, unused = problem.options, problem:inspect(rows).unused
  if #unused > 0 and not problem.penalty then
    notes[#notes + 1] =
      ("the model never uses %s, or not so that it has a gradient; it was left alone"):format(text.list(unused))
  end
  notes[#notes + 1] = poor_ending(fit, training)
  if fit.converged ~= nil then fit.rank = note_dependences(fit, problem, leaves, rows) end
  if not anchors then return end
  if not fit.rank or rows.anchors or problem.adapted_size < problem.size or metric.is_curved(problem) then
    fit.rank = span.rank(problem, leaves, anchors)
  end
  notes[#notes + 1] = diagnose.stuck_rows(fit.weights)
  notes[#notes + 1] = uneven_weights(fit.weights, options.adapt == nil and options.risk == "frm")
  notes[#notes + 1] = diagnose.unfinished_cg(problem, leaves, rows, anchors)
  if problem.loss_name == "huber" or problem.loss_name == "custom" then
    notes[#notes + 1] = "FRM still squares the residuals: it sees only this loss's curvature at zero, so the fit is "
      .. "neither robust nor asymmetric"
  end
end

return diagnose
