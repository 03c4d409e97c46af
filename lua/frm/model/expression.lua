-- Arithmetic such as "a * exp(b * x)". It is parsed here and never run as Lua, so a formula from a stranger's file can
-- do nothing but compute.
local check = require "frm.base.check"
local core = require "frm.core"
local functions = require "frm.model.functions"
local text = require "frm.base.text"

local expression = {}

local LONGEST = 2000 -- characters, which also bounds the depth of recursion

local SUM = 1 -- precedences
local PRODUCT = 2
local POWER = 3

local OPERATORS = {
  ["+"] = { precedence = SUM, apply = core.op.add },
  ["-"] = { precedence = SUM, apply = core.op.sub },
  ["*"] = { precedence = PRODUCT, apply = core.op.mul },
  ["/"] = { precedence = PRODUCT, apply = core.op.div },
}

local NUMBER_WITH_EXPONENT = "%d*%.?%d+%.?[eE][+-]?%d+"
local PLAIN_NAME = "[%a_\128-\255][%w_.\128-\255]*"
local BRACKETED_NAME = "%[[^%]]+%]"

---@alias Expression number|Mention|{ apply: function, [integer]: Expression }

---@class Mention a name, at one place in a formula
---@field name string
---@field bracketed boolean
---@field raised? boolean it is the base of a power
---@field constant? number what it stands for, if it is neither an input nor a parameter

---@class Parser
---@field source string
---@field at integer
---@field mentions Mention[]
local Parser = {}
Parser.__index = Parser

---@param problem string
function Parser:fail(problem)
  check.fail("formula '%s': %s at character %d", core.printable(self.source), problem, self.at)
end

---@param pattern string
---@return string? token which it has now passed
function Parser:take(pattern)
  self.at = self.source:find("%S", self.at) or #self.source + 1
  local token = self.source:match("^" .. pattern, self.at)
  if token then self.at = self.at + #token end
  return token
end

---@param base Expression
local function mark_raised(base)
  if type(base) == "table" and base.name then base.raised = true end
end

---@param name string whose opening parenthesis has been passed
---@param place integer where the name begins
---@return Expression
function Parser:call(name, place)
  local called = functions[name]
  if not called then
    check.fail("formula '%s', at character %d: %s", core.printable(self.source), place,
      check.unknown("function", name, check.sorted_keys(functions)))
  end
  local node = { apply = called.apply }
  repeat table.insert(node, self:expression(SUM)) until not self:take ","
  if not self:take "%)" then self:fail "expected )" end
  if #node ~= called.arity then self:fail(("%s takes %s"):format(name, text.count(called.arity, "argument"))) end
  if name == "pow" then mark_raised(node[1]) end
  return node
end

---@param name string
---@param bracketed boolean
---@return Mention
function Parser:mention(name, bracketed)
  local mention = { name = name, bracketed = bracketed }
  table.insert(self.mentions, mention)
  return mention
end

---@return Expression
function Parser:atom()
  if self:take "%(" then
    local inner = self:expression(SUM)
    if not self:take "%)" then self:fail "expected )" end
    return inner
  end
  local digits = self:take(NUMBER_WITH_EXPONENT) or self:take "%d*%.%d+" or self:take "%d+%.?"
  if digits then
    local number = tonumber(digits)
    if not number then self:fail "a malformed number" end
    return number + 0.0
  end
  local bracketed = self:take(BRACKETED_NAME)
  if bracketed then return self:mention(bracketed:sub(2, -2), true) end
  local name = self:take(PLAIN_NAME)
  if not name then self:fail "expected a number, a name or (" end
  ---@cast name string
  local place = self.at - #name
  if self:take "%(" then return self:call(name, place) end
  return self:mention(name, false)
end

---A sign binds less tightly than a power, and powers group from the right.
---@return Expression
function Parser:factor()
  if self:take "%+" then return self:expression(POWER) end
  if self:take "%-" then return { apply = core.op.neg, self:expression(POWER) } end
  local base = self:atom()
  if not (self:take "%^" or self:take "%*%*") then return base end
  mark_raised(base)
  return { apply = core.op.pow, base, self:expression(POWER) }
end

---@param loosest integer the lowest precedence that it may take in
---@return Expression
function Parser:expression(loosest)
  local left = self:factor()
  while true do
    local operator = OPERATORS[self.source:match("^%s*(.)", self.at)]
    if not operator or operator.precedence < loosest then return left end
    self:take "."
    left = { apply = operator.apply, left, self:expression(operator.precedence + 1) }
  end
end

---@param source string
---@return Expression
---@return Mention[] mentions in order of appearance; they are nodes of the expression
function expression.parse(source)
  if #source > LONGEST then check.fail("a formula may be up to %d characters long", LONGEST) end
  local parser = setmetatable({ source = source, at = 1, mentions = {} }, Parser)
  local root = parser:expression(SUM)
  if not parser:take "$" then parser:fail "expected an operator" end
  return root, parser.mentions
end

---@param node Expression
---@param values table<string, Tensor>
---@param dtype Dtype
---@return Tensor
function expression.evaluate(node, values, dtype)
  if type(node) == "number" then return core.tensor(node, dtype) end
  if node.constant then return core.tensor(node.constant, dtype) end
  if node.name then return values[node.name] end
  local first = expression.evaluate(node[1], values, dtype)
  if not node[2] then return node.apply(first) end
  return node.apply(first, expression.evaluate(node[2], values, dtype))
end

return expression
