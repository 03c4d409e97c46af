-- The functions that a formula may call. Those that tensors lack are built from those that they have, in forms that
-- keep their digits near 0.
local elementwise = require "frm.tensor.math"

---@type table<string, { arity: integer, apply: function }>
local functions = {}

---@param arity integer
---@param apply function
---@param ... string its names
local function define(arity, apply, ...)
  for _, name in ipairs { ... } do functions[name] = { arity = arity, apply = apply } end
end

for _, name in ipairs {
  "abs", "ceil", "cos", "erf", "exp", "expm1", "floor", "log1p", "relu", "round", "sigmoid", "sign", "sin", "softplus",
  "sqrt", "square", "tan", "tanh",
} do
  define(1, elementwise[name], name)
end

---@param x Tensor
---@return Tensor
local function asin(x)
  local cosine = ((1 - x) * (1 + x)):sqrt()
  return 2 * (x / (1 + cosine)):atan()
end

---@param x Tensor
---@return Tensor
local function acos(x)
  return 2 * ((1 - x) / (1 + x)):sqrt():atan()
end

---@param x Tensor
---@return Tensor side -1 or 1; not the sign, which would flatten a slope at 0
local function side_of(x)
  return 1 - 2 * x:lt(0)
end

---@param x Tensor
---@return Tensor
local function cbrt(x)
  local side = side_of(x)
  return side * (side * x) ^ (1 / 3)
end

---@param x Tensor
---@return Tensor
local function asinh(x)
  local side = side_of(x)
  local size = side * x
  return side * (size + size * (size / (1 + (1 + size * size):sqrt()))):log1p()
end

---@param x Tensor
---@return Tensor
local function acosh(x)
  return (x - 1 + (x - 1):sqrt() * (x + 1):sqrt()):log1p()
end

local LARGEST_EXACT_POWER = 22 -- of 10, in f64

---Taking out the nearest power first makes log10(1000) exactly 3, which matters under `floor`.
---@param x Tensor
---@return Tensor
local function log10(x)
  local nearest = (x:log() / math.log(10)):round()
  local whole = nearest:square():le(LARGEST_EXACT_POWER ^ 2):where(nearest, 0)
  return whole + (x / 10 ^ whole):log() / math.log(10)
end

define(1, elementwise.log, "log", "ln")
define(1, function(x) return x:log() / math.log(2) end, "log2")
define(1, log10, "log10")
define(1, function(x) return 2 ^ x end, "exp2")
define(1, cbrt, "cbrt")
define(1, asin, "asin", "arcsin")
define(1, acos, "acos", "arccos")
define(1, elementwise.atan, "atan", "arctan")
define(1, function(x) return (x:expm1() - elementwise.expm1(-x)) / 2 end, "sinh")
define(1, function(x) return (x:exp() + elementwise.exp(-x)) / 2 end, "cosh")
define(1, asinh, "asinh", "arcsinh")
define(1, acosh, "acosh", "arccosh")
define(1, function(x) return (x:log1p() - elementwise.log1p(-x)) / 2 end, "atanh", "arctanh")
define(2, function(x, y) return (x * x + y * y):sqrt() end, "hypot")
define(2, elementwise.maximum, "max")
define(2, elementwise.minimum, "min")
define(2, elementwise.pow, "pow")

return functions
