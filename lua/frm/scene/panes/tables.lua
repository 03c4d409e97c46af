-- The user's own table and model, in place of a scene's generated ones.
local check = require "frm.base.check"
local csv = require "frm.data.csv"
local formula = require "frm.model.formula"
local Session = require "frm.scene.session"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local tables = {}

local FEWEST_ROWS = 3
local KNOBS = {
  { name = "file", help = "This names a table of your own, to use in place of generated points." },
  { name = "x", help = "This names the table's input column." },
  { name = "y", help = "This names the table's target column." },
  { name = "delimiter", help = "This says what separates the table's columns." },
  { name = "decimal", help = "This says whether the table's decimal mark is a point or a comma." },
  { name = "header", help = "This is the number of the line with the table's column names, or none." },
  { name = "encoding", help = "This names the table's text encoding, such as windows-1251." },
  { name = "missing", help = "This lists more ways in which the table spells a missing value." },
  { name = "sheet", help = "This is the name or the number of the sheet, if the table is an Excel workbook." },
}

---A scene's knobs, followed by those that name a table: file, x, y, and how to read it.
---
---    frm.panes.table_knobs { { name = "rows", default = 20 } }
---@param knobs Knob[] the scene's own; this list is extended
---@return Knob[]
function tables.knobs(knobs)
  check.value("frm.panes.table_knobs", "the list of knobs", knobs, "table!")
  for _, knob in ipairs(KNOBS) do table.insert(knobs, check.merge(knob, { default = "", shown = false })) end
  return knobs
end

---The values of the knobs that name a table, as inputs of run:keep for whatever depends on that table.
---
---    frm.panes.table_settings { file = "sales.csv", x = "area", y = "price" }
---@param values table a run's knobs
---@return string[]
function tables.settings(values)
  check.value("frm.panes.table_settings", "the table of knobs", values, "table!")
  return tree.map(KNOBS, function(knob) return values[knob.name] or "" end)
end

---@param typed string
---@param most_inputs integer
---@return string|string[] names a scene of one input can thus use a column whose name has a comma
local function input_names(typed, most_inputs)
  if most_inputs == 1 then return typed end
  local names = {}
  for name in typed:gmatch "[^,]+" do table.insert(names, name:match "^%s*(.-)%s*$") end
  return names
end

---@param data Dataset
---@param most_inputs integer
local function check_inputs(data, most_inputs)
  if #data.features > most_inputs then
    local advice = most_inputs == 1 and "one input with x=COLUMN"
      or ("at most %d inputs with x=COLUMN,COLUMN"):format(most_inputs)
    check.fail("choose %s: %s", advice, text.list(data.x_names))
  end
  for _, feature in ipairs(data.features) do
    if feature.levels then check.fail("x= must name a column of numbers, but '%s' holds text", feature.name) end
  end
end

---@param values table
---@param most_inputs integer
---@return Dataset
local function read(values, most_inputs)
  if values.y == "" then check.fail "file= needs y=COLUMN, and x=COLUMN too unless there are just two" end
  local options = check.merge(csv.options_from(values), { y = values.y })
  if values.x ~= "" then options.x = input_names(values.x, most_inputs) end
  local data = csv.csv(values.file, options)
  check_inputs(data, most_inputs)
  for column, name in ipairs(data.x_names) do
    if #data < FEWEST_ROWS or data.x:column(column):var():item() == 0 then
      check.fail("%s needs at least %d rows, and more than one value of %s", values.file, FEWEST_ROWS, name)
    end
  end
  return data
end

---The table that a run's knobs name, or nil if they name none. It is read once for all runs. It has one input, unless
---`most_inputs` allows more, which the knob x then lists with commas between.
---
---    frm.scene { name = "mine", knobs = frm.panes.table_knobs {},
---      setup = function(run) run.data = frm.panes.read_table(run) or frm.dataset { x = { 1 }, y = { 2 } } end }
---@param run Run
---@param most_inputs? integer
---@return Dataset?
function tables.read(run, most_inputs)
  Session.check_run("frm.panes.read_table", run)
  check.value("frm.panes.read_table", "the number of inputs", most_inputs, "count")
  local values = run.knobs
  if not values.file then check.fail "frm.panes.read_table: the scene needs the knobs of frm.panes.table_knobs" end
  if values.file ~= "" then
    return run:keep("table", tables.settings(values), function() return read(values, most_inputs or 1) end)
  end
  if values.x ~= "" or values.y ~= "" then check.fail "the columns x= and y= need file=" end
end

---The model that a user has typed into a knob: a formula in x, or a Lua file that returns a model.
---
---    frm.panes.read_model("a * x ^ b", "a=2,b=0.5")
---@param typed string
---@param start? string a formula's parameters
---@return Model
function tables.read_model(typed, start)
  check.value("frm.panes.read_model", "the formula or file", typed, "string!")
  check.value("frm.panes.read_model", "start", start, "string")
  if typed:find "%.lua$" then return formula.from_script(typed) end
  return formula.formula(typed, { start = formula.parse_start(start or "") })
end

return tables
