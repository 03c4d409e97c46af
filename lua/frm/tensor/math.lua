-- Element-wise functions. Those of two or more tensors broadcast as NumPy's do.
local core = require "frm.core"

local op = core.op

local SQRT_HALF = math.sqrt(0.5)
local LEAKY_SLOPE = 0.01

---@class frm.math
local M = {}

---The size of each element.
---
---    frm.abs { -2, 3 }
---@type Unary
M.abs = op.abs

----1, 0 or 1.
---
---    frm.sign { -2, 0, 3 }
---@type Unary
M.sign = op.sign

---Rounds down.
---
---    frm.floor { -0.5, 2.7 }
---@type Unary
M.floor = op.floor

---The square root.
---
---    frm.sqrt { 4, 2 }
---@type Unary
M.sqrt = op.sqrt

---The exponential.
---
---    frm.exp { 0, 1 }
---@type Unary
M.exp = op.exp

---exp(x) - 1, accurate near 0.
---
---    frm.expm1 { 1e-12 }
---@type Unary
M.expm1 = op.expm1

---The natural logarithm.
---
---    frm.log { 1, 10 }
---@type Unary
M.log = op.log

---log(1 + x), accurate near 0.
---
---    frm.log1p { 1e-12 }
---@type Unary
M.log1p = op.log1p

---The sine, of radians.
---
---    frm.sin { 0, math.pi / 2 }
---@type Unary
M.sin = op.sin

---The cosine, of radians.
---
---    frm.cos { 0, math.pi }
---@type Unary
M.cos = op.cos

---The arc tangent.
---
---    frm.atan { 0, 1 }
---@type Unary
M.atan = op.atan

---The hyperbolic tangent.
---
---    frm.tanh { -1, 0, 1 }
---@type Unary
M.tanh = op.tanh

---1 / (1 + exp(-x)).
---
---    frm.sigmoid { -2, 0, 2 }
---@type Unary
M.sigmoid = op.sigmoid

---The error function.
---
---    frm.erf { 0, 1 }
---@type Unary
M.erf = op.erf

---The logarithm of the standard normal distribution function, finite far into the tail.
---
---    frm.log_normal_cdf { -100, 0, 3 }
---@param x Array
---@return Tensor
function M.log_normal_cdf(x)
  local negative = op.lt(x, 0)
  local distance = op.where(negative, op.neg(x), x) * SQRT_HALF
  -- The tail beyond |x| is factor * exp(exponent), kept apart because the product underflows.
  local factor = op.erfcx(distance) * 0.5
  local exponent = -(distance * distance)
  local log_tail = op.log(factor) + exponent
  local log_rest = op.log1p(-factor * op.exp(exponent))
  return op.where(negative, log_tail, log_rest)
end

---The same value, which derivatives treat as a constant.
---
---    frm.grad(function(x) return x * frm.stop_gradient(x) end)(3)
---@type Unary
M.stop_gradient = op.stop_gradient

---a ^ b.
---
---    frm.pow({ 2, 3 }, 2)
---@type Binary
M.pow = op.pow

---The greater of each pair.
---
---    frm.maximum({ -1, 2 }, 0)
---@type Binary
M.maximum = op.maximum

---The lesser of each pair.
---
---    frm.minimum({ -1, 2 }, 0)
---@type Binary
M.minimum = op.minimum

---1 where a < b, and 0 elsewhere.
---
---    frm.lt({ 1, 2, 3 }, 2)
---@type Binary
M.lt = op.lt

---1 where a <= b, and 0 elsewhere.
---
---    frm.le({ 1, 2, 3 }, 2)
---@type Binary
M.le = op.le

---1 where a equals b, and 0 elsewhere.
---
---    frm.eq({ 1, 2, 3 }, 2)
---@type Binary
M.eq = op.eq

---`yes` where the condition is not 0, and `no` elsewhere: the `if` of a traced function.
---
---    frm.where(frm.lt({ 1, 5 }, 3), 10, 20)
---@type fun(condition: Array, yes: Array, no: Array): Tensor
M.where = op.where

---1 where a > b, and 0 elsewhere.
---
---    frm.gt({ 1, 2, 3 }, 2)
---@param a Array
---@param b Array
---@return Tensor
function M.gt(a, b)
  return op.lt(b, a)
end

---1 where a >= b, and 0 elsewhere.
---
---    frm.ge({ 1, 2, 3 }, 2)
---@param a Array
---@param b Array
---@return Tensor
function M.ge(a, b)
  return op.le(b, a)
end

---1 where a differs from b, and 0 elsewhere.
---
---    frm.ne({ 1, 2, 3 }, 2)
---@param a Array
---@param b Array
---@return Tensor
function M.ne(a, b)
  return op.sub(1, op.eq(a, b))
end

---0 for NaN and the infinities, and 1 elsewhere.
---
---    frm.isfinite { 1, 1 / 0 }
---@param x Array
---@return Tensor
function M.isfinite(x)
  return op.lt(op.abs(x), math.huge)
end

---Rounds up.
---
---    frm.ceil { -0.5, 2.1 }
---@param x Array
---@return Tensor
function M.ceil(x)
  return -op.floor(op.neg(x))
end

---Rounds to the nearest whole number, and halves upwards.
---
---    frm.round { 0.4, 2.5 }
---@param x Array
---@return Tensor
function M.round(x)
  return op.floor(op.add(x, 0.5))
end

---x * x.
---
---    frm.square { 2, -3 }
---@param x Array
---@return Tensor
function M.square(x)
  return op.mul(x, x)
end

---The tangent, of radians.
---
---    frm.tan { 0, math.pi / 4 }
---@param x Array
---@return Tensor
function M.tan(x)
  return op.sin(x) / op.cos(x)
end

---Keeps each element between two bounds.
---
---    frm.clip({ -5, 0.5, 5 }, 0, 1)
---@param x Array
---@param low Array
---@param high Array
---@return Tensor
function M.clip(x, low, high)
  return op.minimum(op.maximum(x, low), high)
end

---max(x, 0), with slope 0 at 0.
---
---    frm.relu { -1, 2 }
---@param x Array
---@return Tensor
function M.relu(x)
  return op.where(op.le(x, 0), 0, x)
end

---x above 0, and slope * x elsewhere.
---
---    frm.leaky_relu({ -1, 2 }, 0.1)
---@param x Array
---@param slope? number 0.01 by default
---@return Tensor
function M.leaky_relu(x, slope)
  return op.where(op.le(x, 0), op.mul(x, slope or LEAKY_SLOPE), x)
end

---x above 0, and exp(x) - 1 elsewhere.
---
---    frm.elu { -1, 2 }
---@param x Array
---@return Tensor
function M.elu(x)
  local positive = op.lt(0, x)
  return op.where(positive, x, op.expm1(op.where(positive, 0, x)))
end

---x times the standard normal distribution function.
---
---    frm.gelu { -1, 0, 2 }
---@param x Array
---@return Tensor
function M.gelu(x)
  return (op.erf(op.mul(x, SQRT_HALF)) + 1) * 0.5 * x
end

---x times its sigmoid.
---
---    frm.silu { -1, 0, 2 }
---@param x Array
---@return Tensor
function M.silu(x)
  return op.sigmoid(x) * x
end

---log(1 + exp(x)), without overflow.
---
---    frm.softplus { -800, 0, 800 }
---@param x Array
---@return Tensor
function M.softplus(x)
  local positive = op.lt(0, x)
  local ramp = op.where(positive, x, 0)
  local minus_size = op.where(positive, op.neg(x), x) -- abs would have slope 0 at 0
  return ramp + op.log1p(op.exp(minus_size))
end

---The same elements in another type.
---
---    frm.ones({ 2 }):astype "f32"
---@param x Array
---@param dtype Dtype
---@return Tensor
function M.astype(x, dtype)
  return core.tensor(x, dtype)
end

return M
