-- Whether columns hold numbers, and with which decimal mark.
local names = require "frm.data.table.names"
local text = require "frm.base.text"

local numbers = {}

local MARK_NAMES = { ["."] = "point", [","] = "comma" }
local MISSING_CODES = { [-999] = true, [-9999] = true, [-99999] = true }
local ENOUGH_EVIDENCE = 3 -- cells; fewer may be typing errors

-- Files with these delimiters come from spreadsheets of any country.
local INTERNATIONAL = { [";"] = true, ["\t"] = true, ["|"] = true }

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
  local own, other = 0, 0
  for _, column in ipairs(survey.columns) do
    if numbers.prevail(column) then own, other = own + column.marked.count, other + column.other_mark.count end
  end
  return own, other
end

---@param tally core.Tally
---@param name string
---@return string
function numbers.locate(tally, name)
  return ("line %d: %s in column %s"):format(tally.line, names.quote(tally.text), names.quote(name))
end

---@class Notation
---@field decimal string
---@field declared boolean the user chose the mark
---@field delimiter string
---@field evidence integer
---@field expected? string the mark of an earlier table like this one

---@param column core.Column
---@param notation Notation
---@return core.Tally? cells that could be a thousand times more or less
local function ambiguous_cells(column, notation)
  if notation.declared then return nil end
  local as_thousands, as_decimals = column.maybe_decimal, column.maybe_grouped
  local unlikely = notation.delimiter == "," and notation.decimal == ","
  if as_thousands.count > 0 and (unlikely or notation.evidence < math.min(ENOUGH_EVIDENCE, as_thousands.count)) then
    return as_thousands
  end
  local in_doubt = not notation.expected and INTERNATIONAL[notation.delimiter]
  return as_decimals.count > 0 and notation.evidence == 0 and in_doubt and as_decimals or nil
end

---@param column core.Column
---@param name string
---@param notation Notation
---@return string? problem why the column cannot be used as numbers
function numbers.problem(column, name, notation)
  if column.text.count > 0 then
    return ("%s is not a number%s; correct it, or name it in --missing (option missing)"):format(
      numbers.locate(column.text, name),
      column.text.count > 1 and (" (the first of %s)"):format(text.count(column.text.count)) or "")
  end
  if column.other_mark.count > 0 then
    return ("%s is not a number with a decimal %s%s; correct it, or set --decimal (option decimal)"):format(
      numbers.locate(column.other_mark, name), MARK_NAMES[notation.decimal],
      notation.declared and "" or ", which the rest of the file uses")
  end
  local ambiguous = ambiguous_cells(column, notation)
  if ambiguous then
    return numbers.locate(ambiguous, name) .. " could have a decimal mark or a thousands separator; "
      .. "name the decimal mark with --decimal point or --decimal comma (option decimal)"
  end
  if column.other_unit.count > 0 then
    return ("%s is not in %s, as line %d is; use one unit in a column"):format(numbers.locate(column.other_unit, name),
      column.unit, column.with_unit.line)
  end
  local unsigned = numbers.count(column) - column.with_unit.count
  if column.unit == "%" and unsigned > 0 then
    return ("%s is a percentage, but %s there %s no %% sign; write them all one way"):format(
      numbers.locate(column.with_unit, name), text.count(unsigned, "number"), unsigned == 1 and "has" or "have")
  end
end

---Says so wherever a number was read in one of two possible ways.
---@param column core.Column
---@param name string
---@param notation Notation
---@param notes string[]
function numbers.add_notes(column, name, notation, notes)
  if column.maybe_decimal.count > 0 and not notation.declared then
    notes[#notes + 1] = ("%s was read as thousands, since the file has decimal %ss elsewhere"):format(
      numbers.locate(column.maybe_decimal, name), MARK_NAMES[notation.decimal])
  end
  if column.unit == "%" then
    notes[#notes + 1] = ("column %s holds percentages, read as fractions: 50%% is 0.5"):format(names.quote(name))
  end
  if MISSING_CODES[column.least] then
    notes[#notes + 1] = ("column %s holds %d; if that means a missing value, name it in --missing (option missing)")
      :format(names.quote(name), column.least)
  end
  if column.infinite.count > 0 then
    notes[#notes + 1] = ("%s is infinite, and counts as missing%s"):format(numbers.locate(column.infinite, name),
      column.infinite.count > 1 and (" (the first of %s)"):format(text.count(column.infinite.count)) or "")
  end
end

return numbers
