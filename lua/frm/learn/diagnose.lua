-- What a user should be told about a fit.
local check = require "frm.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local Metric = require "frm.learn.metric"
local setup = require "frm.learn.setup"
local text = require "frm.text"

local diagnose = {}

local NEARLY_EQUAL, MOST_EXPLAINED = 1.1, 8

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
    for i, position in ipairs(positions_of(shares:gt(lengths[column] * 1e-6))) do causes[i] = problem:label(position) end
  end
  local reason = #causes == 0 and "has no effect on these rows" or "cannot be told apart from " .. text.list(causes)
  return ("%s %s%s"):format(problem:label(column), reason,
    problem:is_linear(design) and ", and was left at its starting value" or "")
end

---@param problem Problem
---@param leaves Tensor[]
---@param x Tensor
---@param notes string[]
---@return integer rank of the Jacobian
local function note_dependences(problem, leaves, x, notes)
  local design = setup.jacobian(problem, leaves, x, problem.all):reshape { -1, problem.size }
  local _, dropped = core.lstsq(design, create.zeros { #design })
  local unused, explained = problem:unused_parameters(x), 0
  for _, column in ipairs(dropped) do
    if not check.index_of(unused, (problem:label(column):gsub("%[%d+%]$", ""))) then
      explained = explained + 1
      if explained <= MOST_EXPLAINED then notes[#notes + 1] = explain_dependence(problem, design, column) end
    end
  end
  if explained > MOST_EXPLAINED then notes[#notes + 1] = ("and so for %d more"):format(explained - MOST_EXPLAINED) end
  return problem.size - #dropped
end

---Fills in the fit's `notes` and `rank`.
---@param fit Fit
---@param problem Problem
---@param rows Rows
---@param leaves Tensor[]
function diagnose.add_notes(fit, problem, rows, leaves)
  local notes, unused = fit.notes, problem:unused_parameters(rows.x)
  if #unused > 0 then notes[#notes + 1] = ("the model never uses %s, which was left alone"):format(text.list(unused)) end
  if fit.converged == false then
    notes[#notes + 1] = ("%s had not converged after %s"):format(fit.optimizer, text.count(fit.steps, "step"))
  end
  if fit.converged ~= nil then
    fit.rank = note_dependences(problem, leaves, rows.x, notes)
  elseif fit.error > 2 * problem:error(problem.start, rows) then
    notes[#notes + 1] = "training ended with a larger error than it began with; try a lower rate"
  end
  if not fit.weights then return end
  if not fit.rank or rows.anchors or #problem.adapted < #problem.all then
    fit.rank = Metric.rank(setup.jacobian(problem, leaves, rows.anchors or rows.x))
  end
  notes[#notes + 1] = diagnose.stuck_rows(fit.weights)
  notes[#notes + 1] = uneven_weights(fit.weights, problem.options.adapt == nil)
end

return diagnose
