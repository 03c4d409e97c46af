-- A table's first records, and the delimiter that makes the most sense of them.
local check = require "frm.base.check"
local core = require "frm.core"
local names = require "frm.data.table.names"
local options = require "frm.data.table.options"

local sample = {}

---@class SampledRow
---@field cells string[] trimmed
---@field kinds ("number"|"missing"|"text")[]
---@field filled integer cells that are not blank
---@field numbers integer
---@field matches integer cells that are wanted column names
---@field quoted boolean
---@field line integer
---@field next_line integer

---@class TableSample
---@field delimiter string
---@field rows SampledRow[] without the blank ones
---@field fields integer the commonest number of them
---@field votes integer the rows that have so many
---@field matches integer the most in one row
---@field problem? string

local SAMPLED_RECORDS = 200
local LONGEST_SOUGHT_NAME = 1000
local SUPPORT_OF_ONE_COLUMN = 0.5 -- less than one row that a delimiter splits
local WEIGHT_OF_SPACES = 0.6 -- they also stand between words
local NONE = options.NO_DELIMITER

-- Earlier ones win a tie: commas and spaces also turn up inside numbers and names.
local DELIMITERS = { "\t", ";", "|", ",", " ", options.WIDE_SPACES, NONE }

---@param delimiter string
---@return boolean
function sample.is_spaces(delimiter)
  return delimiter == " " or delimiter == options.WIDE_SPACES
end

---@param record core.Record
---@param wanted table<string, boolean>
---@return SampledRow
function sample.judge(record, wanted)
  local row = {
    cells = {}, kinds = {}, filled = 0, numbers = 0, matches = 0,
    quoted = record.quoted, line = record.line, next_line = record.next_line,
  }
  local matched = {}
  for i, field in ipairs(record) do
    local cell, kind = core.read_cell(field)
    local is_number = kind ~= "text" and kind ~= "missing"
    row.cells[i] = cell
    row.kinds[i] = is_number and "number" or kind
    if cell ~= "" then row.filled = row.filled + 1 end
    if is_number then
      row.numbers = row.numbers + 1
    elseif #cell <= LONGEST_SOUGHT_NAME then
      local key = names.loosely(cell)
      if wanted[key] and not matched[key] then row.matches = row.matches + 1 end
      matched[key] = true
    end
  end
  return row
end

---@param records core.Record[]
---@return boolean
local function any_is_split(records)
  for _, record in ipairs(records) do
    if #record > 1 then return true end
  end
  return false
end

---@param reader core.TableReader
---@param delimiter string
---@param line integer
---@param wanted table<string, boolean>
---@param guessed boolean then a delimiter that splits nothing cannot win, and its rows are not judged
---@return TableSample
local function take(reader, delimiter, line, wanted, guessed)
  local records, problem = reader:sample(delimiter, line, SAMPLED_RECORDS)
  local taken = { delimiter = delimiter, rows = {}, fields = 1, votes = 0, matches = 0, problem = problem }
  if guessed and delimiter ~= NONE and not any_is_split(records) then return taken end
  local votes = {}
  for _, record in ipairs(records) do
    local row = sample.judge(record, wanted)
    local fields = #record
    if fields == 1 and delimiter ~= NONE then row.matches = 0 end
    if row.filled > 0 then
      table.insert(taken.rows, row)
      taken.matches = math.max(taken.matches, row.matches)
      votes[fields] = (votes[fields] or 0) + 1
      if fields > 1 and votes[fields] >= taken.votes then
        taken.fields = fields
        taken.votes = votes[fields]
      end
    end
  end
  return taken
end

---@param taken TableSample
---@return number
local function support(taken)
  if taken.delimiter == NONE then return SUPPORT_OF_ONE_COLUMN end
  if not sample.is_spaces(taken.delimiter) then return taken.votes end
  local most_rows_agree = 2 * taken.votes > #taken.rows
  return most_rows_agree and WEIGHT_OF_SPACES * taken.votes or 0
end

---@param a TableSample
---@param b TableSample
---@return boolean
local function is_better(a, b)
  if a.matches ~= b.matches then return a.matches > b.matches end
  return support(a) > support(b)
end

---@param delimiter? string
---@return string[]
local function candidates_for(delimiter)
  if not delimiter then return DELIMITERS end
  if delimiter == " " then return { " ", options.WIDE_SPACES } end
  return { delimiter }
end

---The delimiter that reveals the most wanted names wins, and then the one that splits rows most evenly.
---@param reader core.TableReader
---@param delimiter? string if it is known
---@param line integer
---@param wanted table<string, boolean>
---@return TableSample
function sample.best(reader, delimiter, line, wanted)
  local candidates = candidates_for(delimiter)
  local best = take(reader, candidates[1], line, wanted, #candidates > 1)
  local problem = best.problem
  for i = 2, #candidates do
    local has_columns = best.matches > 0 and support(best) >= 1
    if candidates[i] == NONE and has_columns then break end
    local taken = take(reader, candidates[i], line, wanted, true)
    if is_better(taken, best) then best = taken end
    if not problem or taken.delimiter == "," then problem = taken.problem or problem end
  end
  if problem and best.matches == 0 and best.votes == 0 then check.fail("%s", problem) end
  return best
end

return sample
