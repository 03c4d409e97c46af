-- Datasets from tables in files. docs/tables.md gives the rules.
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local layouts = require "frm.data.table.layout"
local names = require "frm.data.table.names"
local notice = require "frm.base.notice"
local numbers = require "frm.data.table.numbers"
local passes = require "frm.data.table.passes"
local reading = require "frm.data.table.options"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local csv = {}

---The options that say how a file is written. Each is also a flag of the same name.
csv.READING = reading.NAMES
csv.options_from = reading.from_flags

---@class TableSource
---@field description string
---@field rows_read integer dropped ones included; titles, units and totals are not rows
---@field dropped integer
---@field first_dropped_line? integer
---@field decimal string
---@field decimal_known boolean the file or the user showed it

---@param selection Selection
---@return TableSource
local function source_of(selection)
  local survey, decimal = selection.survey, selection.notation.decimal
  return {
    description = layouts.describe(selection.layout, survey.encoding, decimal), rows_read = survey.rows,
    dropped = survey.unusable, first_dropped_line = survey.unusable_lines[1], decimal = decimal,
    decimal_known = selection.notation.declared or selection.notation.evidence > 0,
  }
end

---@param selection Selection
---@return string[] columns the used ones that lack a value somewhere, each with how often
local function incomplete_columns(selection)
  local found = {}
  for i, column in ipairs(selection.survey.columns) do
    local plan, lacking = selection.plans[i], column.missing.count + column.infinite.count
    if plan.levels then
      lacking = column.too_many_levels and column.missing.count or selection.survey.rows
      for _, level in ipairs(column.too_many_levels and {} or column.levels) do lacking = lacking - level.count end
    end
    if plan.use and lacking > 0 then
      found[#found + 1] = ("%s in %s"):format(text.count(lacking), names.quote(selection.layout.names[i]))
    end
  end
  return found
end

---@param selection Selection
---@return string
local function locate_unusable(selection)
  local survey, columns = selection.survey, incomplete_columns(selection)
  local lines = survey.unusable_lines
  local others = table.concat(lines, ", ", 2) .. (survey.unusable > #lines and ", ..." or "")
  return ("%s line %d%s%s"):format(#lines > 1 and "the first at" or "at", lines[1],
    #lines > 1 and ", then " .. others or "", #columns > 0 and (" (missing: %s)"):format(text.list(columns)) or "")
end

---@class CsvOptions: ReadingOptions
---@field x? string|string[]
---@field y string|string[]
---@field quiet? boolean

---A dataset from a table. Without `x`, every other usable column is an input; text becomes
---indicators. Rows with a missing value are left out, with a notice. Where the file is ambiguous,
---`delimiter`, `decimal`, `header`, `encoding`, `missing` and `categories` say how to read it.
---
---    frm.data.csv(frm.data.path "sacramento.csv", { x = { "sqft", "beds" }, y = "price" })
---@param path string
---@param options CsvOptions
---@return Dataset
function csv.csv(path, options)
  local where = "frm.data.csv"
  check.value(where, "the file's name", path, "string!")
  local settings = reading.settle(where, options, { x = "any", y = "any!", quiet = "boolean" })
  local y_names = reading.column_names(where, "y", options.y)
  local x_names = options.x and reading.column_names(where, "x", options.x) or {}
  local reader <close> = core.open_table(path, settings.encoding)
  local wanted = table.move(x_names, 1, #x_names, #y_names + 1, check.merge(y_names))
  local layout = layouts.find(reader, path, settings, wanted)

  local function find(name) return names.find(layout, name) end
  local targets, inputs, categories = tree.map(y_names, find), options.x and tree.map(x_names, find) or nil, {}
  for _, name in ipairs(settings.categories) do categories[find(name)] = true end
  local selection = passes.run(reader, layout, {
    settings = settings, labelled = categories,
    select = function(candidate) candidate:choose(inputs, targets, categories) end,
  })
  local survey, notes = selection.survey, selection.notes
  if #selection.features > 0 and survey.unusable == survey.rows then
    check.fail("%s: no row has a value in all the chosen columns (missing: %s)", path,
      text.list(incomplete_columns(selection)))
  end
  if #selection.x_names == 0 then
    check.fail("%s: there is no column to predict from%s", path, #notes > 0 and "; " .. table.concat(notes, "; ") or "")
  end
  if survey.unusable > 0 then
    selection:note("%s with a missing value left out, %s", text.count(survey.unusable, "row"),
      locate_unusable(selection))
  end

  local x, y, lines = reader:tensors()
  local data = dataset.of_finite(x, y)
  data.x_names, data.y_names, data.lines, data.notes = selection.x_names, selection.y_names, lines, notes
  data.source = source_of(selection)
  dataset.set_features(data, selection.features)
  if not options.quiet then notice.each(notes) end
  return data
end

---Features may come from a saved model, so nothing about them is taken on trust.
---@param where string
---@param features any
local function check_features(where, features)
  check.value(where, "the list of features", features, "table!")
  if #features == 0 then check.fail("%s: there are no features", where) end
  for _, feature in ipairs(features) do
    check.options(where, feature, { name = "string!", levels = "table" })
    if feature.levels and #feature.levels == 0 then
      check.fail("%s: %s has no levels", where, names.quote(feature.name))
    end
    for _, level in ipairs(feature.levels or {}) do check.value(where, "a level", level, "string!") end
  end
end

---@class TableInputs
---@field x Tensor [rows, encoded columns], with zeros in unusable rows
---@field usable Tensor [rows] of 0 and 1
---@field lines Tensor [rows]
---@field notes string[]
---@field source TableSource `dropped` counts the unusable rows

---Every row of a table, encoded as an earlier dataset's `features` were. `categories` is ignored,
---since the features settle that. `fitted_decimal` is that dataset's `source.decimal`, which helps
---with a file too small to show its own.
---@param path string
---@param features Feature[]
---@param options? table ReadingOptions, and `fitted_decimal`
---@return TableInputs
function csv.inputs(path, features, options)
  local where = "csv.inputs"
  check.value(where, "the file's name", path, "string!")
  check_features(where, features)
  local settings = reading.settle(where, options, { fitted_decimal = { ".", "," }, quiet = "boolean" })
  local reader <close> = core.open_table(path, settings.encoding)
  local layout = layouts.find(reader, path, settings, tree.map(features, function(feature) return feature.name end))
  local positions = tree.map(features, function(feature) return names.find(layout, feature.name) end)
  local selection = passes.run(reader, layout, {
    settings = settings, keep_every_row = true, expected_decimal = options and options.fitted_decimal,
    select = function(candidate)
      for i, feature in ipairs(features) do candidate:add(positions[i], "x", feature.levels) end
    end,
  })
  local survey = selection.survey
  if survey.unusable > 0 then
    selection:note("%s cannot be used, %s", text.count(survey.unusable, "row"), locate_unusable(selection))
  end
  for _, i in ipairs(positions) do
    local unseen = survey.columns[i].unseen
    if unseen.count > 0 then
      selection:note("%s is a category that the fit never saw; %s had an unknown one",
        numbers.locate(unseen, layout.names[i]), text.count(unseen.count, "row"))
    end
  end
  local x, _, lines, usable = reader:tensors()
  return { x = x, usable = usable, lines = lines, notes = selection.notes, source = source_of(selection) }
end

---Where a table that comes with frmlab lies: "sacramento.csv" or "engel.csv".
---
---    frm.data.path "engel.csv"
---@param name string
---@return string
function csv.path(name)
  return ("%s/scenes/data/%s"):format(core.root, name)
end

return csv
