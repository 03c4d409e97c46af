-- The controlled data of the regularization paper's appendix D: y is a weighted sum of the squares of x's r leading
-- components.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local linalg = require "frm.tensor.linalg"
local random = require "frm.tensor.random"
local reshaping = require "frm.tensor.reshaping"

local quadratic = {}

---@class Quadratic
---@field d integer
---@field r integer
---@field with_sum? boolean
---@field basis Tensor orthonormal rows, the r leading components first
---@field deviations Tensor along each
---@field weights Tensor [r, 1]
---@field unit number of y, whose root is x's: it brings the leading components to a mean square near 1
---@field mean_square number of x's length, before that scaling
local Quadratic = { __name = "quadratic" }
Quadratic.__index = Quadratic
quadratic.methods = Quadratic

local RULES = { d = "count!", r = "count!", with_sum = "boolean", seed = "any" }
local LABEL_NOISE = 0.01
local STRONG = { 1, 10 } -- the range of the leading components' deviations
local WEAK = { 0, 0.1 }

---A source of made-up rows, on which regularizers are known to help. x has `d` inputs but varies mostly in `r` random
---directions, and y is a weighted sum of its squares along them. `with_sum` makes the first input their plain sum.
---
---    frm.data.quadratic({ d = 10, r = 3, seed = 1 }):sample(100, frm.rng(2))
---@param options { d: integer, r: integer, with_sum?: boolean, seed?: integer|Rng }
---@return Quadratic
function quadratic.quadratic(options)
  local given = check.options("frm.data.quadratic", options, RULES)
  local rng = random.from("frm.data.quadratic", given.seed)
  local r = given.r
  local width = given.with_sum and given.d - 1 or given.d
  if r >= width then check.fail("r must be below %d for d = %d, not %d", width, given.d, r) end
  local noise = rng:child("basis"):normal { width, width }
  local _, directions = linalg.eigh(noise + noise:transpose())
  local deviations = reshaping.concat {
    rng:child("strong"):uniform({ r }, table.unpack(STRONG)),
    rng:child("weak"):uniform({ width - r }, table.unpack(WEAK)),
  }
  local weights = rng:child("weights"):uniform { r, 1 }
  local unit = deviations:square():sum():item() / r
  return setmetatable({
    d = given.d, r = r, with_sum = given.with_sum, basis = directions:transpose():astype "f32",
    deviations = deviations, weights = weights / weights:norm(), unit = unit, mean_square = unit * r,
  }, Quadratic)
end

---@param self Quadratic
---@param shift number
---@return Tensor basis in which that share of the leading directions has changed places with weak ones
local function shifted_basis(self, shift)
  local width = #self.basis
  local moved = math.min(math.floor(shift * self.r + 0.5), width - self.r)
  local order = create.range(width):totable()
  for i = 1, moved do
    order[i] = self.r + i
    order[self.r + i] = i
  end
  return self.basis:take(order)
end

---Rows in f32, with y in units of `unit`. With `shift` they come from another domain, in which that share of the
---leading directions are different ones.
---@param rows integer
---@param rng? Rng
---@param shift? number from 0 to 1
---@return Dataset
function Quadratic:sample(rows, rng, shift)
  check.value("quadratic:sample", "the number of rows", rows, "count!")
  check.value("quadratic:sample", "shift", shift, "nonnegative")
  if (shift or 0) > 1 then check.fail("quadratic:sample: shift must be from 0 to 1, not %s", shift) end
  rng = random.from("quadratic:sample", rng)
  local scales = (self.deviations / math.sqrt(self.unit)):astype "f32"
  local components = rng:child("x"):normal({ rows, #self.basis }, nil, nil, "f32") * scales
  local x = components:matmul(shifted_basis(self, shift or 0))
  local squares = components:slice(2, 1, self.r):square()
  local y = squares:matmul(self.weights) + rng:child("y"):normal({ rows, 1 }, 0, LABEL_NOISE / self.unit)
  if self.with_sum then x = reshaping.concat({ squares:sum(2, true), x }, 2) end
  return dataset.dataset { x = x, y = y:astype "f32" }
end

return quadratic
