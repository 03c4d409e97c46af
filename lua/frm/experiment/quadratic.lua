-- The controlled data of the regularization paper's appendix D, and the models that learn it: y is a weighted
-- sum of the squares of x's r leading components.
local check = require "frm.base.check"
local frm = require "frm"

local quadratic = {}

local LABEL_NOISE, BATCH = 0.01, 100

---@alias QuadraticKind "autoencoder"|"masked"

---@class Quadratic
---@field kind QuadraticKind
---@field d integer
---@field r integer
---@field basis Tensor orthonormal rows, the r leading components first
---@field deviations Tensor along each
---@field weights Tensor [r, 1]
---@field unit number of y, whose root is x's: it brings the leading components to a mean square near 1
local Quadratic = {}
Quadratic.__index = Quadratic

---@param kind QuadraticKind for "masked", x's first input is the plain sum of those squares
---@param d integer
---@param r integer
---@param rng Rng
---@return Quadratic
function quadratic.new(kind, d, r, rng)
  local width = kind == "masked" and d - 1 or d
  if r >= width then check.fail("r must be below %d for d = %d, not %d", width, d, r) end
  local noise = rng:child("basis"):normal { width, width }
  local deviations = frm.concat {
    rng:child("strong"):uniform({ r }, 1, 10), rng:child("weak"):uniform({ width - r }, 0, 0.1),
  }
  local weights = rng:child("weights"):uniform { r, 1 }
  return setmetatable({
    kind = kind, d = d, r = r, basis = select(2, frm.eigh(noise + noise:transpose())):transpose():astype "f32",
    deviations = deviations, weights = weights / weights:norm(), unit = deviations:square():sum():item() / r,
  }, Quadratic)
end

---@param rows integer
---@param rng Rng
---@param shift? number the share of the leading components that change places with weak ones, in this domain
---@return Dataset data in f32, and scaled
function Quadratic:sample(rows, rng, shift)
  local width, r = #self.basis, self.r
  local moved, order = math.min(math.floor((shift or 0) * r + 0.5), width - r), frm.range(width):totable()
  for i = 1, moved do order[i], order[r + i] = r + i, i end
  local components = rng:child("x"):normal({ rows, width }, nil, nil, "f32")
    * (self.deviations / math.sqrt(self.unit)):astype "f32"
  local x, squares = components:matmul(self.basis:take(order)), components:slice(2, 1, r):square()
  local y = squares:matmul(self.weights) + rng:child("y"):normal({ rows, 1 }, 0, LABEL_NOISE / self.unit)
  return frm.dataset { x = self.kind == "masked" and frm.concat({ squares:sum(2, true), x }, 2) or x,
    y = y:astype "f32" }
end

---@param rng Rng
---@return Pair models as they start
---@return Regularizer
function Quadratic:models(rng)
  local function dense(inputs, outputs, name)
    return frm.nn.dense(inputs, outputs, { bias = false, init = "uniform", dtype = "f32", seed = rng:child(name) })
  end
  local w, a = dense(#self.basis, self.r, "w"), dense(self.r, 1, "a")
  if self.kind == "autoencoder" then
    return { h = w, f = frm.nn.sequential { frm.square, a } },
      frm.regularizers.autoencoder(dense(self.r, self.d, "v"), { orthonormal = 0.1 })
  end
  local sum = frm.model { params = {}, forward = function(_, code) return code:sum(2, true) end }
  local h = frm.nn.sequential { function(x) return x:slice(2, 2) end, w, frm.square }
  return { h = h, f = a }, frm.regularizers.masked(sum, { columns = { 1 } })
end

local STEPS = { optimizer = "sgd", schedule = "linear", batch = BATCH, quiet = true }
local PRETRAINING = {
  autoencoder = { steps = 5000, rate = 0.03 }, masked = { steps = 20000, rate = 0.03, clip = 1, weight_decay = 3e-4 },
}

---@param rng Rng
---@return PretrainOptions
function Quadratic:pretraining(rng)
  return check.merge(STEPS, PRETRAINING[self.kind], { seed = rng })
end

---@param rate number
---@param rng Rng
---@return FitOptions
function quadratic.labelled(rate, rng)
  return check.merge(STEPS,
    { steps = 10000, rate = rate, clip = 1, seed = rng:integers({}, 1, 1 << 40):item() // 1 | 0 })
end

return quadratic
