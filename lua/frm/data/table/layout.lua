-- How a table is laid out: its delimiter, its columns' names and where its rows start.
local check = require "frm.base.check"
local header = require "frm.data.table.header"
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local options = require "frm.data.table.options"
local samples = require "frm.data.table.sample"
local sheets = require "frm.data.table.sheets"
local tree = require "frm.base.tree"

local layout = {}

---@class TableLayout
---@field path string for messages; with the sheet, if the file is a workbook
---@field sheet? ChosenSheet
---@field delimiter string
---@field header? integer its line
---@field names string[]
---@field keys string[] the names, loosely
---@field first_line integer
---@field least_fields integer
---@field notes string[]

local MOST_UNIT_ROWS = 2
local DESCRIPTIONS = {
  ["\t"] = "tab-separated", [";"] = "semicolon-separated", [","] = "comma-separated", [" "] = "space-separated",
  [options.WIDE_SPACES] = "space-aligned", [options.NO_DELIMITER] = "one-column",
}

---@param found TableLayout
---@param format string
---@param ... any
local function note(found, format, ...)
  table.insert(found.notes, format:format(...))
end

---@param row SampledRow
---@param first_data? SampledRow
---@param delimiter string
---@return string[] names without a marker such as "#" or "Data:" that stands above no column
local function names_in(row, first_data, delimiter)
  local starts_with_marker = row.cells[1] == "#" or row.cells[1]:find ":$"
  local has_surplus = first_data and #row.cells > #first_data.cells
  local first = samples.is_spaces(delimiter) and starts_with_marker and has_surplus and 2 or 1
  return table.move(row.cells, first, #row.cells, 1, {})
end

---@param found TableLayout
---@param sample TableSample
---@param position integer
local function use_header(found, sample, position)
  local row = sample.rows[position]
  found.header = row.line
  found.first_line = row.next_line
  found.names = names_in(row, sample.rows[position + 1], sample.delimiter)
  if header.lacks_row_names(sample, position) then
    table.insert(found.names, 1, "")
    note(found, "line %d has one name too few: column 1 was taken for row names", row.line)
  end
  for i = position + 1, position + MOST_UNIT_ROWS do
    local units = sample.rows[i]
    if not header.holds_units(units, header.numeric_columns(sample, i + 1)) then break end
    found.first_line = units.next_line
    local quote = names.quote(table.concat(units.cells, " "):match "^%s*(.*%S)")
    note(found, "line %d was left out: it looks like units, not data (%s)", units.line, quote)
  end
end

---@param found TableLayout
---@param sample TableSample
---@param position integer of the header
local function note_numbers_above(found, sample, position)
  local row = sample.rows[position]
  for i = 1, position - 1 do
    local other = sample.rows[i]
    if #other.cells == #row.cells and other.numbers > 1 then
      return note(found, "the numbers above the header on line %d were left out", row.line)
    end
  end
end

---@param found TableLayout
---@param row SampledRow the first
local function number_the_columns(found, row)
  found.first_line = row.line
  found.names = tree.map(row.cells, function(_, j) return tostring(j) end)
end

---People count the line of names among those to skip, so a table that starts with data may have them just above.
---@param found TableLayout
---@param row SampledRow
---@param skipped? SampledRow the last line that was skipped
local function start_with_data(found, row, skipped)
  number_the_columns(found, row)
  local names_above = skipped and skipped.numbers == 0 and names_in(skipped, row, found.delimiter) or {}
  local has_names_above = #names_above == #row.cells
  if skipped and has_names_above and skipped.matches > 0 then
    found.header = skipped.line
    found.names = names_above
    return note(found, "the columns' names were taken from line %d, the last that was skipped", skipped.line)
  end
  if header.counts_up(row) and not has_names_above then
    check.fail("%s: line %d: %s could be column names or data; give --header %d or --header none (option header)",
      found.path, row.line, names.quote(table.concat(row.cells, " ")), row.line)
  end
  note(found, "line %d holds numbers, so it was read as data and the columns are called 1 to %d", row.line, #row.cells)
end

---@param found TableLayout
---@param sample TableSample
---@param declared? integer|"none" the header's line
---@param skipped? SampledRow
local function find_names(found, sample, declared, skipped)
  if math.type(declared) then
    if sample.rows[1].line ~= declared then
      check.fail("%s: line %d is blank, so it cannot be the header (--header, option header)", found.path, declared)
    end
    return use_header(found, sample, 1)
  end
  local numeric = header.numeric_columns(sample, 1)
  local named = not declared and header.with_wanted_names(sample, numeric)
  if not named and sample.problem then check.fail("%s", sample.problem) end
  local position = named or header.first_wide_row(sample, numeric)
  local row = sample.rows[position]
  if declared == "none" then
    number_the_columns(found, row)
  elseif named or not header.looks_like_data(row, numeric) then
    note_numbers_above(found, sample, position)
    use_header(found, sample, position)
  else
    start_with_data(found, row, skipped)
  end
end

---@param reader core.TableReader
---@param path string
---@param settings TableSettings
---@return integer line the first that may belong to the table
---@return string? delimiter if it is known
local function find_start(reader, path, settings)
  local line = (settings.skip or 0) + 1
  local first = reader:sample(options.NO_DELIMITER, 1, 1)[1]
  local stated = first and first[1]:match "^[Ss][Ee][Pp]=([%p\t])%p*$" -- Excel's way to name the delimiter
  if math.type(settings.header) then
    if settings.header < line then
      check.fail("%s: the header's line, %d, is among the %d that are skipped (--header, --skip)", path,
        settings.header, settings.skip)
    end
    line = settings.header --[[@as integer]]
  elseif stated then
    line = math.max(line, 2)
  end
  return line, settings.delimiter or stated
end

---@param reader core.TableReader
---@param path string
---@param settings TableSettings
---@param wanted_names string[] columns that the table should have
---@return TableLayout
function layout.find(reader, path, settings, wanted_names)
  local wanted = {}
  for _, name in ipairs(wanted_names) do wanted[names.loosely(name)] = true end
  wanted[""] = nil
  local sheet = sheets.choose(reader, path, settings.sheet)
  if sheet then path = ("%s, sheet %s"):format(path, names.quote(sheet.name)) end
  local line, delimiter = find_start(reader, path, settings)
  if sheet then delimiter = "," end -- the rules for that delimiter hold for cells that come ready cut
  local sample = samples.best(reader, delimiter, line, wanted)
  if #sample.rows == 0 then
    if sample.problem then check.fail("%s", sample.problem) end
    check.fail("%s: the file holds no table%s", path, line > 1 and (" from line %d on"):format(line) or "")
  end
  local skipped = (settings.skip or 0) > 0 and reader:sample(sample.delimiter, settings.skip, 1)[1]
  local found = { path = path, delimiter = sample.delimiter, names = {}, sheet = sheet }
  found.notes = check.merge(sheet and sheet.notes or {})
  find_names(found, sample, settings.header, skipped and samples.judge(skipped, wanted) or nil)
  found.keys = tree.map(found.names, names.loosely)
  found.least_fields = #found.names
  while found.least_fields > 1 and found.names[found.least_fields] == "" do
    found.least_fields = found.least_fields - 1
  end
  return found
end

---@param found TableLayout
---@param encoding string
---@param decimal string
---@return string
function layout.describe(found, encoding, decimal)
  local form = DESCRIPTIONS[found.delimiter] or ("'%s'-separated"):format(found.delimiter)
  local names_line = found.header and "header on line " .. found.header or "no header"
  if found.sheet then return ("sheet %s of a workbook, %s"):format(names.quote(found.sheet.name), names_line) end
  return ("%s %s, %s, decimal %s"):format(form, encoding, names_line, numbers.MARK_NAMES[decimal])
end

return layout
