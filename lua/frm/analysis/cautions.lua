-- What a user should know before trusting a table's coefficients.
local bounds = require "frm.analysis.bounds"
local core = require "frm.core"
local grouped = require "frm.fit.groups"
local methods = require "frm.analysis.methods"
local note_columns = require "frm.analysis.columns"
local precision = require "frm.fit.precision"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@param data Dataset
---@return number length of the residuals, weighted as a fit's are
local function misfit_of_a_constant(data)
  local y = data.y:flatten()
  local weights = precision.relative(data)
  if not weights then return (y - y:mean()):norm():item() end
  return ((y - (y * weights):mean()) * weights:sqrt()):norm():item()
end

---@param form Form
---@param data Dataset
---@param estimates table<string, TableEstimate>
---@return string[] notes
---@return Tensor[] relations
return function(form, data, estimates)
  local notes, unconverged = { estimates.erm.solver_note }, {}
  local relations = estimates.erm.blurred and {} or note_columns(form, data, estimates.erm, notes)
  for _, note in ipairs(bounds.notes(form, estimates)) do notes[#notes + 1] = note end
  local unmoved = #data - estimates.frm.regression.rows
  if unmoved > 0 then
    notes[#notes + 1] =
      ("FRM left out %s whose prediction no coefficient moves: their weight would be infinite"):format(
      text.count(math.floor(unmoved), "row"))
  end
  local ending
  for _, risk in ipairs(methods.RISKS) do
    local failure = estimates[risk].failure
    if failure then
      notes[#notes + 1] = ("%s could not be fitted, so it shows the coefficients of least squares: %s"):format(
        text.risk(risk), failure)
    elseif estimates[risk].converged == false then
      unconverged[#unconverged + 1] = text.risk(risk)
    end
    ending = ending or estimates[risk].ending
  end
  if #unconverged > 0 then
    notes[#notes + 1] = ("%s did not converge: %s. Try other values in --start, or a simpler model"):format(
      text.list(unconverged), ending)
  end
  local constant_misfit = form.model and misfit_of_a_constant(data)
  if constant_misfit and estimates.erm.regression.target_length > constant_misfit * methods.CLEARLY_LONGER then
    notes[#notes + 1] =
      "the model fits worse than a constant would; try other values in --start, or shift its inputs to "
      .. "lie nearer 0"
  end
  notes[#notes + 1] = estimates.adaptive.note or estimates.guarded.note
  if data.group then
    notes[#notes + 1] = estimates.grouped.note
    notes[#notes + 1] = estimates.grouped.converged == false and grouped.UNSETTLED or nil
  end
  return tree.map(notes, function(note) return core.printable(note) end), relations
end
