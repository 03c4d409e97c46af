-- Arithmetic on a table's columns, as inside I() and log().
local check = require "frm.base.check"
local core = require "frm.core"
local maths = require "frm.tensor.math"
local names = require "frm.data.table.names"
local syntax = require "frm.data.terms.syntax"

local arithmetic = {}

---@class TermRows what the terms are computed from
---@field columns table<string, Tensor> by name, each [rows, 1]; categories are numbered from 0
---@field levels table<string, string[]> of the columns that hold categories
---@field constants table<string, number[]> what scale() and poly() took from the fitted rows, by their text
---@field learns? boolean these are the fitted rows
---@field on_undefined? fun(node: TermNode, result: Tensor, operand: Tensor) called if a result is not finite

---The bases of the logarithms.
arithmetic.BASES = { log = math.exp(1), log2 = 2, log10 = 10 }

local FUNCTIONS = {
  I = function(x) return x end, log1p = maths.log1p, sqrt = maths.sqrt, exp = maths.exp, abs = maths.abs,
  sin = maths.sin, cos = maths.cos,
}
local OPERATORS = {
  ["+"] = core.op.add, ["-"] = core.op.sub, ["*"] = core.op.mul, ["/"] = core.op.div, ["^"] = core.op.pow,
}
local COMPARISONS = {
  ["<"] = maths.lt, ["<="] = maths.le, [">"] = maths.gt, [">="] = maths.ge, ["=="] = maths.eq, ["!="] = maths.ne,
}
local WHOLE_TERMS = { "poly", "factor", "as.factor", "relevel", "C" }
local KNOWN = check.sorted_keys(check.merge(FUNCTIONS, arithmetic.BASES,
  { scale = true, poly = true, factor = true, relevel = true, C = true }))

---@param node TermNode
---@return TermNode node without any brackets or I() around it
function arithmetic.bare(node)
  local is_wrapper = node.kind == "brackets" or node.kind == "call" and node.name == "I"
  return is_wrapper and arithmetic.bare(node[1]) or node
end

---@param node TermNode
---@return TermNode? comparison if that is all it is
function arithmetic.comparison_in(node)
  node = arithmetic.bare(node)
  return node.kind == "operator" and COMPARISONS[node.name] and node or nil
end

---@param call TermNode a logarithm
---@return number base
function arithmetic.base(call)
  local base = syntax.settings(call, call.name == "log" and { "base" } or {}).base
  if base and (base.kind ~= "number" or base.value <= 1) then syntax.fail(base, "the base must be a number above 1") end
  return base and base.value or arithmetic.BASES[call.name]
end

---@param call TermNode
local function check_call(call)
  if arithmetic.BASES[call.name] then
    arithmetic.base(call)
  elseif FUNCTIONS[call.name] or call.name == "scale" then
    syntax.settings(call, {})
  elseif check.index_of(WHOLE_TERMS, call.name) then
    syntax.fail(call, "%s() goes on the right of the ~, and not inside a function", call.name)
  elseif call.name == "offset" then
    syntax.fail(call, "there is no offset(); subtract it on the left instead, as in I(y - z) ~ x")
  else
    syntax.fail(call, "%s", check.unknown("function", call.name, KNOWN))
  end
end

---@param node TermNode
---@return boolean
local function tests_a_label(node)
  return (node.name == "==" or node.name == "!=") and node.kind == "operator" and node[1].kind == "name"
    and node[2].kind == "text"
end

---Fails unless it can be computed from columns of numbers.
---@param node TermNode
function arithmetic.check(node)
  if tests_a_label(node) then return end
  if node.kind == "text" then syntax.fail(node, "a column's name goes in backquotes, as in `lot area`") end
  if node.kind == "dot" then syntax.fail(node, "a dot stands for whole terms, so it cannot be used here") end
  if node.kind == "operator" and not (OPERATORS[node.name] or COMPARISONS[node.name]) then
    syntax.fail(node, "%s joins terms, so it cannot be used in arithmetic", node.name)
  end
  if node.kind == "call" then check_call(node) end
  for i = 1, node.kind == "call" and 1 or #node do arithmetic.check(node[i]) end
end

---@param call TermNode
---@param rows TermRows
---@param count integer
---@param learn fun(): number[]
---@return number[] constants that the call took from the fitted rows
function arithmetic.constants(call, rows, count, learn)
  local key = syntax.spell(call)
  if rows.learns and not rows.constants[key] then
    rows.constants[key] = learn()
    if core.find_nonfinite(rows.constants[key]) then syntax.fail(call, "the numbers are too large for %s", key) end
  end
  if #(rows.constants[key] or {}) ~= count then check.fail("%s needs %d constants", core.printable(key), count) end
  return rows.constants[key]
end

---@param call TermNode
---@param x Tensor
---@param rows TermRows
---@return Tensor
local function standardize(call, x, rows)
  local constants = arithmetic.constants(call, rows, 2, function()
    if x:min():item() == x:max():item() then
      syntax.fail(call, "%s is the same in every row, so it cannot be scaled", syntax.spell(call[1]))
    end
    local mean = x:mean():item()
    return { mean, (x - mean):norm():item() / math.sqrt(#x - 1) }
  end)
  return (x - constants[1]) / constants[2]
end

---@param node TermNode such as zone == "RM"
---@param rows TermRows
---@return Tensor
local function test_label(node, rows)
  local name, label = node[1].name --[[@as string]], node[2].value
  local levels = rows.levels[name]
  if not levels then syntax.fail(node[2], "column %s holds numbers, so leave out the quotes", names.quote(name)) end
  local position = check.index_of(levels, label)
  if not position then
    syntax.fail(node[2], "column %s: %s", names.quote(name), check.unknown("category", label, levels))
  end
  return COMPARISONS[node.name](rows.columns[name], position - 1)
end

---@param node TermNode a call or an operator
---@param x Tensor its first operand
---@param rows TermRows
---@return Tensor
local function apply(node, x, rows)
  if node.kind == "operator" then
    if not node[2] then return node.name == "-" and -x or x end
    return (OPERATORS[node.name] or COMPARISONS[node.name])(x, arithmetic.evaluate(node[2], rows))
  end
  if node.name == "scale" then return standardize(node, x, rows) end
  if arithmetic.BASES[node.name] then return x:log() / math.log(arithmetic.base(node)) end
  return FUNCTIONS[node.name](x)
end

---@param node TermNode that has passed arithmetic.check
---@param rows TermRows
---@return Tensor values [rows, 1], or one number if it uses no column
function arithmetic.evaluate(node, rows)
  if node.kind == "number" then return core.tensor(node.value) end
  if node.kind == "brackets" then return arithmetic.evaluate(node[1], rows) end
  if tests_a_label(node) then return test_label(node, rows) end
  if node.kind == "name" then
    if rows.levels[node.name] then
      syntax.fail(node, "column %s is read as categories, so there can be no arithmetic on it", names.quote(node.name))
    end
    return rows.columns[node.name]
  end
  local operand = arithmetic.evaluate(node[1], rows)
  local result = apply(node, operand, rows)
  if core.find_nonfinite(result) then
    if result:rank() == 0 then syntax.fail(node, "%s is not a finite number", syntax.spell(node)) end
    rows.on_undefined(node, result, operand)
  end
  return result
end

return arithmetic
