-- Failures of the engine, reworded in terms of the fit, with their remedies.
local core = require "frm.core"

local EXPLANATIONS = {
  ["cholesky: matrix (%d+) of %d+ is not positive definite"] =
    "the adapted parameters cannot move the outputs of row %1 independently; set floor above 0, or adapt more of them",
  ["cholesky: the matrix is not positive definite"] =
    "the functional metric is singular; raise damping, use f64, or start from parameters that move the output",
  ["least squares: a value is NaN or infinite"] =
    "the model's Jacobian is not finite; check its domain (logarithms, roots, divisions) and its starting parameters",
  ["out of memory.*"] = "%0. Take fewer rows and anchors at a time (batch, anchor_batch), adapt fewer parameters, "
    .. "or set damping above 0 and leave the solver to be chosen",
}

---Calls fn, and rewords its error if it is one of those above.
---@param fn function
---@return any ...
return function(fn)
  local results = table.pack(xpcall(fn, core.locate))
  if results[1] then return table.unpack(results, 2, results.n) end
  local message = results[2]
  for pattern, explanation in pairs(type(message) == "string" and EXPLANATIONS or {}) do
    if not message:find(explanation:sub(-20), 1, true) then message = message:gsub(pattern, explanation) end
  end
  error(message, 0)
end
