-- The terms in a saved model: their text, which is parsed again, and what they took from the fitted rows.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local design = require "frm.data.terms.design"
local fields = require "frm.analysis.fields"
local json = require "frm.base.json"
local recipe = require "frm.data.terms.recipe"
local response = require "frm.data.terms.response"

local saved_terms = {}

---@param terms? Terms
---@return table? described nil if the features say it all, so that older readers can take the file
function saved_terms.describe(terms)
  if not terms or terms.left.kind == "name" and recipe.is_plain(terms) then return nil end
  return json.object {
    "text", terms.text, "targets", terms.targets, "invertible", terms.way_back ~= nil,
    "constants", next(terms.constants) and terms.constants or json.object {},
  }
end

---So that missing constants, or arithmetic on categories, fail as the file is read.
---@param terms Terms
local function try_a_row(terms)
  local rows = recipe.rows(terms, create.zeros { 1, #terms.features }, terms.features, true)
  function rows.on_undefined() end
  design.matrix(terms.blocks, rows, true)
end

---@param stored table the whole model, whose features have been checked
---@return Terms? terms nil if it has none
function saved_terms.read(stored)
  if stored.terms == nil then return nil end
  local described = check.options("model", stored.terms,
    { text = "string!", targets = "table!", constants = "table!", invertible = "boolean!" })
  local terms = recipe.new(described.text, stored.features, fields.list(described, "targets", "string!"))
  for i, feature in ipairs(stored.features) do
    local is_moved = feature.levels and feature.levels[1] ~= terms.features[i].levels[1]
    if is_moved then check.fail "the terms and the features have different baselines" end
  end
  for key in pairs(described.constants) do terms.constants[key] = fields.list(described.constants, key, "number!") end
  if not recipe.is_plain(terms) then try_a_row(terms) end
  if described.invertible then
    terms.way_back = response.way_back(terms.left, recipe.no_rows(terms))
    if not terms.way_back then check.fail "the left side of the terms is not invertible" end
  end
  return terms
end

return saved_terms
