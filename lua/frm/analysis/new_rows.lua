-- New rows on their way into a saved model, through its terms, and its answers on their way back to the target's units.
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local core = require "frm.core"
local csv = require "frm.data.csv"
local design = require "frm.data.terms.design"
local recipe = require "frm.data.terms.recipe"
local response = require "frm.data.terms.response"
local syntax = require "frm.data.terms.syntax"
local text = require "frm.base.text"

local new_rows = {}

---@param model SavedFrame
---@return string name of what its answers are
function new_rows.target(model)
  local terms = model.terms
  return core.printable(terms and terms.way_back and terms.targets[1] or model.y)
end

---@param model SavedFrame with terms
---@return string? note on the units of its answers
local function explain_units(model)
  local terms = model.terms --[[@as Terms]]
  if not terms.way_back then
    if model.classifier then return nil end
    return ("the answers are values of %s itself, since it cannot be turned back into one column"):format(model.y)
  end
  local is_linear, is_unbounded = true, false
  for _, step in ipairs(terms.way_back) do
    is_linear = is_linear and step.is_linear == true
    is_unbounded = is_unbounded or step.is_unbounded == true
  end
  if is_linear then return nil end
  return ("the fit is of %s, and its answers are turned back, so a prediction is a median of %s, not a mean%s"):format(
    model.y, terms.targets[1], is_unbounded and "; an interval's end is blank where it has no limit" or "")
end

---@param model SavedFrame with terms
---@param inputs TableInputs which get the terms' columns for their x
local function apply_terms(model, inputs)
  local terms = model.terms --[[@as Terms]]
  local rows = recipe.rows(terms, inputs.x, terms.features, coded.levels(terms.features) ~= nil)
  function rows.on_undefined(node, result)
    local lost = inputs.usable * result:isfinite():eq(0):flatten()
    local count = math.floor(lost:sum():item())
    if count == 0 then return end
    inputs.usable = inputs.usable - lost
    table.insert(inputs.notes, core.printable(("%s has no finite value for %s, the first at line %d"):format(
      syntax.spell(node), text.count(count, "row"), inputs.lines:take(lost:argmax()):item())))
  end
  local x = design.matrix(terms.blocks, rows, model.form.levels ~= nil)
  inputs.x = inputs.usable:unsqueeze(2):where(x, 0)
end

---As csv.inputs, but x is what the model takes. A row for which a term is undefined is not usable.
---@param model SavedFrame
---@param path string
---@param options table as for csv.inputs
---@return TableInputs
function new_rows.read(model, path, options)
  local terms = model.terms
  local computes = terms ~= nil and not recipe.is_plain(terms)
  local inputs = csv.inputs(path, model.features, check.merge(options, {
    coded = computes or model.form.levels ~= nil, target = terms and terms.targets[1] or model.y,
  }))
  local units = terms and explain_units(model)
  if units then table.insert(inputs.notes, 1, core.printable(units)) end
  if computes and #inputs.x > 0 then apply_terms(model, inputs) end
  return inputs
end

---@param model SavedFrame
---@param value Tensor as the model gives it
---@param low Tensor
---@param high Tensor
---@return Tensor value in the units of new_rows.target
---@return Tensor low
---@return Tensor high
function new_rows.answer(model, value, low, high)
  local steps = model.terms and model.terms.way_back
  if not steps then return value, low, high end
  low, high = response.undo(steps, low), response.undo(steps, high)
  local has_turned = low:gt(high) -- as under 1 / y
  return response.undo(steps, value), has_turned:where(high, low), has_turned:where(low, high)
end

return new_rows
