-- What a user should know before trusting a classifier.
local methods = require "frm.analysis.classes.methods"
local text = require "frm.base.text"

local RARE = 10 -- rows of a class
local FEW_GROUPS = 20
local FAR = 1e6 -- times the range of the middle values

---@param analysis ClassAnalysis
---@return string?
local function separation(analysis)
  if not analysis.fit.separated then return nil end
  local labels, seen = {}, {}
  for _, coefficient in ipairs(analysis.coefficients.erm) do
    if coefficient.unbounded and not seen[coefficient.label] then
      table.insert(labels, coefficient.label)
      seen[coefficient.label] = true
    end
  end
  return ("the inputs tell some rows' class without error (separation), so the best coefficients%s are infinite. "
    .. "A weak penalty holds them finite: their sizes mean little, and they have no standard errors"):format(
    #labels > 0 and " of " .. text.list(labels) or "")
end

---@param analysis ClassAnalysis
---@return string?
local function rare_classes(analysis)
  local data, rare = analysis.data, {}
  local rows = analysis.counted and data.weights or data.y:flatten():gt(0)
  for class, size in ipairs(rows:scatter(data.y:flatten(), 1, #data.classes):totable()) do
    if size < RARE then
      table.insert(rare, ("%s (%s)"):format(data.classes[class], text.count(math.floor(size), "row")))
    end
  end
  if #rare == 0 then return nil end
  return ("the %s %s %s rare, so the coefficients, p-values and held-out scores are rough"):format(
    #rare == 1 and "class" or "classes", text.list(rare), #rare == 1 and "is" or "are")
end

---@param analysis ClassAnalysis
---@return string?
local function unmoved_rows(analysis)
  local count = 0
  for _, part in ipairs(analysis.fit.tasks.frm.parts) do count = count + part.leverages:le(0):sum():item() end
  if count == 0 then return nil end
  return ("no coefficient moves %s, whose inputs are all 0, so each class is as likely there"):format(
    text.count(math.floor(count), "row"))
end

---Beside such a value the others differ only by rounding, which can pass for separation.
---@param analysis ClassAnalysis
---@return string?
local function extreme_values(analysis)
  local data, fit = analysis.data, analysis.fit
  if fit.erm.converged and fit.frm.converged and not fit.separated then return nil end
  local middle = data.x:quantile(0.9, 1) - data.x:quantile(0.1, 1)
  local distances = (data.x - data.x:quantile(0.5, 1)):abs()
  local is_far = (distances:gt(middle * FAR) * middle:gt(0)):max(2)
  if is_far:max():item() == 0 then return nil end
  return ("line %d holds a value so far from the rest of its column that it may have misled the fit; if it stands for "
    .. "a missing value, name it in --missing"):format(data.lines:take(is_far:argmax()):item())
end

---@param analysis ClassAnalysis
---@param notes string[] gets the cautions
return function(analysis, notes)
  local data, fit, validation = analysis.data, analysis.fit, analysis.validation
  notes[#notes + 1] = separation(analysis)
  notes[#notes + 1] = extreme_values(analysis)
  notes[#notes + 1] = rare_classes(analysis)
  notes[#notes + 1] = unmoved_rows(analysis)
  for _, risk in ipairs(methods.RISKS) do
    if not fit[risk].converged then
      table.insert(notes, text.risk(risk) .. " did not converge, so do not rely on its numbers; try fewer columns")
    end
  end
  if data.group and #data.group_names < FEW_GROUPS then
    table.insert(notes, ("with only %s, the standard errors are rough"):format(text.count(#data.group_names, "group")))
  end
  if not validation then return end
  if validation.separated > 0 and not fit.separated then
    table.insert(notes, ("in %s the inputs told some rows' class without error, so a weak penalty was used there")
      :format(text.count(validation.separated, "fold")))
  end
  if validation.unconverged > 0 then
    table.insert(notes, text.count(validation.unconverged, "fit") .. " in the folds did not converge")
  end
end
