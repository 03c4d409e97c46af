-- What Lua's operators and indexing do with tensors.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local format = require "frm.tensor.format"
local text = require "frm.base.text"

local op = core.op

local operators = {
  __add = op.add,
  __sub = op.sub,
  __mul = op.mul,
  __div = op.div,
  __pow = op.pow,
  __unm = op.neg,
  __tostring = format,
}

---@param a Array
---@param b Array
---@return Tensor
function operators.__idiv(a, b)
  return op.div(a, b):floor()
end

---@param a Array
---@param b Array
---@return Tensor
function operators.__mod(a, b)
  return op.sub(a, op.div(a, b):floor() * b)
end

---@param a any
---@param b any
---@return string
function operators.__concat(a, b)
  return tostring(a) .. tostring(b)
end

---Lua turns the result of a comparison into one boolean, so only single known numbers compare.
---@param a any
---@param b any
---@param symbol string the operator
---@param name string the function that compares element by element
local function check_comparable(a, b, symbol, name)
  local refusal = "%s cannot be compared with %s: use frm.where(frm.%s(a, b), yes, no)"
  if core.is_traced(a) or core.is_traced(b) then check.fail(refusal, "a traced tensor", symbol, name) end
  if core.size(a) ~= 1 or core.size(b) ~= 1 then check.fail(refusal, "a tensor of several elements", symbol, name) end
end

---@param a any
---@param b any
---@return boolean
function operators.__lt(a, b)
  check_comparable(a, b, "<", "lt")
  return core.item(a) < core.item(b)
end

---@param a any
---@param b any
---@return boolean
function operators.__le(a, b)
  check_comparable(a, b, "<=", "le")
  return core.item(a) <= core.item(b)
end

---@param a any
---@param b any
---@return boolean
function operators.__eq(a, b)
  if not (core.is_tensor(a) and core.is_tensor(b)) then return false end
  if core.is_traced(a) or core.is_traced(b) then check_comparable(a, b, "==", "eq") end
  if text.shape(a:shape()) ~= text.shape(b:shape()) then return false end
  local differences = a:ne(b):sum():item()
  return differences == 0
end

function operators.__newindex()
  check.fail "tensors cannot be changed in place: build a new one, with frm.where or frm.concat"
end

---x[i] is row i. Just past the end it is nil, so that ipairs stops.
---@param x Tensor
---@param key any
---@return Tensor?
function operators.lookup(x, key)
  if type(key) ~= "number" then
    check.fail("%s", check.unknown("tensor method", key, check.sorted_keys(core.tensor_methods)))
  end
  local shape = x:shape()
  local rows = shape[1]
  if rows and key == rows + 1 then return nil end
  local row = axes.position(key, rows or 0)
  if not row then check.fail("shape %s has no row %s (indices start at 1)", text.shape(shape), tostring(key)) end
  return x:slice(1, row --[[@as integer]], row):squeeze(1)
end

return operators
