-- Terms that have met a table. They know its categories and constants, so they make the same columns from any rows.
local algebra = require "frm.data.terms.algebra"
local arithmetic = require "frm.data.terms.arithmetic"
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local design = require "frm.data.terms.design"
local features = require "frm.data.features"
local names = require "frm.data.table.names"
local syntax = require "frm.data.terms.syntax"
local tree = require "frm.base.tree"
local variables = require "frm.data.terms.variables"

local recipe = {}

---@class Terms
---@field text string as it was given
---@field left TermNode
---@field targets string[] the columns that only the left side uses
---@field features Feature[] the other columns, with the chosen baselines first
---@field intercept boolean
---@field blocks TermBlock[]
---@field labels string[] of the columns that they make
---@field encoded Feature[] of a table that would be read as those columns
---@field constants table<string, number[]> as in TermRows
---@field way_back? Undoing[] to the target's own units

local TRUTHS = { "FALSE", "TRUE" }

---@param text string
---@return TermNode left without any factor() around it
---@return TermNode right
---@return boolean has_classes it had one
function recipe.parse(text)
  local left, right = syntax.parse(text)
  local is_factor = left.kind == "call" and (left.name == "factor" or left.name == "as.factor")
  if is_factor and #left == 1 and left[1].kind == "name" then return left[1], right, true end
  arithmetic.check(left)
  return left, right, false
end

---Gives each mention its column's own spelling. The name pi is the number, unless there is such a column.
---@param node TermNode
---@param columns string[]
function recipe.resolve(node, columns)
  local exact, loose = {}, {}
  for _, name in ipairs(columns) do
    local key = names.loosely(name)
    exact[name], loose[key] = name, loose[key] == nil and name -- false if two columns are alike
  end
  for _, mention in ipairs(syntax.mentions(node)) do
    if mention.name == "pi" and not mention.backquoted and not exact.pi then
      mention.kind, mention.value = "number", math.pi
    else
      mention.name = exact[mention.name] or loose[names.loosely(mention.name)] or mention.name
    end
  end
end

---@param node TermNode
---@param known table<string, any> by name
local function require_columns(node, known)
  for _, mention in ipairs(syntax.mentions(node)) do
    if not known[mention.name] then syntax.fail(mention, "there is no column %s", names.quote(mention.name)) end
  end
end

---@param left TermNode
---@param columns string[]
---@return string[] columns that the left side does not use
function recipe.others(left, columns)
  local on_left, others = {}, {}
  for _, mention in ipairs(syntax.mentions(left)) do on_left[mention.name] = true end
  for _, name in ipairs(columns) do
    if not on_left[name] then table.insert(others, name) end
  end
  return others
end

---@param text string
---@param inputs Feature[]
---@param targets string[]
---@return Terms terms without their constants
function recipe.new(text, inputs, targets)
  local left, right = recipe.parse(text)
  local input_names, by_name = features.names(inputs), {}
  inputs = tree.map(inputs, function(feature) return check.merge(feature) end)
  for _, feature in ipairs(inputs) do by_name[feature.name] = feature end
  recipe.resolve(left, table.move(input_names, 1, #inputs, #targets + 1, check.merge(targets)))
  recipe.resolve(right, input_names)
  local expansion = algebra.expand(right, recipe.others(left, input_names))
  for _, variable in ipairs(algebra.used(expansion)) do
    require_columns(variable.node, by_name)
    local feature = by_name[variable.column]
    if variable.declared and not feature.levels then check.fail("%s has no categories", names.quote(feature.name)) end
    if feature then feature.levels = variables.levels(variable, feature) end
    variable.levels = feature and feature.levels or variable.comparison and TRUTHS or nil
  end
  local blocks, labels = design.blocks(expansion), {}
  for _, block in ipairs(blocks) do table.move(block.labels, 1, #block.labels, #labels + 1, labels) end
  return {
    text = text, left = left, targets = targets, features = inputs, intercept = expansion.intercept, blocks = blocks,
    labels = labels, encoded = design.features(blocks), constants = {},
  }
end

---@param terms Terms
---@return string name of what is predicted
function recipe.target(terms)
  return terms.left.kind == "name" and terms.left.name or syntax.spell(terms.left)
end

---@param terms Terms
---@return boolean is_plain they make what the reader makes of their features, so there is nothing to compute
function recipe.is_plain(terms)
  if #terms.blocks ~= #terms.features then return false end
  for i, block in ipairs(terms.blocks) do
    if #block > 1 or block[1].is_whole or block[1].variable.column ~= terms.features[i].name then return false end
  end
  return true
end

---@param terms Terms
---@return Levels? levels by which their columns can be coded
function recipe.levels(terms)
  return terms.intercept and coded.levels(terms.encoded) or nil
end

---@param terms Terms
---@return TermRows rows with only the constants
function recipe.no_rows(terms)
  return { columns = {}, levels = {}, constants = terms.constants }
end

---@param terms Terms
---@param x Tensor as the reader gives it
---@param read Feature[] by which it was encoded: the terms' own, but perhaps with other baselines
---@param is_coded boolean
---@return TermRows rows without `on_undefined`
function recipe.rows(terms, x, read, is_coded)
  local rows, first = recipe.no_rows(terms), 1
  for i, feature in ipairs(read) do
    local levels = terms.features[i].levels
    local width = levels and not is_coded and #levels - 1 or 1
    local column = x:slice(2, first, first + width - 1)
    first = first + width
    if levels and not is_coded then column = column:matmul(create.range(width):unsqueeze(2)) end
    if levels and levels[1] ~= feature.levels[1] then
      local places = tree.map(feature.levels, function(level) return check.index_of(levels, level) - 1 end)
      column = core.tensor(places):take(column + 1)
    end
    rows.columns[feature.name], rows.levels[feature.name] = column, levels
  end
  return rows
end

return recipe
