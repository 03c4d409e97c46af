-- The columns that terms make: how each term codes its categories, their labels, and their values.
local algebra = require "frm.data.terms.algebra"
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local reshaping = require "frm.tensor.reshaping"
local syntax = require "frm.data.terms.syntax"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local variables = require "frm.data.terms.variables"

local design = {}

local MOST_COLUMNS = 10000
local MOST_CELLS = 250000000 -- 2 GB

---@class TermPart
---@field variable TermVariable
---@field is_whole boolean its categories keep their baseline

---@class TermBlock the parts of one term
---@field labels string[]
---@field [integer] TermPart

---@param left string[]
---@param right string[]
---@return string[] labels of the products; as in R, the left side changes faster
local function cross_labels(left, right)
  local labels = {}
  for _, second in ipairs(right) do
    for _, first in ipairs(left) do table.insert(labels, first .. ":" .. second) end
  end
  return labels
end

---@param block TermBlock
---@param room integer for columns
---@return string[] labels
local function label(block, room)
  local labels
  for _, part in ipairs(block) do
    local own = variables.labels(part.variable, part.is_whole)
    if #own * (labels and #labels or 1) > room then
      syntax.fail(part.variable.node, "with %s, the terms make more than the limit of %s",
        table.concat(tree.map(block, function(each) return each.variable.key end), ":"),
        text.count(MOST_COLUMNS, "column"))
    end
    labels = labels and cross_labels(labels, own) or own
  end
  return labels
end

---Without an intercept, the first categories in the model take its place, as in R.
---@param expansion Expansion whose variables have their levels
---@return TermBlock[] blocks one for each term
function design.blocks(expansion)
  local blocks, room, has_constant = {}, MOST_COLUMNS, expansion.intercept
  for position, term in ipairs(expansion.terms) do
    local block = {}
    for place, number in ipairs(term) do
      local variable = expansion.variables[number]
      local is_whole = variable.levels and not (has_constant and algebra.has_margin(expansion.terms, position, place))
      has_constant = has_constant or variable.levels ~= nil
      block[place] = { variable = variable, is_whole = is_whole == true }
    end
    block.labels = label(block, room)
    room = room - #block.labels
    blocks[position] = block
  end
  return blocks
end

---@param block TermBlock
---@return string[]? levels if it is one column of categories, less the baseline
local function plain_levels(block)
  return #block == 1 and not block[1].is_whole and block[1].variable.levels or nil
end

---@param blocks TermBlock[]
---@return Feature[] features of a table that would be read as this design
function design.features(blocks)
  local features = {}
  for _, block in ipairs(blocks) do
    local levels = plain_levels(block)
    for _, name in ipairs(levels and { block[1].variable.key } or block.labels) do
      table.insert(features, { name = name, levels = levels })
    end
  end
  return features
end

---@param block TermBlock
---@param values table<TermVariable, Tensor>
---@return Tensor columns [rows, #block.labels]
local function multiply(block, values)
  local product
  for _, part in ipairs(block) do
    local own, levels = values[part.variable], part.variable.levels
    if levels then own = own:eq(create.range(part.is_whole and 0 or 1, #levels - 1)) end
    product = product and (own:unsqueeze(3) * product:unsqueeze(2)):reshape { #own, -1 } or own
  end
  return product
end

---@param blocks TermBlock[]
---@param rows TermRows
---@param is_coded boolean a column of categories that is a term by itself stays one number, as in data/coded.lua
---@return Tensor x
function design.matrix(blocks, rows, is_coded)
  local values, width, count = {}, 0, #select(2, next(rows.columns))
  for _, block in ipairs(blocks) do width = width + (is_coded and plain_levels(block) and 1 or #block.labels) end
  if width * count > MOST_CELLS then
    check.fail("the terms make %s for %s, past the limit of %s; cross fewer categories", text.count(width, "column"),
      text.count(count, "row"), text.count(MOST_CELLS, "number"))
  end
  return reshaping.concat(tree.map(blocks, function(block)
    for _, part in ipairs(block) do
      values[part.variable] = values[part.variable] or variables.values(part.variable, rows)
    end
    return is_coded and plain_levels(block) and values[block[1].variable] or multiply(block, values)
  end), 2)
end

return design
