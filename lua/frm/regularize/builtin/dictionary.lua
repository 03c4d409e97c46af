-- Sparse dictionary learning, with one dictionary or two. h is an frm.nn.pursuit.
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.dictionaries
local M = {}

---@param where string
---@param h Pursuit
local function require_pursuit(where, h)
  if type(h) ~= "table" or not h.penalty then check.fail("%s: h must come from frm.nn.pursuit", where) end
end

---The code is held fixed: it already minimizes this loss, so its own change would add nothing.
---@param h Pursuit
---@param atoms Tensor those that decode
---@param x Tensor
---@return Tensor
local function coding_loss(h, atoms, x)
  local code = h(x):stop_gradient()
  return common.squared_error(code:matmul(atoms), x) + code:ne(0):sum() * (h.penalty / #x)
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
    loss = function(own, _, x) return coding_loss(own --[[@as Pursuit]], own.params.atoms, x) end,
    project = function(p) return { h = { atoms = common.normalize(p.h.atoms) } } end,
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
  local eta = check.options("two_dictionaries", options, { eta = "positive" }).eta or 1
  return frm.regularizer {
    name = "two_dictionaries", g = { atoms = h.params.atoms },
    loss = function(own, g, x)
      return coding_loss(own --[[@as Pursuit]], g.atoms, x) + (own.params.atoms - g.atoms):square():sum() * eta
    end,
    project = function(p) return { h = { atoms = common.normalize(p.h.atoms) } } end,
  }
end

return M
