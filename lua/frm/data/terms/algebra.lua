-- From the right side of the ~ to a list of terms, each a product of variables, by R's rules and in R's order.
local check = require "frm.base.check"
local syntax = require "frm.data.terms.syntax"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local variables = require "frm.data.terms.variables"

local algebra = {}

local MOST_TERMS = 2000
local MOST_PRODUCTS = 200000 -- that may be tried, of which many can turn out the same

---@class Term the numbers of its variables, rising
---@field key string
---@field [integer] integer

---@class TermSet in order of arrival
---@field has table<string, boolean> by key
---@field [integer] Term

---@class Expansion
---@field variables TermVariable[] in order of their first mention
---@field terms Term[] single variables first, then products of two, and so on
---@field intercept boolean

---@class Expander: Expansion
---@field numbers table<string, integer> of the variables, by key
---@field dot string[] the columns that . stands for
---@field products integer tried so far
local Expander = {}
Expander.__index = Expander

---@param numbers integer[] rising
---@return Term
local function new_term(numbers)
  return check.merge(numbers, { key = table.concat(numbers, ":") })
end

---@param terms Term[]
---@return Term product of them all
local function product_of(terms)
  local present = {}
  for _, term in ipairs(terms) do
    for _, number in ipairs(term) do present[number] = true end
  end
  return new_term(check.sorted_keys(present))
end

---@param place TermNode
local function refuse_size(place)
  syntax.fail(place, "this makes more than the limit of %s; cross fewer columns", text.count(MOST_TERMS, "term"))
end

---@param set TermSet
---@param terms Term[]
---@param place TermNode
---@return TermSet set with them added
local function extend(set, terms, place)
  for _, term in ipairs(terms) do
    if not set.has[term.key] then table.insert(set, term) end
    set.has[term.key] = true
  end
  if #set > MOST_TERMS then refuse_size(place) end
  return set
end

---@param left Term[]
---@param right Term[]
---@param place TermNode
---@return TermSet products of each on the left with each on the right
function Expander:cross(left, right, place)
  self.products = self.products + #left * #right
  if self.products > MOST_PRODUCTS then refuse_size(place) end
  local set = { has = {} }
  for _, first in ipairs(left) do
    extend(set, tree.map(right, function(second) return product_of { first, second } end), place)
  end
  return set
end

---@param node TermNode
---@return Term
function Expander:single(node)
  local variable = variables.describe(node)
  local number = self.numbers[variable.key] or #self.variables + 1
  self.numbers[variable.key] = number
  self.variables[number] = variables.combine(self.variables[number], variable)
  return new_term { number }
end

---@param node TermNode
---@return TermSet
function Expander:power(node)
  local order = node[2].kind == "number" and math.tointeger(node[2].value)
  if not order or order < 1 then syntax.fail(node[2], "the terms need a whole number above 0 after ^") end
  local base = self:expand(node[1])
  if node[1].kind ~= "dot" and node[1].kind ~= "brackets" then
    syntax.fail(node, "here ^ would cross a term with itself, which changes nothing; for a power, write I(%s)",
      syntax.spell(node))
  end
  local set = base
  for _ = 2, math.min(order --[[@as integer]], #base) do set = self:cross(base, set, node) end
  return set
end

---@param node TermNode
---@param removes? boolean it stands after a minus
---@return TermSet
function Expander:sum(node, removes)
  if node.kind == "number" then
    if node.value ~= 0 and node.value ~= 1 then syntax.fail(node, "the only numbers that are terms are 0 and 1") end
    self.intercept = (node.value == 1) ~= (removes == true)
    return { has = {} }
  end
  if node.kind == "brackets" then return self:sum(node[1], removes) end
  if node.kind ~= "operator" or (node.name ~= "+" and node.name ~= "-") then return self:expand(node) end
  local left = node[2] and self:sum(node[1], removes) or { has = {} }
  if node.name == "+" then return extend(left, self:sum(node[#node], removes), node) end
  local unwanted, kept = self:sum(node[#node], not removes).has, {}
  for _, term in ipairs(left) do
    if not unwanted[term.key] then table.insert(kept, term) end
  end
  return extend({ has = {} }, kept, node)
end

---@param node TermNode
---@return TermSet
function Expander:combine(node)
  local left, right = self:expand(node[1]), self:expand(node[2])
  if #left == 0 or #right == 0 then syntax.fail(node, "there is no term on one side of this %s", node.name) end
  if node.name == ":" then return self:cross(left, right, node) end
  if node.name == "%in%" then return self:cross(left, { product_of(right) }, node) end
  if node.name == "/" then return extend(left, self:cross({ product_of(left) }, right, node), node) end
  local products = self:cross(left, right, node)
  return extend(extend(left, right, node), products, node)
end

local COMBINERS = { [":"] = true, ["*"] = true, ["/"] = true, ["%in%"] = true }

---@param node TermNode
---@return TermSet
function Expander:expand(node)
  local operator = node.kind == "operator" and node.name
  if node.kind == "number" then
    syntax.fail(node, "a number cannot be part of a term; put arithmetic inside I(), as in I(area / 100)")
  end
  if node.kind == "brackets" or operator == "+" or operator == "-" then return self:sum(node) end
  if operator == "^" then return self:power(node) end
  if COMBINERS[operator] then return self:combine(node) end
  if node.kind ~= "dot" then return extend({ has = {} }, { self:single(node) }, node) end
  return extend({ has = {} }, tree.map(self.dot, function(name)
    return self:single { kind = "name", name = name, source = node.source, at = node.at }
  end), node)
end

---@param right TermNode
---@param dot string[] the columns that . stands for
---@return Expansion
function algebra.expand(right, dot)
  local expander = setmetatable({ variables = {}, numbers = {}, intercept = true, dot = dot, products = 0 }, Expander)
  local set = expander:sum(right)
  local arrival, terms = {}, table.move(set, 1, #set, 1, {})
  for i, term in ipairs(terms) do arrival[term] = i end
  table.sort(terms, function(a, b) return #a < #b or #a == #b and arrival[a] < arrival[b] end)
  if #terms == 0 then syntax.fail(right, "no column is left on the right of the ~ to predict from") end
  return { variables = expander.variables, terms = terms, intercept = expander.intercept }
end

---@param expansion Expansion
---@return TermVariable[] variables that are in some term, in the order of the terms
function algebra.used(expansion)
  local used, seen = {}, {}
  for _, term in ipairs(expansion.terms) do
    for _, number in ipairs(term) do
      if not seen[number] then table.insert(used, expansion.variables[number]) end
      seen[number] = true
    end
  end
  return used
end

---@param term Term
---@param part integer[] rising
---@return boolean
local function contains(term, part)
  local found = 0
  for _, number in ipairs(term) do
    if number == part[found + 1] then found = found + 1 end
  end
  return found == #part
end

---Categories lose their baseline in a term only if the rest of that term is already in the model.
---@param terms Term[]
---@param position integer of the term
---@param place integer of a variable in it
---@return boolean
function algebra.has_margin(terms, position, place)
  local rest = table.move(terms[position], 1, #terms[position], 1, {})
  table.remove(rest, place)
  if #rest == 0 then return true end
  for earlier = 1, position - 1 do
    if contains(terms[earlier], rest) then return true end
  end
  return false
end

return algebra
