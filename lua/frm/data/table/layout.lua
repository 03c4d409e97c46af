-- How a table is laid out, from its first records: the delimiter, the header and where the rows start.
local check = require "frm.base.check"
local core = require "frm.core"
local names = require "frm.data.table.names"
local options = require "frm.data.table.options"
local tree = require "frm.base.tree"

local layout = {}

---@class TableLayout
---@field path string
---@field delimiter string
---@field header? integer its line
---@field names string[]
---@field keys string[] the names, loosely
---@field first_line integer
---@field least_fields integer
---@field notes string[]

---@class SampledRow
---@field cells string[] trimmed
---@field kinds ("number"|"missing"|"text")[]
---@field filled integer cells that are not blank
---@field numbers integer
---@field matches integer cells that are wanted column names
---@field line integer
---@field next_line integer

---@class TableSample
---@field delimiter string
---@field rows SampledRow[] without the blank ones
---@field fields integer the commonest number of them
---@field votes integer the rows that have so many
---@field matches integer the most in one row
---@field problem? string

local SAMPLED_RECORDS, MOST_UNIT_ROWS, LONGEST_SOUGHT_NAME = 200, 2, 1000
local NONE, WIDE_SPACES = options.NO_DELIMITER, options.WIDE_SPACES

-- Earlier ones win a tie: commas and spaces also turn up inside numbers and names.
local DELIMITERS = { "\t", ";", "|", ",", " ", WIDE_SPACES, NONE }
local DESCRIPTIONS = {
  ["\t"] = "tab-separated", [";"] = "semicolon-separated", [","] = "comma-separated", [" "] = "space-separated",
  [WIDE_SPACES] = "space-aligned", [NONE] = "one-column",
}

---@param delimiter string
---@return boolean
local function is_spaces(delimiter)
  return delimiter == " " or delimiter == WIDE_SPACES
end

---@param record core.Record
---@param wanted table<string, boolean>
---@return SampledRow
local function judge(record, wanted)
  local row = { cells = {}, kinds = {}, filled = 0, numbers = 0, matches = 0, line = record.line }
  row.next_line = record.next_line
  local matched = {}
  for i, field in ipairs(record) do
    local cell, kind = core.read_cell(field)
    local is_number = kind ~= "text" and kind ~= "missing"
    row.cells[i], row.kinds[i] = cell, is_number and "number" or kind
    row.filled, row.numbers = row.filled + (cell ~= "" and 1 or 0), row.numbers + (is_number and 1 or 0)
    local key = not is_number and #cell <= LONGEST_SOUGHT_NAME and names.loosely(cell) or ""
    if wanted[key] and not matched[key] then row.matches, matched[key] = row.matches + 1, true end
  end
  return row
end

---@param reader core.TableReader
---@param delimiter string
---@param line integer
---@param wanted table<string, boolean>
---@param guessed boolean then a delimiter that splits nothing cannot win, and its rows are not judged
---@return TableSample
local function take_sample(reader, delimiter, line, wanted, guessed)
  local records, problem = reader:sample(delimiter, line, SAMPLED_RECORDS)
  local splits = delimiter == NONE or not guessed
  for _, record in ipairs(records) do splits = splits or #record > 1 end
  local sample, counts = { delimiter = delimiter, rows = {}, fields = 1, votes = 0, matches = 0, problem = problem }, {}
  for _, record in ipairs(splits and records or {}) do
    local row = judge(record, wanted)
    if #record == 1 and delimiter ~= NONE then row.matches = 0 end
    if row.filled > 0 then
      table.insert(sample.rows, row)
      counts[#record] = (counts[#record] or 0) + 1
      sample.matches = math.max(sample.matches, row.matches)
      if #record > 1 and counts[#record] >= sample.votes then sample.fields, sample.votes = #record, counts[#record] end
    end
  end
  return sample
end

---@param sample TableSample
---@return number
local function support(sample)
  if sample.delimiter == NONE then return 0.5 end
  if not is_spaces(sample.delimiter) then return sample.votes end
  return 2 * sample.votes > #sample.rows and 0.6 * sample.votes or 0
end

---The delimiter that reveals the most wanted names wins, and then the one that splits rows most evenly.
---@param reader core.TableReader
---@param candidates string[]
---@param line integer
---@param wanted table<string, boolean>
---@return TableSample
local function best_sample(reader, candidates, line, wanted)
  local best = take_sample(reader, candidates[1], line, wanted, #candidates > 1)
  local problem = best.problem
  for i = 2, #candidates do
    if candidates[i] == NONE and best.matches > 0 and support(best) >= 1 then break end
    local sample = take_sample(reader, candidates[i], line, wanted, true)
    if sample.matches > best.matches or (sample.matches == best.matches and support(sample) > support(best)) then
      best = sample
    end
    if not problem or sample.delimiter == "," then problem = sample.problem or problem end
  end
  if problem and best.matches == 0 and best.votes == 0 then check.fail("%s", problem) end
  return best
end

---@param sample TableSample
---@param first integer
---@return table<integer, boolean> columns where, from row `first` on, at least half of the values are numbers
local function numeric_columns(sample, first)
  local numeric, balance = {}, {}
  for i = first, #sample.rows do
    local kinds = sample.rows[i].kinds
    for j = 1, #kinds == sample.fields and #kinds or 0 do
      balance[j] = (balance[j] or 0) + (kinds[j] == "number" and 1 or kinds[j] == "text" and -1 or 0)
      numeric[j] = numeric[j] or kinds[j] == "number"
    end
  end
  for j in ipairs(numeric) do numeric[j] = numeric[j] and balance[j] >= 0 end
  return numeric
end

---@param row SampledRow
---@param numeric table<integer, boolean>
---@return boolean
local function has_text_among_numbers(row, numeric)
  for j, kind in ipairs(row.kinds) do
    if numeric[j] and kind == "text" then return true end
  end
  return false
end

---@param row SampledRow
---@param numeric table<integer, boolean>
---@return boolean
local function looks_like_data(row, numeric)
  return row.numbers > 0 and not has_text_among_numbers(row, numeric)
end

---Of rows that name as many wanted columns, titles and group names come before the true header.
---@param sample TableSample
---@param numeric table<integer, boolean>
---@return integer? position
local function row_with_wanted_names(sample, numeric)
  local best, position, data_began = { matches = 0, filled = 0, cells = {} }, nil, false
  for i, row in ipairs(sample.rows) do
    local fuller = row.filled > best.filled
    local closer = (fuller and #best.cells < sample.fields)
      or (has_text_among_numbers(row, numeric) and (fuller or (row.filled == best.filled and not data_began)))
    if looks_like_data(row, numeric) then
      data_began = true
    elseif row.matches > best.matches or (position and row.matches == best.matches and row.numbers == 0 and closer) then
      best, position, data_began = row, i, false
    end
  end
  return position
end

---@param sample TableSample
---@param numeric table<integer, boolean>
---@return integer position of the first row that is no title
local function first_wide_row(sample, numeric)
  for i, row in ipairs(sample.rows) do
    local is_data = #row.cells == sample.fields and looks_like_data(row, numeric)
    if is_data or (2 * row.filled > sample.fields and not row.cells[1]:find "^#") then return i end
  end
  return 1
end

---Years and column numbers are names that look like data.
---@param row SampledRow
---@return boolean
local function counts_up(row)
  local previous ---@type number?
  for j, cell in ipairs(row.cells) do
    if row.kinds[j] == "number" then
      local value = cell:find "^%d+$" and tonumber(cell)
      if not value or (previous and value ~= previous + 1) then return false end
      previous = value
    end
  end
  return row.numbers > 1
end

---@param row SampledRow?
---@param numeric table<integer, boolean>
---@return boolean
local function holds_units(row, numeric)
  if not row or row.numbers > 0 or #row.cells ~= #numeric then return false end
  local columns, units, bracketed = 0, 0, false
  for j, cell in ipairs(row.cells) do
    if numeric[j] then
      columns, bracketed = columns + 1, bracketed or cell:find "^[[(].*[])]$" ~= nil
      if row.kinds[j] == "text" and not cell:find "^%d" then units = units + 1 end
    end
  end
  return units > 0 and (columns > 1 or bracketed) -- alone, a word is as likely a typing error
end

---@param found TableLayout
---@param sample TableSample
---@param position integer
local function use_header(found, sample, position)
  local row = sample.rows[position]
  found.header, found.first_line, found.names = row.line, row.next_line, row.cells
  local first_data = sample.rows[position + 1]
  if is_spaces(sample.delimiter) and row.cells[1] == "#" and first_data and #row.cells > #first_data.cells then
    table.remove(found.names, 1)
  elseif (is_spaces(sample.delimiter) or sample.delimiter == "\t") and first_data
    and #row.cells == sample.fields - 1 and first_data.filled == sample.fields then
    table.insert(found.names, 1, "") -- R writes no name above its row names
    table.insert(found.notes, ("line %d has one name too few: column 1 was taken for row names"):format(row.line))
  end
  for i = position + 1, position + MOST_UNIT_ROWS do
    local units = sample.rows[i]
    if not holds_units(units, numeric_columns(sample, i + 1)) then break end
    found.first_line = units.next_line
    table.insert(found.notes, ("line %d was left out: it looks like units, not data (%s)"):format(units.line,
      names.quote(table.concat(units.cells, " "):match "^%s*(.*%S)")))
  end
end

---@param found TableLayout
---@param sample TableSample
---@param header? integer|"none"
local function find_names(found, sample, header)
  local numeric = numeric_columns(sample, 1)
  if math.type(header) then
    if sample.rows[1].line ~= header then
      check.fail("%s: line %d is blank, so it cannot be the header (--header, option header)", found.path, header)
    end
    return use_header(found, sample, 1)
  end
  local named = not header and row_with_wanted_names(sample, numeric)
  if not named and sample.problem then check.fail("%s", sample.problem) end
  local position = named or first_wide_row(sample, numeric)
  local row = sample.rows[position]
  if named or not (header or looks_like_data(row, numeric)) then
    local above = 0
    for i = 1, position - 1 do
      local other = sample.rows[i]
      if #other.cells == #row.cells and other.numbers > 1 then above = above + 1 end
    end
    if above > 0 then
      table.insert(found.notes, ("the numbers above the header on line %d were left out"):format(row.line))
    end
    return use_header(found, sample, position)
  end
  if not header and counts_up(row) then
    check.fail("%s: line %d: %s could be column names or data; give --header %d or --header none (option header)",
      found.path, row.line, names.quote(table.concat(row.cells, " ")), row.line)
  end
  found.first_line, found.names = row.line, tree.map(row.cells, function(_, j) return tostring(j) end)
  if not header then
    table.insert(found.notes, ("line %d holds numbers, so it was read as data and the columns are called 1 to %d")
      :format(row.line, #row.cells))
  end
end

---@param reader core.TableReader
---@param path string
---@param settings TableSettings
---@param wanted_names string[] columns that the table should have
---@return TableLayout
function layout.find(reader, path, settings, wanted_names)
  local wanted, line, delimiter = {}, 1, settings.delimiter
  for _, name in ipairs(wanted_names) do wanted[names.loosely(name)] = true end
  wanted[""] = nil
  local first = reader:sample(NONE, 1, 1)[1]
  local declared = first and first[1]:match "^[Ss][Ee][Pp]=([%p\t])%p*$" -- Excel's way to name it
  if declared then line, delimiter = 2, delimiter or declared end
  if settings.header and settings.header ~= "none" then line = settings.header --[[@as integer]] end

  local candidates = delimiter == " " and { " ", WIDE_SPACES } or delimiter and { delimiter } or DELIMITERS
  local sample = best_sample(reader, candidates, line, wanted)
  if #sample.rows == 0 then
    check.fail("%s", sample.problem or ("%s: the file holds no table%s"):format(path,
      line > 1 and (" from line %d on"):format(line) or ""))
  end
  local found = { path = path, delimiter = sample.delimiter, names = {}, notes = {} }
  find_names(found, sample, settings.header)
  found.keys, found.least_fields = tree.map(found.names, names.loosely), #found.names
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
  return ("%s %s, %s, decimal %s"):format(DESCRIPTIONS[found.delimiter] or ("'%s'-separated"):format(found.delimiter),
    encoding, found.header and "header on line " .. found.header or "no header", decimal == "." and "point" or "comma")
end

return layout
