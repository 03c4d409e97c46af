-- Datasets from tables in files. docs/tables.md gives the rules.
local account = require "frm.data.table.account"
local check = require "frm.base.check"
local classes = require "frm.data.table.classes"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local features = require "frm.data.features"
local grouping = require "frm.data.table.grouping"
local layouts = require "frm.data.table.layout"
local names = require "frm.data.table.names"
local new_rows = require "frm.data.new_rows"
local notice = require "frm.base.notice"
local passes = require "frm.data.table.passes"
local reading = require "frm.data.table.options"
local timing = require "frm.data.table.timing"
local tree = require "frm.base.tree"
local weighting = require "frm.data.table.weighting"

local csv = {}

---The options that say how a file is written. Each is also a flag of the same name.
csv.READING = reading.NAMES
csv.options_from = reading.from_flags
csv.inputs = new_rows.read

local PUBLIC_RULES = {
  x = "any", y = "any", group = "string", weights = "string", time = "string", like = "any", quiet = "boolean",
}

---@class CsvOptions: ReadingOptions
---@field x? string|string[]
---@field y? string|string[] needed, unless `like` gives it
---@field group? string the column that names each row's group
---@field time? string the column of numbers or dates that puts the rows in order
---@field weights? string the column that says how much each row counts
---@field classes? boolean csv.read only: a single target may hold categories
---@field terms? string model terms as R writes them, in place of x and y
---@field like? Dataset from another table, whose columns and categories this one is to have
---@field quiet? boolean

---@class TableRequest
---@field x_names? string[] without them, every usable column is an input
---@field y_names string[]
---@field features? Feature[] if an earlier table has settled the inputs
---@field decimal? string that table's mark
---@field group? string
---@field weights? string
---@field time? string
---@field may_classify? boolean
---@field classes? string[] if an earlier table has settled them
---@field coded? boolean
---@field choose_x? ChooseInputs once the names are known; x_names then only help to find the header

---@class ChosenInputs
---@field [integer] string
---@field without? string[] columns that must exist, but are no inputs
---@field others? boolean every other usable column is an input too, and all stand in the file's order

---@alias ChooseInputs fun(columns: string[]): ChosenInputs? from the names of all columns but the targets

---@param where string
---@param options CsvOptions
---@return TableRequest
local function request_like(where, options)
  local like = options.like --[[@as Dataset]]
  if getmetatable(like) ~= dataset.methods or not like.features then
    check.fail("%s: like must be a dataset from frm.data.csv", where)
  end
  for _, name in ipairs { "x", "categories", "labels" } do
    if options[name] ~= nil then check.fail("%s: %s does not go with like, which settles the inputs", where, name) end
  end
  features.check(where, like.features)
  local request = { features = like.features, x_names = features.names(like.features) }
  request.y_names = reading.column_names(where, "y", options.y or like.y_names)
  request.group = options.group or like.group_column
  request.weights = options.weights or like.weights_column
  request.time = options.time or like.time_column
  request.classes = like.classes
  if like.source and like.source.decimal_known then request.decimal = like.source.decimal end
  return request
end

---@param where string
---@param options CsvOptions
---@return TableRequest
local function request_of(where, options)
  if options.like ~= nil then return request_like(where, options) end
  check.value(where, "y", options.y, "any!")
  return {
    y_names = reading.column_names(where, "y", options.y),
    x_names = options.x and reading.column_names(where, "x", options.x) or nil,
    group = options.group,
    weights = options.weights,
    time = options.time,
    may_classify = options.classes,
  }
end

---@param selection Selection
---@param request TableRequest
---@param targets integer[]
---@param categories table<integer, boolean>
local function add_targets(selection, request, targets, categories)
  selection:refuse_subtotals(categories)
  local first = targets[1]
  if #targets == 1 and request.classes then return classes.add_known(selection, first, request.classes) end
  if #targets == 1 and request.may_classify and classes.add(selection, first, categories[first]) then return end
  selection:add_targets(targets, categories)
end

---@param layout TableLayout
---@param chosen? ChosenInputs
---@return integer[]? inputs
---@return table<integer, boolean>? wishes in their place: the columns that must or must not be among the usable ones
local function find_chosen(layout, chosen)
  if not chosen then return nil end
  local inputs, wishes = {}, {}
  for _, name in ipairs(chosen.without or {}) do wishes[names.find(layout, name)] = false end
  for i, name in ipairs(chosen) do
    inputs[i] = names.find(layout, name)
    wishes[inputs[i]] = true
  end
  if chosen.others then return nil, wishes end
  return inputs
end

---@param reader core.TableReader
---@param path string
---@param settings TableSettings
---@param request TableRequest
---@return Selection
local function read_for_fitting(reader, path, settings, request)
  local x_names = request.x_names or {}
  local wanted = table.move(x_names, 1, #x_names, #request.y_names + 1, check.merge(request.y_names))
  wanted[#wanted + 1] = request.group
  wanted[#wanted + 1] = request.weights
  wanted[#wanted + 1] = request.time
  local layout = layouts.find(reader, path, settings, wanted)
  local function find(name) return names.find(layout, name) end
  local targets = tree.map(request.y_names, find)
  local group = request.group and find(request.group)
  local weights = request.weights and find(request.weights)
  local time = request.time and find(request.time)
  local inputs, wishes ---@type integer[]?, table<integer, boolean>?
  local categories = {}
  if request.features then
    inputs = names.find_inputs(layout, x_names, request.y_names)
    for i, feature in ipairs(request.features) do categories[inputs[i]] = feature.levels ~= nil end
  elseif request.choose_x then
    local chosen = request.choose_x(names.all_but(layout, { group or targets[1], table.unpack(targets) }))
    inputs, wishes = find_chosen(layout, chosen)
  elseif request.x_names then
    inputs = tree.map(x_names, find)
  end
  for _, name in ipairs(settings.categories) do categories[find(name)] = true end

  local function select(selection)
    add_targets(selection, request, targets, categories)
    if group then grouping.add(selection, group, { is_declared = categories[group] }) end
    if weights then weighting.add(selection, weights) end
    if time then timing.add(selection, time) end
    if request.features then
      selection:add_features(inputs, request.features)
    else
      selection:add_inputs(inputs, categories, wishes)
    end
    if request.coded then selection:code_levels() end
  end
  local labelled = check.merge(categories, group and { [group] = true } or {})
  local dated = request.features and features.dated(inputs --[[@as integer[] ]], request.features) or {}
  if time then dated[time] = true end
  return passes.run(reader, layout, {
    settings = settings, select = select, labelled = labelled, expected_decimal = request.decimal,
    dated = dated, weight_column = weights, time_column = time,
  })
end

---@param selection Selection
---@param lack string what makes a row unusable
local function require_rows_and_inputs(selection, lack)
  local path = selection.layout.path
  if #selection.features > 0 and selection.survey.unusable == selection.survey.rows then
    check.fail("%s: no row has %s in all the chosen columns%s", path, lack, account.incomplete_columns(selection))
  end
  if #selection.x_names == 0 then
    local reasons = table.concat(selection.notes, "; ")
    check.fail("%s: there is no column to predict from%s", path, reasons ~= "" and "; " .. reasons or "")
  end
end

---@param path string
---@param options CsvOptions
---@param choose_x? ChooseInputs a pipe can be read only once, so the choice cannot come from an earlier look
---@param coded? boolean x is coded, if coded.levels gives its features any
---@return Dataset
function csv.read(path, options, choose_x, coded)
  local where = "frm.data.csv"
  check.value(where, "the file's name", path, "string!")
  local rules = check.merge(PUBLIC_RULES, { classes = "boolean" })
  local settings = reading.settle(where, options, rules)
  local request = request_of(where, options or {})
  request.choose_x = choose_x
  request.coded = coded
  local reader <close> = core.open_table(path, settings.encoding)
  local selection = read_for_fitting(reader, path, settings, request)
  if request.features then
    require_rows_and_inputs(selection, "a value or a known category")
    account.note_unusable(selection, "with a missing value or an unknown category left out")
  else
    require_rows_and_inputs(selection, "a value")
    account.note_unusable(selection, "with a missing value left out")
  end

  local x, y, lines, _, weights, times = reader:tensors()
  local data = dataset.of_finite(x, y)
  if request.group then
    data.y = y:slice(2, 1, #selection.y_names)
    data.group, data.group_names = grouping.read(selection, y)
    data.group_column = names.of(selection.layout, selection.group_position)
  end
  local function name_in_file(name) return names.of(selection.layout, names.find(selection.layout, name)) end
  if request.weights then data.weights, data.weights_column = weights, name_in_file(request.weights) end
  if request.time then data.time, data.time_column = times, name_in_file(request.time) end
  data.time_dates = selection.time_dates
  if selection.classes then data.y, data.classes = data.y + 1, selection.classes end
  data.x_names = selection.x_names
  data.y_names = selection.y_names
  data.lines = lines
  data.notes = selection.notes
  data.source = account.source(selection)
  dataset.set_features(data, selection.features)
  if not options.quiet then notice.each(data.notes) end
  return data
end

---A dataset from a table. Without `x`, every other usable column is an input; text becomes
---indicators. Rows with a missing value are left out, with a notice. `like = train` gives a test file
---the columns and categories of a training file. `group` names the column that says which rows belong
---together, `weights` one that says how much each counts, and `time` one of numbers or dates that puts them in
---order. Where the file is ambiguous, `delimiter`, `decimal`, `header`, `skip`, `footer`, `encoding`, `missing`,
---`labels` and `categories` say how to read it.
---The file may be an Excel workbook, and `sheet` then chooses a sheet by name or number.
---`terms = "log(price) ~ sqft * type"` builds x and y as R would.
---
---    frm.data.csv(frm.data.path "sacramento.csv", { x = { "sqft", "beds" }, y = "price" })
---@param path string
---@param options CsvOptions
---@return Dataset
function csv.csv(path, options)
  check.value("frm.data.csv", "the file's name", path, "string!")
  local has_terms = type(options) == "table" and (options.terms or type(options.like) == "table" and options.like.terms)
  if has_terms then return require("frm.data.terms").dataset(path, options) end
  reading.settle("frm.data.csv", options, PUBLIC_RULES)
  return csv.read(path, options)
end

---Where a table that comes with frmlab lies: "sacramento.csv", "ames.csv" or "engel.csv".
---
---    frm.data.path "engel.csv"
---@param name string
---@return string
function csv.path(name)
  return ("%s/scenes/data/%s"):format(core.root, name)
end

return csv
