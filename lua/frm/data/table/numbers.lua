-- Whether columns hold numbers, and with which decimal mark.
local names = require "frm.data.table.names"
local text = require "frm.base.text"

local numbers = {}

numbers.MARK_NAMES = { ["."] = "point", [","] = "comma" }

local MISSING_CODES = { [-999] = true, [-9999] = true, [-99999] = true }
local ENOUGH_EVIDENCE = 3 -- cells; fewer may be typing errors

-- Files with these delimiters come from spreadsheets of any country.
local INTERNATIONAL = { [";"] = true, ["\t"] = true, ["|"] = true }

---@class Notation
---@field decimal string
---@field declared boolean the user chose the mark
---@field delimiter string
---@field evidence integer cells that only this mark can explain
---@field against integer cells that only the other can
---@field expected? string the mark of an earlier table like this one

---@param column core.Column
---@return integer cells that hold a finite number, with either mark
function numbers.count(column)
  return column.plain.count + column.marked.count + column.maybe_grouped.count + column.maybe_decimal.count
    + column.other_mark.count
end

---@param column core.Column
---@return boolean
function numbers.prevail(column)
  return numbers.count(column) > 0 and numbers.count(column) >= column.text.count
end

---@param survey core.Survey
---@return integer for_this_mark cells that only the mark in use can explain
---@return integer for_the_other
function numbers.evidence(survey)
  local for_this_mark = 0
  local for_the_other = 0
  for _, column in ipairs(survey.columns) do
    if numbers.prevail(column) then
      for_this_mark = for_this_mark + column.marked.count
      for_the_other = for_the_other + column.other_mark.count
    end
  end
  return for_this_mark, for_the_other
end

---@param column core.Column
---@param notation Notation
---@return core.Tally? cells that could be a thousand times more or less
local function ambiguous_cells(column, notation)
  if notation.declared then return nil end
  local as_thousands = column.maybe_decimal
  local mark_is_unlikely = notation.delimiter == "," and notation.decimal == ","
  local mark_is_unproven = notation.evidence < math.min(ENOUGH_EVIDENCE, as_thousands.count)
  if as_thousands.count > 0 and (mark_is_unlikely or mark_is_unproven) then return as_thousands end
  local as_decimals = column.maybe_grouped
  local mark_is_a_guess = notation.evidence == 0 and not notation.expected and INTERNATIONAL[notation.delimiter]
  if as_decimals.count > 0 and mark_is_a_guess then return as_decimals end
end

---@param tally core.Tally
---@return string
local function how_many(tally)
  if tally.count == 1 then return "" end
  return (" (the first of %s)"):format(text.count(tally.count))
end

---@param column core.Column
---@param name string
---@param notation Notation
---@return string? problem why the column cannot be used as numbers
function numbers.problem(column, name, notation)
  if column.text.count > 0 then
    return ("%s is not a number%s; correct it, or name it in --missing (option missing)"):format(
      names.locate(column.text, name), how_many(column.text))
  end
  if column.other_mark.count > 0 then
    local reason = notation.declared and "" or ", which the rest of the file uses"
    return ("%s is not a number with a decimal %s%s; correct it, or set --decimal (option decimal)"):format(
      names.locate(column.other_mark, name), numbers.MARK_NAMES[notation.decimal], reason)
  end
  local ambiguous = ambiguous_cells(column, notation)
  if ambiguous then
    return names.locate(ambiguous, name) .. " could have a decimal mark or a thousands separator; "
      .. "name the decimal mark with --decimal point or --decimal comma (option decimal)"
  end
  if column.other_unit.count > 0 then
    return ("%s is not in %s, as line %d is; use one unit in a column"):format(names.locate(column.other_unit, name),
      column.unit, column.with_unit.line)
  end
  local unsigned = numbers.count(column) - column.with_unit.count
  if column.unit == "%" and unsigned > 0 then
    local verb = unsigned == 1 and "has" or "have"
    return ("%s is a percentage, but %s there %s no %% sign; write them all one way"):format(
      names.locate(column.with_unit, name), text.count(unsigned, "number"), verb)
  end
end

---Says so wherever a number was read in one of two possible ways.
---@param column core.Column
---@param name string
---@param notation Notation
---@param notes string[]
function numbers.add_notes(column, name, notation, notes)
  local function note(format, ...) table.insert(notes, format:format(...)) end
  if column.maybe_decimal.count > 0 and not notation.declared then
    note("%s was read as thousands, since the file has decimal %ss elsewhere", names.locate(column.maybe_decimal, name),
      numbers.MARK_NAMES[notation.decimal])
  end
  if column.unit == "%" then
    note("column %s holds percentages, read as fractions: 50%% is 0.5", names.quote(name))
  end
  if MISSING_CODES[column.least] then
    note("column %s holds %d; if that means a missing value, name it in --missing (option missing)", names.quote(name),
      column.least)
  end
  if column.infinite.count > 0 then
    note("%s is infinite, and counts as missing%s", names.locate(column.infinite, name), how_many(column.infinite))
  end
end

return numbers
