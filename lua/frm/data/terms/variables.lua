-- The variables that terms multiply: a column, categories with a baseline, a comparison, a polynomial, or arithmetic.
local arithmetic = require "frm.data.terms.arithmetic"
local check = require "frm.base.check"
local core = require "frm.core"
local names = require "frm.data.table.names"
local polynomial = require "frm.data.terms.polynomial"
local syntax = require "frm.data.terms.syntax"
local text = require "frm.base.text"

local variables = {}

local CATEGORIES = { factor = {}, ["as.factor"] = {}, C = { "contrast" }, relevel = { "ref" } } -- and their settings

---@class TermVariable
---@field key string its label, which tells it from the others
---@field node TermNode
---@field column? string if it is just a column
---@field declared? boolean as categories, whatever the column holds
---@field baseline? TermNode
---@field degree? integer of a polynomial
---@field raw? boolean
---@field comparison? TermNode
---@field levels? string[] once the table is known

---@param call TermNode
---@return TermNode? baseline
local function baseline_of(call)
  local settings = syntax.settings(call, CATEGORIES[call.name])
  local contrast, baseline = settings.contrast, settings.ref
  if contrast then
    if contrast.name ~= "Treatment" or #contrast > 1 then
      syntax.fail(contrast, 'categories are always compared with a baseline; choose it as in C(zone, Treatment("RM"))')
    end
    baseline = contrast[1]
  end
  local is_wrong = baseline and baseline.value == nil or not baseline and call.name == "relevel"
  if is_wrong then syntax.fail(baseline or call, 'give the baseline in quotes, as in relevel(zone, ref = "RM")') end
  return baseline
end

---@param node TermNode
---@return TermVariable
function variables.describe(node)
  if node.kind == "name" then return { key = node.name, node = node, column = node.name } end
  if node.kind == "call" and CATEGORIES[node.name] then
    local inner = variables.describe(node[1])
    if not inner.column then syntax.fail(node[1], "%s() takes a column as it is, without arithmetic", node.name) end
    return check.merge(inner, { declared = true, baseline = baseline_of(node) })
  end
  local variable = { key = syntax.spell(node), node = node, comparison = arithmetic.comparison_in(node) }
  if node.kind == "call" and node.name == "poly" then variable.degree, variable.raw = polynomial.settings(node) end
  arithmetic.check(variable.degree and node[1] or node)
  if #syntax.mentions(node) == 0 then syntax.fail(node, "this term uses no column") end
  return variable
end

---What one mention says of a column's categories holds for all of them.
---@param earlier? TermVariable
---@param later TermVariable with the same key
---@return TermVariable
function variables.combine(earlier, later)
  if not earlier then return later end
  if earlier.column ~= later.column then
    syntax.fail(later.node, "a column and a term are both called %s; rename the column", later.key)
  end
  if earlier.baseline and later.baseline and earlier.baseline.value ~= later.baseline.value then
    syntax.fail(later.baseline, "%s already has another baseline", names.quote(later.key))
  end
  return check.merge(later, earlier)
end

---@param variable TermVariable
---@param feature Feature of its column
---@return string[]? levels with the baseline first
function variables.levels(variable, feature)
  if not feature.levels then return nil end
  if #feature.levels < 2 then
    syntax.fail(variable.node, "column %s holds only %s, so it can explain nothing", names.quote(feature.name),
      names.quote(feature.levels[1]))
  end
  local levels = check.merge(feature.levels)
  if not variable.baseline then return levels end
  local wanted = variable.baseline.value
  if type(wanted) == "number" then wanted = text.exact(wanted) end
  local position = check.index_of(levels, wanted)
  if not position then
    local problem = check.unknown("category", wanted, levels)
    syntax.fail(variable.baseline, "column %s: %s", names.quote(feature.name), problem)
  end
  table.insert(levels, 1, table.remove(levels, position))
  return levels
end

---@param variable TermVariable
---@param is_whole? boolean categories keep their baseline
---@return string[] labels of its columns
function variables.labels(variable, is_whole)
  local labels = {}
  if variable.levels then
    for i = is_whole and 1 or 2, #variable.levels do table.insert(labels, variable.key .. "=" .. variable.levels[i]) end
    return labels
  end
  for power = 1, variable.degree or 0 do labels[power] = ("%s[%d]"):format(variable.key, power) end
  return variable.degree and labels or { variable.key }
end

---@param variable TermVariable
---@param rows TermRows
---@return Tensor values [rows, columns]; for categories one column, with the number of each row's level from 0
function variables.values(variable, rows)
  if variable.column then return rows.columns[variable.column] end
  if not variable.degree then return arithmetic.evaluate(variable.node, rows) end
  local x = arithmetic.evaluate(variable.node[1], rows)
  local columns = variable.raw and polynomial.powers(x, variable.degree)
    or polynomial.orthogonal(variable.node, x, variable.degree, rows)
  if core.find_nonfinite(columns) then rows.on_undefined(variable.node, columns:abs():sum(2, true), x) end
  return columns
end

return variables
