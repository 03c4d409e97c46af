-- What a reading has to report: how the file was written, and which rows could not be used.
local layouts = require "frm.data.table.layout"
local names = require "frm.data.table.names"
local roles = require "frm.data.table.roles"
local text = require "frm.base.text"

local account = {}

---@class TableSource
---@field description string
---@field rows_read integer dropped ones included; titles, units and totals are not rows
---@field dropped integer
---@field weightless? integer rows of weight 0, which are neither read nor dropped
---@field first_dropped_line? integer
---@field decimal string
---@field decimal_known boolean the file or the user showed it

---@param selection Selection
---@return TableSource
function account.source(selection)
  local survey = selection.survey
  local notation = selection.notation
  return {
    description = layouts.describe(selection.layout, survey.encoding, notation.decimal),
    rows_read = survey.rows,
    dropped = survey.unusable,
    weightless = survey.weightless.count > 0 and survey.weightless.count or nil,
    first_dropped_line = survey.unusable_lines[1],
    decimal = notation.decimal,
    decimal_known = notation.declared or notation.evidence > 0,
  }
end

---@param selection Selection
---@param position integer
---@return integer
local function count_missing(selection, position)
  local column = selection.survey.columns[position]
  local plan = selection.plans[position]
  if not (plan.levels or plan.grouping) then return column.missing.count + column.infinite.count end
  if column.too_many_levels then return column.missing.count end
  return selection.survey.rows - roles.count_labels(column)
end

---@param selection Selection
---@return string remark on the used columns that lack a value somewhere, each with how often; or ""
function account.incomplete_columns(selection)
  local found = {}
  for i, plan in ipairs(selection.plans) do
    local missing = (plan.use or plan.is_needed) and count_missing(selection, i) or 0
    if missing > 0 then
      table.insert(found, ("%s in %s"):format(text.count(missing), names.quote(names.of(selection.layout, i))))
    end
  end
  if #found == 0 then return "" end
  return (" (missing: %s)"):format(text.list(found))
end

---@param survey core.Survey
---@return string
local function locate_unusable(survey)
  local lines = survey.unusable_lines
  if #lines == 1 then return "at line " .. lines[1] end
  local more = survey.unusable > #lines and ", ..." or ""
  return ("the first at line %d, then %s%s"):format(lines[1], table.concat(lines, ", ", 2), more)
end

---@param selection Selection
---@param fate string of such rows
function account.note_unusable(selection, fate)
  local survey = selection.survey
  if survey.unusable == 0 then return end
  selection:note("%s %s, %s%s", text.count(survey.unusable, "row"), fate, locate_unusable(survey),
    account.incomplete_columns(selection))
  for i, column in ipairs(survey.columns) do
    if column.unseen.count > 0 then
      selection:note("%s is a category that the fit never saw; %s had an unknown one",
        names.locate(column.unseen, names.of(selection.layout, i)), text.count(column.unseen.count, "row"))
    end
  end
end

return account
