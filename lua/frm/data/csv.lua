-- Datasets from tables in files.
local check = require "frm.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local notice = require "frm.notice"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.text"
local tree = require "frm.tree"

local csv = {}

---@param name string
---@return string
local function loosely(name)
  return (name:lower():gsub("[%s_]+", " "):gsub("^ ", ""):gsub(" $", ""))
end

---An exact name wins; failing that, case, spaces and underscores do not matter.
---@param path string
---@param columns core.Column[]
---@param wanted string
---@return core.Column
local function find_column(path, columns, wanted)
  check.value("frm.data.csv", "a column's name", wanted, "string!")
  for _, simplify in ipairs { tostring, loosely } do
    local found = {}
    for i, column in ipairs(columns) do
      if simplify(column.name) == simplify(wanted) then found[#found + 1] = i end
    end
    if #found == 1 then return columns[found[1]] end
    if #found > 1 then
      check.fail("%s: columns %s are all called '%s'; rename them", path, text.list(found), core.printable(wanted))
    end
  end
  check.fail("%s: %s", path, check.unknown("column", wanted, tree.map(columns, function(c) return c.name end)))
  return columns[1]
end

---@param path string
---@param column core.Column
local function require_numbers(path, column)
  local name = core.printable(column.name)
  if column.text then
    check.fail("%s: line %d: '%s' in column '%s' is not a number", path, column.text_line,
      core.printable(column.text), name)
  end
  if column.numbers == 0 then check.fail("%s: column '%s' is empty", path, name) end
end

---@param columns core.Column[]
---@param targets core.Column[]
---@param notes string[]
---@return core.Column[]
local function other_numeric_columns(columns, targets, notes)
  local chosen = {}
  for i, column in ipairs(columns) do
    if not check.index_of(targets, column) then
      if column.numbers > 0 and column.name ~= "" then
        chosen[#chosen + 1] = column
      elseif column.text or column.numbers > 0 then
        notes[#notes + 1] = column.name == "" and ("column %d was left out: it has no name"):format(i)
          or ("column '%s' was left out: it holds text"):format(core.printable(column.name))
      end
    end
  end
  return chosen
end

---@param path string
---@param x Tensor
---@param y Tensor
---@param lines Tensor
---@param notes string[]
---@return Tensor x, Tensor y, Tensor lines
local function drop_incomplete_rows(path, x, y, lines, notes)
  if not (core.find_nonfinite(x) or core.find_nonfinite(y)) then return x, y, lines end
  local complete = x:isfinite():min(2) * y:isfinite():min(2)
  local count = math.floor(complete:sum():item())
  if count == 0 then check.fail("%s: no row has a number in all the chosen columns", path) end
  notes[#notes + 1] = ("%s with a missing value left out, the first at line %d"):format(
    text.count(#x - count, "row"), lines[complete:argmin():item()]:item())
  local kept = (-complete):argsort():slice(1, 1, count)
  return x:take(kept), y:take(kept), lines:take(kept)
end

---A dataset from a table with a header row. Without `x`, every other numeric column is an input.
---Rows with a missing value are left out, with a notice.
---
---    frm.data.csv(frm.data.path "sacramento.csv", { x = { "sqft", "beds" }, y = "price" })
---@param path string
---@param options { x?: string|string[], y: string|string[], quiet?: boolean }
---@return Dataset
function csv.csv(path, options)
  check.value("frm.data.csv", "the file's name", path, "string!")
  check.options("frm.data.csv", options, { x = "any", y = "any!", quiet = "boolean" })
  local columns, lines = core.read_table(path)
  local function find(names)
    return tree.map(type(names) == "table" and names or { names },
      function(name) return find_column(path, columns, name) end)
  end
  local notes, targets = {}, find(options.y)
  local inputs = options.x and find(options.x) or other_numeric_columns(columns, targets, notes)
  if #inputs == 0 then check.fail("%s: there is no numeric column to predict from", path) end

  local function gather(chosen)
    for _, column in ipairs(chosen) do require_numbers(path, column) end
    return reshaping.concat(tree.map(chosen, function(column) return column.values end), 2),
      tree.map(chosen, function(column) return column.name end)
  end
  local y, y_names = gather(targets)
  local x, x_names = gather(inputs)
  x, y, lines = drop_incomplete_rows(path, x, y, lines, notes)
  local data = dataset.new(path, x, y)
  data.x_names, data.y_names, data.lines, data.notes = x_names, y_names, lines, notes
  if not options.quiet then notice.each(notes) end
  return data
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
