-- Gives tensors their methods and operators, and returns all the functions on them.
local check = require "frm.base.check"
local core = require "frm.core"
local format = require "frm.tensor.format"
local text = require "frm.base.text"

local op, methods, meta = core.op, core.tensor_methods, core.tensor_metatable

for _, part in ipairs { "inspect", "math", "reshaping", "reduce", "linalg" } do
  for name, method in pairs(require("frm.tensor." .. part)) do methods[name] = core.entry(method) end
end

meta.__add, meta.__sub, meta.__mul, meta.__div, meta.__pow = op.add, op.sub, op.mul, op.div, op.pow
meta.__unm, meta.__tostring = op.neg, format

---@param a Array
---@param b Array
---@return Tensor
function meta.__idiv(a, b)
  return op.div(a, b):floor()
end

---@param a Array
---@param b Array
---@return Tensor
function meta.__mod(a, b)
  return op.sub(a, op.div(a, b):floor() * b)
end

---@param a any
---@param b any
---@return string
function meta.__concat(a, b)
  return tostring(a) .. tostring(b)
end

---Lua turns the result of a comparison into one boolean, so only single known numbers compare.
---@param a any
---@param b any
---@param symbol string
---@param name string
---@return number, number
local function comparable(a, b, symbol, name)
  local traced = core.is_traced(a) or core.is_traced(b)
  if traced or core.size(a) ~= 1 or core.size(b) ~= 1 then
    check.fail("%s cannot be compared with %s: use frm.where(frm.%s(a, b), yes, no)",
      traced and "a traced tensor" or "a tensor of several elements", symbol, name)
  end
  return core.item(a), core.item(b)
end

---@param a any
---@param b any
---@return boolean
function meta.__lt(a, b)
  a, b = comparable(a, b, "<", "lt")
  return a < b
end

---@param a any
---@param b any
---@return boolean
function meta.__le(a, b)
  a, b = comparable(a, b, "<=", "le")
  return a <= b
end

---@param a any
---@param b any
---@return boolean
function meta.__eq(a, b)
  if not (core.is_tensor(a) and core.is_tensor(b)) then return false end
  if core.is_traced(a) or core.is_traced(b) then comparable(a, b, "==", "eq") end
  return text.shape(a:shape()) == text.shape(b:shape()) and a:ne(b):sum():item() == 0
end

function meta.__newindex()
  check.fail "tensors cannot be changed in place: build a new one, with frm.where or frm.concat"
end

---x[i] is row i. Just past the end it is nil, so that ipairs stops.
---@param x Tensor
---@param key any
---@return Tensor?
function meta.lookup(x, key)
  if type(key) ~= "number" then check.fail("%s", check.unknown("tensor method", key, check.sorted_keys(methods))) end
  local shape, index = x:shape(), math.tointeger(key) or 0
  if #shape > 0 and index == shape[1] + 1 then return nil end
  if #shape == 0 or index == 0 or index > shape[1] or index < -shape[1] then
    check.fail("shape %s has no row %s (indices start at 1)", text.shape(shape), tostring(key))
  end
  return x:slice(1, index, index):squeeze(1)
end

return check.merge(methods, require "frm.tensor.create")
