-- Reads a table until what was assumed about it agrees with what was found. The first rows suggest
-- a plan, so most files take one full pass, and none is ever held in memory as text.
local check = require "frm.base.check"
local footer = require "frm.data.table.footer"
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local Selection = require "frm.data.table.selection"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local passes = {}

local PILOT_ROWS = 1000
local MOST_PASSES = 20

---@class PassOptions
---@field settings TableSettings
---@field select fun(selection: Selection) adds the columns to use
---@field labelled? table<integer, boolean> columns whose numbers are labels
---@field dated? table<integer, boolean> columns whose dates are numbers
---@field weight_column? integer
---@field time_column? integer
---@field keep_every_row? boolean
---@field expected_decimal? string

---@param a core.ColumnPlan[]
---@param b core.ColumnPlan[]
---@param field "levels"|"labels"
---@return boolean
local function agree_on(a, b, field)
  for i, plan in ipairs(a) do
    if not names.same_lists(plan[field] or {}, b[i][field] or {}) then return false end
  end
  return true
end

---@param a core.ColumnPlan[]
---@param b core.ColumnPlan[]
---@return boolean
local function same_encoding(a, b)
  for i, plan in ipairs(a) do
    if plan.use ~= b[i].use or plan.offset ~= b[i].offset then return false end
  end
  return agree_on(a, b, "levels")
end

---A plan that will be refused is not worth the memory: the next pass only surveys.
---@param selection Selection
---@return core.ColumnPlan[]
local function next_plans(selection)
  if not selection.problem then return selection.plans end
  return tree.map(selection.plans, function(plan) return { labels = plan.labels, grouping = plan.grouping } end)
end

---A plan's levels come back in the survey, whether or not the pass met them.
---@param survey core.Survey
local function forget_absent_levels(survey)
  for _, column in ipairs(survey.columns) do
    local met = {}
    for _, level in ipairs(column.levels) do
      if level.count > 0 then table.insert(met, level) end
    end
    column.levels = met
  end
end

---@param selection Selection
---@param footer_notes string[]
---@return string[]
local function all_notes(selection, footer_notes)
  local notes = {}
  for _, part in ipairs { selection.layout.notes, footer_notes, selection.notes } do
    table.move(part, 1, #part, #notes + 1, notes)
  end
  local overlong = selection.survey.overlong
  if overlong.count > 0 then
    local note = "line %d has a delimiter too many (%s in all); check that no cell holds an unquoted one"
    table.insert(notes, note:format(overlong.line, text.count(overlong.count, "row")))
  end
  return notes
end

---@param selection Selection of the whole file
---@param options PassOptions
---@return integer? line of the first row that is no observation
---@return string[] notes on all that lies below the observations
local function find_end(selection, options)
  local line, notes = footer.locate(selection.reader, selection, options.settings.footer, options.keep_every_row)
  local footnote = selection.survey.footnote
  if footnote.count > 0 then
    local note = "%s of text below the table left out, from line %d: %s"
    table.insert(notes, note:format(text.count(footnote.count, "line"), footnote.line, names.quote(footnote.text)))
  end
  return line, notes
end

---@param reader core.TableReader
---@param layout TableLayout
---@param plan core.TablePlan
---@param options PassOptions
---@return Selection
local function scan(reader, layout, plan, options)
  local survey = reader:scan(plan)
  if survey.rows == 0 and survey.weightless.count > 0 then
    check.fail("%s: every row has the weight 0 in column %s", layout.path,
      names.quote(names.of(layout, plan.weight_column)))
  end
  if survey.rows == 0 then check.fail("%s has a header but no rows", layout.path) end
  forget_absent_levels(survey)
  local evidence, against = numbers.evidence(survey)
  local selection = Selection.new(reader, layout, options.settings, survey, {
    decimal = plan.decimal,
    declared = options.settings.decimal ~= nil,
    delimiter = layout.delimiter,
    evidence = evidence,
    against = against,
    expected = options.expected_decimal,
  })
  options.select(selection)
  return selection
end

---Leaves the result in `reader`.
---@param reader core.TableReader
---@param layout TableLayout
---@param options PassOptions
---@return Selection selection with every note about the file but for its unusable rows
function passes.run(reader, layout, options)
  local labelled = check.merge(options.labelled or {})
  local footer_notes ---@type string[]?
  local plan = {
    delimiter = layout.delimiter,
    first_line = layout.first_line,
    least_fields = layout.least_fields,
    decimal = options.settings.decimal or options.expected_decimal or ".",
    missing = options.settings.missing,
    keep_every_row = options.keep_every_row,
    weight_column = options.weight_column,
    time_column = options.time_column,
    columns = tree.map(layout.names, function() return {} end),
    most_rows = PILOT_ROWS,
  }
  for _ = 1, MOST_PASSES do
    for i, column in ipairs(plan.columns) do
      labelled[i] = labelled[i] or column.levels ~= nil
      column.numbers_are_labels = labelled[i]
      column.dates = options.dated and options.dated[i]
    end
    local selection = scan(reader, layout, plan, options)
    local notation = selection.notation
    local is_final = not plan.most_rows
    if notation.against > notation.evidence and not notation.declared then
      plan.decimal = plan.decimal == "." and "," or "."
      is_final = false
    end
    if is_final and not footer_notes then
      plan.end_line, footer_notes = find_end(selection, options)
      is_final = not plan.end_line
    end
    if is_final and agree_on(selection.plans, plan.columns, "labels") then
      if selection.problem then check.fail("%s: %s", layout.path, selection.problem) end
      if same_encoding(selection.plans, plan.columns) then
        selection.notes = all_notes(selection, footer_notes or {})
        return selection
      end
    end
    plan.most_rows = nil
    plan.columns = next_plans(selection)
  end
  error(layout.path .. " keeps changing while it is read", 0)
end

return passes
