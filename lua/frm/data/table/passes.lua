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

local PILOT_ROWS, MOST_FOOTER_ROWS, MOST_PASSES = 1000, 10, 20

---@class PassOptions
---@field settings TableSettings
---@field select fun(selection: Selection) adds the columns to use
---@field labelled? table<integer, boolean> columns whose numbers are labels
---@field keep_every_row? boolean
---@field expected_decimal? string

---@param a core.ColumnPlan[]
---@param b core.ColumnPlan[]
---@return boolean
local function same_plans(a, b)
  for i, plan in ipairs(a) do
    local ours, theirs = plan.levels or {}, b[i].levels or {}
    if plan.use ~= b[i].use or plan.offset ~= b[i].offset or #ours ~= #theirs then return false end
    for j, level in ipairs(ours) do
      if level ~= theirs[j] then return false end
    end
  end
  return true
end

---A plan's levels come back in the survey, whether or not the pass met them.
---@param survey core.Survey
local function forget_absent_levels(survey)
  for _, column in ipairs(survey.columns) do
    local met = {}
    for _, level in ipairs(column.levels) do
      if level.count > 0 then met[#met + 1] = level end
    end
    column.levels = met
  end
end

---@param selection Selection
---@param footers string[]
---@return string[]
local function all_notes(selection, footers)
  local notes, overlong = {}, selection.survey.overlong
  for _, part in ipairs { selection.layout.notes, footers, selection.notes } do
    table.move(part, 1, #part, #notes + 1, notes)
  end
  if overlong.count > 0 then
    notes[#notes + 1] = ("line %d has a delimiter too many (%s in all); check that no cell holds an unquoted one")
      :format(overlong.line, text.count(overlong.count, "row"))
  end
  return notes
end

---Leaves the result in `reader`.
---@param reader core.TableReader
---@param layout TableLayout
---@param options PassOptions
---@return Selection selection with every note about the file but for its unusable rows
function passes.run(reader, layout, options)
  local settings, labelled, footers = options.settings, check.merge(options.labelled or {}), {}
  local plan = {
    delimiter = layout.delimiter, first_line = layout.first_line, least_fields = layout.least_fields,
    decimal = settings.decimal or options.expected_decimal or ".", missing = settings.missing,
    keep_every_row = options.keep_every_row,
    columns = tree.map(layout.names, function() return {} end), most_rows = PILOT_ROWS,
  }
  for _ = 1, MOST_PASSES do
    for i, column in ipairs(plan.columns) do
      labelled[i] = labelled[i] or column.levels ~= nil
      column.numbers_are_labels = labelled[i]
    end
    local survey = reader:scan(plan)
    if survey.rows == 0 then check.fail("%s has a header but no rows", layout.path) end
    forget_absent_levels(survey)
    local evidence, against = numbers.evidence(survey)
    local selection = Selection.new(layout, survey, {
      decimal = plan.decimal, declared = settings.decimal ~= nil, delimiter = layout.delimiter, evidence = evidence,
      expected = options.expected_decimal,
    })
    options.select(selection)
    local whole = not plan.most_rows
    local last_row = whole and footer.last_row(survey, selection.plans, plan.keep_every_row or false)
    if survey.footnote.count > 0 and whole and not plan.end_line then
      footers[1] = ("%s of text below the table left out, from line %d: %s"):format(
        text.count(survey.footnote.count, "line"), survey.footnote.line, names.quote(survey.footnote.text))
    end
    if against > evidence and not settings.decimal then
      plan.decimal = plan.decimal == "." and "," or "."
    elseif last_row and #footers < MOST_FOOTER_ROWS then
      plan.end_line = survey.last_line
      table.insert(footers, 1, ("line %d was left out: it is %s"):format(survey.last_line, last_row))
    elseif whole and selection.problem then
      check.fail("%s: %s", layout.path, selection.problem)
    elseif whole and same_plans(selection.plans, plan.columns) then
      selection.notes = all_notes(selection, footers)
      return selection
    end
    plan.most_rows = nil
    -- A plan that will be refused is not worth the memory: the next pass only surveys.
    plan.columns = selection.problem and tree.map(layout.names, function() return {} end) or selection.plans
  end
  error(layout.path .. " keeps changing while it is read", 0)
end

return passes
