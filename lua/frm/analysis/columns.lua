-- Notes on the columns that a fit had to drop, and on those that the others nearly determine.
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local methods = require "frm.analysis.methods"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local MOST_EXPLAINED = 8
local ROWS_TO_PROBE = 20000
local LARGE_INFLATION = 1000 -- of a coefficient's variance, by the other columns
local NO_SHARE = 1e-6 -- of a column's largest entry

---@param form Form
---@param data Dataset
---@param erm TableEstimate
---@return Tensor design of some rows, with a column for each coefficient
local function design_of(form, data, erm)
  local x = #data <= ROWS_TO_PROBE and data.x or data.x:take(create.linspace(1, #data, ROWS_TO_PROBE):floor())
  local design = select(2, methods.linearize(form, erm.coefficients, x))
  return form.intercept and reshaping.concat({ create.ones { #x, 1 }, design }, 2) or design
end

---@param design Tensor
---@param column integer one that earlier columns explain
---@return Tensor shares of those columns in it
local function shares_in(design, column)
  if column == 1 then return create.zeros { 0 } end
  return (core.lstsq(design:slice(2, 1, column - 1), design:column(column)))
end

---@param form Form
---@param data Dataset
---@param erm TableEstimate
---@param dropped integer[]
---@return Tensor[] relations for each dropped column, weights under which the columns sum to 0
local function relations_of(form, data, erm, dropped)
  if #dropped == 0 then return {} end
  local found = erm.regression.relations or {}
  local design, peaks
  if form.levels then
    local low, high = coded.range(data.x, form.levels)
    peaks = reshaping.concat { { 1 }, low:abs():maximum(high:abs()) }
  else
    design = design_of(form, data, erm)
    peaks = design:abs():max(1)
  end
  return tree.map(dropped, function(column)
    local shares = design and shares_in(design, column) or create.zeros { column - 1 }
    local weights = found[column] or reshaping.concat({ shares, { -1 } }):pad(1, 0, #peaks - column)
    return weights * (weights:abs() * peaks):ge(peaks[column] * NO_SHARE)
  end)
end

---@param erm TableEstimate
---@return Tensor inflation of each coefficient's variance, by the other columns
local function inflation_of(erm)
  local lengths = erm.regression.lengths
  local inflation = (erm.root * lengths:unsqueeze(2)):square():sum(2)
  return erm.own_root and inflation + (erm.own_root * lengths):square() or inflation
end

---@param form Form
---@param relation Tensor
---@param column integer
---@return string
local function explain_dropped(form, relation, column)
  local causes = {}
  for i, weight in ipairs(relation:totable()) do
    if i < column and weight ~= 0 then table.insert(causes, form.labels[i]) end
  end
  local label = form.labels[column]
  if form.model then
    return ("%s %s at the fitted values, so it is not determined"):format(label,
      #causes == 0 and "has no effect" or "cannot be told apart from " .. text.list(causes))
  end
  local constant = #causes == 0 or (#causes == 1 and form.intercept and causes[1] == form.labels[1])
  local kind = #causes == 1 and "multiple" or "combination"
  local reason = constant and "is constant" or ("is an exact %s of %s"):format(kind, text.list(causes))
  return ("%s %s, so it was dropped: its coefficient is set to 0"):format(label, reason)
end

---@param form Form
---@param data Dataset
---@param erm TableEstimate
---@param notes string[]
---@return Tensor[] relations one for each dropped column
local function note_columns(form, data, erm, notes)
  local dropped, inflated = {}, {}
  local inflation = inflation_of(erm):totable()
  for j, kept in ipairs(erm.regression.kept:totable()) do
    local is_on_bound = erm.on_bound and erm.on_bound[j]:item() == 1
    if kept == 0 and not is_on_bound then dropped[#dropped + 1] = j end
    if inflation[j] > LARGE_INFLATION and form.intercept then inflated[#inflated + 1] = form.labels[j] end
  end
  local relations = relations_of(form, data, erm, dropped)
  for i = 1, math.min(#dropped, MOST_EXPLAINED) do
    notes[#notes + 1] = explain_dropped(form, relations[i], dropped[i])
  end
  if #dropped > MOST_EXPLAINED then notes[#notes + 1] = ("and so for %d more"):format(#dropped - MOST_EXPLAINED) end
  if #inflated > 0 then
    notes[#notes + 1] = ("%s can nearly be computed from other columns, so %s poorly determined"):format(
      text.list(inflated), #inflated == 1 and "its coefficient is" or "their coefficients are")
  end
  return form.model and {} or relations
end

return note_columns
