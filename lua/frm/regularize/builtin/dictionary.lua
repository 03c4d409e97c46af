-- Sparse dictionary learning, with one dictionary or two. h is an frm.nn.pursuit.
local frm = require "frm"

---@class frm.regularizers
local M = {}

---@param where string
---@param h Pursuit
local function require_pursuit(where, h)
  if type(h) ~= "table" or not h.penalty then frm.fail("%s: h must come from frm.nn.pursuit", where) end
end

---The code is held fixed: it already minimizes this loss, so its own change would add nothing.
---@param h Pursuit
---@param atoms Tensor those that decode
---@param x Tensor
---@return Tensor
local function coding_loss(h, atoms, x)
  local code = h(x):stop_gradient()
  local misfit = frm.squared_error(code:matmul(atoms), x)
  local atoms_used = code:ne(0):sum()
  return misfit + atoms_used * (h.penalty / #x)
end

---@param p table the parameters of all parts
---@return table changed
local function with_unit_atoms(p)
  return { h = { atoms = frm.normalize(p.h.atoms) } }
end

---|x - z D|^2 + penalty |z|_0, where z = h(x), and the atoms D and the penalty are h's. Atoms keep length 1.
---
---    frm.regularizers.dictionary(frm.nn.pursuit(10, 16))
---@param h Pursuit
---@return Regularizer
function M.dictionary(h)
  require_pursuit("dictionary", h)
  return frm.regularizer {
    name = "dictionary",
    loss = function(coder, _, x) return coding_loss(coder --[[@as Pursuit]], coder.params.atoms, x) end,
    project = with_unit_atoms,
  }
end

---As `dictionary`, but a second dictionary F decodes, at a cost of eta |D - F|^2; eta is 1 by default.
---D learns only through that cost.
---
---    frm.regularizers.two_dictionaries(frm.nn.pursuit(10, 16), { eta = 0.5 })
---@param h Pursuit
---@param options? { eta?: number }
---@return Regularizer
function M.two_dictionaries(h, options)
  require_pursuit("two_dictionaries", h)
  local eta = frm.check_options("two_dictionaries", options, { eta = "positive" }).eta or 1
  return frm.regularizer {
    name = "two_dictionaries",
    g = { atoms = h.params.atoms },
    loss = function(coder, g, x)
      local loss = coding_loss(coder --[[@as Pursuit]], g.atoms, x)
      local disagreement = (coder.params.atoms - g.atoms):square():sum()
      return loss + disagreement * eta
    end,
    project = with_unit_atoms,
  }
end

return M
