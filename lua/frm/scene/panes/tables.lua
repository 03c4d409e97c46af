-- A table in place of a scene's generated points: its knobs, and reading it.
local check = require "frm.base.check"
local csv = require "frm.data.csv"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local tables = {}

local HELP = {
  { "file", "a table, in place of generated points" }, { "x", "its input column" }, { "y", "its target column" },
  { "delimiter", "what separates its columns" }, { "decimal", "its decimal mark: point or comma" },
  { "header", "the line with its column names, or none" }, { "encoding", "its text encoding" },
  { "missing", "more spellings of a missing value" },
}

---@param knobs Knob[] the scene's own
---@return Knob[] knobs with those of a table after them
function tables.knobs(knobs)
  for _, entry in ipairs(HELP) do
    knobs[#knobs + 1] = { name = entry[1], default = "", shown = false, help = entry[2] }
  end
  return knobs
end

---@param values table the knobs'
---@return string[] settings that decide what is read
function tables.settings(values)
  return tree.map(HELP, function(entry) return values[entry[1]] end)
end

---@param values table
---@return Dataset
local function read(values)
  if values.y == "" then check.fail "file= needs y=COLUMN, and x=COLUMN too unless there are just two" end
  local options = check.merge(csv.options_from(values), { x = values.x ~= "" and values.x or nil, y = values.y })
  local data = csv.csv(values.file, options)
  if #data.features == 1 and data.features[1].levels then check.fail "x= must name a column of numbers" end
  if #data.x_names > 1 then check.fail("choose one input with x=COLUMN: %s", text.list(data.x_names)) end
  if #data < 3 or data.x:var():item() == 0 then
    check.fail("%s needs at least 3 rows, and more than one value of %s", values.file, data.x_names[1])
  end
  return data
end

---@param run Run
---@return Dataset? data of one input, read once for all runs; nil if no file is named
function tables.read(run)
  local values = run.knobs
  if values.file ~= "" then return run:keep("table", tables.settings(values), function() return read(values) end) end
  if values.x .. values.y ~= "" then check.fail "the columns x= and y= need file=" end
end

return tables
