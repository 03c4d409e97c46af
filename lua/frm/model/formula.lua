-- Models from arithmetic such as "a * exp(b * x)". A formula is parsed here and never run as Lua,
-- so one from a stranger's file can do nothing but compute.
local check = require "frm.base.check"
local core = require "frm.core"
local elementwise = require "frm.tensor.math"
local model = require "frm.model"
local text = require "frm.base.text"

local formula = {}

local FUNCTIONS = {
  abs = 1, atan = 1, cos = 1, erf = 1, exp = 1, expm1 = 1, log = 1, log1p = 1, relu = 1, sigmoid = 1, sin = 1,
  softplus = 1, sqrt = 1, tan = 1, tanh = 1, max = 2, min = 2, pow = 2,
}
local ALIASES = { max = "maximum", min = "minimum" }
local BINARY = { ["+"] = { 1, "add" }, ["-"] = { 1, "sub" }, ["*"] = { 2, "mul" }, ["/"] = { 2, "div" } }
local POWER, LONGEST = 3, 2000

---@alias Expression number|{ name: string }|{ apply: function, [integer]: Expression }

---@class Parser
---@field source string
---@field at integer
---@field names string[] in order of appearance
local Parser = {}
Parser.__index = Parser

---@param problem string
function Parser:fail(problem)
  check.fail("formula '%s': %s at character %d", core.printable(self.source), problem, self.at)
end

---@param pattern string
---@return string? token
function Parser:take(pattern)
  self.at = self.source:find("%S", self.at) or #self.source + 1
  local token = self.source:match("^" .. pattern, self.at)
  self.at = self.at + #(token or "")
  return token
end

---@param name string
---@return Expression
function Parser:call(name)
  if not FUNCTIONS[name] then self:fail(check.unknown("function", name, check.sorted_keys(FUNCTIONS))) end
  local node = { apply = elementwise[ALIASES[name] or name] }
  repeat node[#node + 1] = self:expression(1) until not self:take ","
  if not self:take "%)" then self:fail "expected )" end
  if #node ~= FUNCTIONS[name] then self:fail(("%s takes %s"):format(name, text.count(FUNCTIONS[name], "argument"))) end
  return node
end

---@return Expression
function Parser:atom()
  if self:take "%(" then
    local inner = self:expression(1)
    if not self:take "%)" then self:fail "expected )" end
    return inner
  end
  local number = self:take "%d*%.?%d+%.?[eE][+-]?%d+" or self:take "%d*%.%d+" or self:take "%d+%.?"
  if number then return (tonumber(number) or self:fail "a malformed number") + 0.0 end
  local quoted = self:take "%[[^%]]+%]"
  local name = quoted and quoted:sub(2, -2) or self:take "[%a_\128-\255][%w_.\128-\255]*"
  if not name then self:fail "expected a number, a name or (" end
  ---@cast name string
  if not quoted and self:take "%(" then return self:call(name) end
  if not quoted and name == "pi" then return math.pi end
  if not check.index_of(self.names, name) then table.insert(self.names, name) end
  return { name = name }
end

---@param loosest integer the lowest precedence that it may take in
---@return Expression
function Parser:expression(loosest)
  local sign = self:take "[+-]"
  local left = sign and self:expression(POWER) or self:atom()
  if sign == "-" then left = { apply = core.op.neg, left } end
  if not sign and (self:take "%^" or self:take "%*%*") then
    left = { apply = core.op.pow, left, self:expression(POWER) }
  end
  while true do
    local rule = BINARY[self.source:match("^%s*(.)", self.at)]
    if not rule or rule[1] < loosest then return left end
    self:take "."
    left = { apply = core.op[rule[2]], left, self:expression(rule[1] + 1) }
  end
end

---@param source string
---@return Expression
---@return string[] names of its inputs and parameters
function formula.parse(source)
  if #source > LONGEST then check.fail("a formula may be up to %d characters long", LONGEST) end
  local parser = setmetatable({ source = source, at = 1, names = {} }, Parser)
  local expression = parser:expression(1)
  if parser:take "$" == nil then parser:fail "expected an operator" end
  return expression, parser.names
end

---@param node Expression
---@param values table<string, Tensor>
---@param dtype Dtype
---@return Tensor
local function evaluate(node, values, dtype)
  if type(node) == "number" then return core.tensor(node, dtype) end
  if node.name then return values[node.name] end
  return node.apply(evaluate(node[1], values, dtype), node[2] and evaluate(node[2], values, dtype))
end

---@param source string such as "a=1,b=0.1"
---@return table<string, number>? start nil for empty text
function formula.parse_start(source)
  local start = {}
  for entry in source:gmatch "[^,]+" do
    local name, value = entry:match "^%s*(.-)%s*=%s*(.-)%s*$"
    if not (name and tonumber(value)) then
      check.misuse("start takes NAME=NUMBER with commas between, not '%s'", core.printable(entry))
    end
    start[name] = tonumber(value)
  end
  return next(start) and start or nil
end

---A model from arithmetic on its inputs, by default just x. Every other name is a parameter, which
---starts at 1 unless `start` is given. Write a name with spaces in brackets: [floor area].
---
---    frm.formula("a * exp(b * x)", { start = { a = 2, b = 0.1 } }) { 0, 10 }
---@param source string
---@param options? { inputs?: string[], start?: table<string, number> }
---@return Model
function formula.formula(source, options)
  check.value("frm.formula", "the formula", source, "string!")
  options = check.options("frm.formula", options, { inputs = "table", start = "table" })
  local expression, names = formula.parse(source)
  local inputs, start, params = options.inputs or { "x" }, options.start, {}
  for i = 1, #inputs do check.value("frm.formula", "the name of an input", inputs[i], "string!") end
  for _, name in ipairs(names) do
    if not check.index_of(inputs, name) then
      params[name] = not start and 1 or start[name]
      if params[name] == nil then
        check.fail("formula: '%s' is missing from start, and is not an input (%s)", core.printable(name),
          text.list(inputs))
      end
      check.value("frm.formula", "the start of " .. core.printable(name), params[name], "number")
    end
  end
  for name in pairs(start or {}) do
    if not params[name] then check.fail("start: %s", check.unknown("parameter", name, check.sorted_keys(params))) end
  end
  return model.public.model {
    params = params,
    forward = function(p, x)
      if text.shape(x:shape()) ~= text.shape { #x, #inputs } then
        check.fail("the formula takes %s, not shape %s", text.list(inputs), text.shape(x:shape()))
      end
      local values = check.merge(p)
      for i, name in ipairs(inputs) do values[name] = x:column(i) end
      return evaluate(expression, values, x:dtype()):broadcast { #x, 1 }
    end,
  }
end

---@param path string a Lua file, which is run
---@return Model model that it returns
function formula.from_script(path)
  local chunk, problem = loadfile(path, "t", setmetatable({ frm = require "frm" }, { __index = _G }))
  if not chunk then error(problem, 0) end
  return model.check(path .. " must return a model", (chunk()))
end

return formula
