-- What the reports of `frmlab fit` share: paragraphs, notes, what was read, and a list that fits the screen.
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local layout = {}

local WIDTH = 80
local HEIGHT = 35 -- a window of 36 lines, less the prompt
local LEAST_LISTED = 6
local MOST_NOTES_ALIKE = 3
local LEAST_P_VALUE = 0.001

---@param paragraph string
---@param indent? string of every line; two spaces by default
---@return string
function layout.wrapped(paragraph, indent)
  indent = indent or "  "
  local lines = { indent }
  for word in core.printable(paragraph):gmatch "%S+" do
    local line = lines[#lines]
    if line ~= indent and core.width(line .. " " .. word) > WIDTH then
      lines[#lines + 1] = indent .. word
    else
      lines[#lines] = line .. (line == indent and "" or " ") .. word
    end
  end
  return table.concat(lines, "\n")
end

---@param notes string[]
---@param pattern string captures the column that a note of some kind is about
---@param summary string takes the list of those columns
---@return string[] notes with one in place of many of that kind
local function folded(notes, pattern, summary)
  local others, columns = {}, {}
  for _, note in ipairs(notes) do
    local column = note:match(pattern)
    table.insert(column and columns or others, column or note)
  end
  if #columns <= MOST_NOTES_ALIKE then return notes end
  table.insert(others, 1, summary:format(text.list(columns)))
  return others
end

---@param notes string[]
---@param full? boolean each dropped column keeps its own note
---@return string? section nil without any
function layout.notes(notes, full)
  if #notes == 0 then return nil end
  if not full then
    notes = folded(notes, "^(.-) is .* so it was dropped", "%s follow from other columns, so they were dropped")
  end
  notes = folded(notes, "^column (.-) holds text, read as",
    "columns %s hold text, read as categories; --json lists their levels")
  local items = tree.map(notes, function(note) return "  -" .. layout.wrapped(note, "    "):sub(4) end)
  return "Notes\n" .. table.concat(items, "\n")
end

---@param verdict Verdict
---@return string section
function layout.verdict(verdict)
  return "Verdict\n" .. layout.wrapped(verdict.text)
end

---@param data Dataset
---@return string
function layout.inputs(data)
  return text.list(tree.map(data.features, function(feature)
    return feature.levels and ("%s (baseline %s)"):format(feature.name, feature.levels[1]) or feature.name
  end))
end

---@param path string
---@param data Dataset
---@param task string a sentence that says what is predicted from what
---@return string section
function layout.reading(path, data, task)
  local file = ("%s: %s"):format(path == "-" and "standard input" or path, data.source.description)
  local of_all = data.source.rows_read > #data and " of " .. text.count(data.source.rows_read) or ""
  local weighted = data.weights and ", weighted by " .. data.weights_column or ""
  local ordered = data.time and ", in the order of " .. data.time_column or ""
  local rows = ("%s used%s%s%s."):format(text.count(#data, "row"), of_all, weighted, ordered)
  return core.printable(file) .. "\n" .. layout.wrapped(rows .. " " .. task)
end

---@param value number
---@return string empty if it is not known
function layout.p_value(value)
  if value ~= value then return "" end
  if value < LEAST_P_VALUE then return "<" .. LEAST_P_VALUE end
  return ("%.3f"):format(value)
end

---@param report string
---@return integer
local function count_lines(report)
  return select(2, report:gsub("\n", "")) + 1
end

---Only the list of coefficients is shortened, since a note may be a warning.
---@param render fun(listed: integer): string the report, with so many of its coefficients
---@param count integer of them all
---@return string report that fits one screen, if the notes allow it
function layout.on_one_screen(render, count)
  local listed = math.min(count, HEIGHT)
  local report = render(listed)
  while listed > LEAST_LISTED and count_lines(report) > HEIGHT do
    listed = listed - 1
    report = render(listed)
  end
  return report
end

return layout
