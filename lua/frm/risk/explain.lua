-- Failures of the engine, put in terms of the fit, with their remedies.
local errors = require "frm.base.errors"

---@param failure Failure
---@return string? text
local function reword(failure)
  if failure.kind == "memory" then
    return failure.text .. ". Take fewer rows and anchors at a time (batch, anchor_batch), adapt fewer parameters, "
      .. "or set damping above 0 and leave the solver to be chosen. If none of that helps, take a smaller model or "
      .. "raise --max-memory"
  end
  local cause
  if failure.kind == "not_finite" then
    cause = "the model's Jacobian is not finite; check its domain (logarithms, roots, divisions) and its starting "
      .. "parameters"
  elseif failure.kind == "singular" and failure.item then
    cause = ("the adapted parameters cannot move the outputs of row %d independently; set floor above 0, or adapt "
      .. "more of them"):format(failure.item)
  elseif failure.kind == "singular" then
    cause = "the functional metric is singular; raise damping, use f64, or start from parameters that move the output"
  end
  return cause and ("%s (%s)"):format(cause, failure.text)
end

---@param problem Problem?
---@param fine boolean
---@param ... any
---@return any ...
local function settle(problem, fine, ...)
  if fine then return ... end
  local failure = ... ---@type Failure
  local is_the_models_own = failure.kind == "singular" and not (problem and problem.functional)
  local reworded = failure.text and not is_the_models_own and reword(failure)
  if not reworded then return errors.rethrow(failure) end
  local place = errors.place(failure)
  failure.text = nil -- so that an outer call leaves it alone
  return errors.rethrow(failure, place .. reworded)
end

---Calls fn, and rewords its error if it is of a kind above.
---@param problem Problem?
---@param fn function
---@param ... any
---@return any ...
return function(problem, fn, ...)
  return settle(problem, errors.try(fn, ...))
end
