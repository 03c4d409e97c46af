-- The way back from the left side of the ~, such as log(price), to the column's own units.
local arithmetic = require "frm.data.terms.arithmetic"
local syntax = require "frm.data.terms.syntax"

local response = {}

---@class Undoing of one operation. It rises or falls throughout, so it takes an interval's ends to ends.
---@field undo fun(value: Tensor): Tensor a value that the operation cannot give is taken as the nearest that it can
---@field is_linear? boolean
---@field is_unbounded? boolean a finite value can lead to an infinite one
---@field needs_sign? boolean it holds only if the operand is never negative

---@param value Tensor
---@return Tensor
local function not_negative(value)
  return value:maximum(0):abs() -- never -0, whose reciprocal is negative
end

---@param exponent number
---@return Undoing
local function root(exponent)
  return {
    undo = function(value) return not_negative(value) ^ (1 / exponent) end, needs_sign = true,
    is_unbounded = exponent < 0,
  }
end

---@param base number
---@return Undoing
local function logarithm(base)
  return { undo = function(value) return not_negative(value):log() / math.log(base) end, is_unbounded = true }
end

---@param slope number
---@param shift number
---@return Undoing of slope * operand + shift
local function linear(slope, shift)
  return { undo = function(value) return (value - shift) / slope end, is_linear = true }
end

---@param call TermNode
---@param rows TermRows
---@return Undoing?
local function undo_call(call, rows)
  if arithmetic.BASES[call.name] then
    return { undo = function(value) return (value * math.log(arithmetic.base(call))):exp() end }
  end
  if call.name == "log1p" then return { undo = function(value) return value:expm1() end } end
  if call.name == "sqrt" then return root(0.5) end
  if call.name == "exp" then return logarithm(math.exp(1)) end
  if call.name ~= "scale" then return nil end
  local mean, deviation = table.unpack(arithmetic.constants(call, rows, 2, error))
  return linear(1 / deviation, -mean / deviation)
end

---@param operator string
---@param constant number its other operand
---@param is_first boolean the column is on its left
---@return Undoing?
local function undo_operator(operator, constant, is_first)
  if operator == "+" then return linear(1, constant) end
  if operator == "-" then return is_first and linear(1, -constant) or linear(-1, constant) end
  if constant == 0 then return nil end
  if operator == "*" then return linear(constant, 0) end
  if operator == "/" and is_first then return linear(1 / constant, 0) end
  if operator == "/" then
    local function undo(value) return 1 / not_negative(value / constant) end
    return { undo = undo, needs_sign = true, is_unbounded = true }
  end
  if operator == "^" and is_first then return root(constant) end
  if operator == "^" and constant > 0 and constant ~= 1 then return logarithm(constant) end
end

---@param node TermNode a call or an operator, with one mention of a column
---@param rows TermRows
---@return Undoing? undoing
---@return TermNode operand that holds the mention
local function undo_one(node, rows)
  if node.kind == "call" then return undo_call(node, rows), node[1] end
  if not node[2] then return linear(node.name == "-" and -1 or 1, 0), node[1] end
  local is_first = #syntax.mentions(node[1]) > 0
  local other = node[is_first and 2 or 1]
  if other.kind == "text" then return nil, node[1] end
  return undo_operator(node.name, arithmetic.evaluate(other, rows):item(), is_first), node[is_first and 1 or 2]
end

---@param left TermNode
---@param rows TermRows with the constants; if they are the fitted rows, their signs are checked too
---@return Undoing[]? steps from the outside in; nil if a value does not tell what the column held
function response.way_back(left, rows)
  if #syntax.mentions(left) ~= 1 then return nil end
  local steps, node = {}, arithmetic.bare(left)
  while node.kind ~= "name" do
    local step, operand = undo_one(node, rows)
    if not step then return nil end
    if step.needs_sign and rows.learns and arithmetic.evaluate(operand, rows):min():item() < 0 then return nil end
    table.insert(steps, step)
    node = arithmetic.bare(operand)
  end
  return steps
end

---@param steps Undoing[]
---@param value Tensor
---@return Tensor
function response.undo(steps, value)
  for _, step in ipairs(steps) do value = step.undo(value) end
  return value
end

return response
