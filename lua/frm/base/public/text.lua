-- frm.text: the library's own formatting, with its arguments checked.
local check = require "frm.base.check"
local text = require "frm.base.text"

local M = {}

local MOST_DIGITS = 17

---A number as people read it. Whole parts below 1e9 are never rounded.
---
---    frm.text.number(math.pi, 3)
---@param value number
---@param digits? integer significant ones; 4 by default
---@return string
function M.number(value, digits)
  local is_number = type(value) == "number" -- NaN and infinity too
  if not is_number then check.value("frm.text.number", "the value", value, "number!") end
  check.value("frm.text.number", "digits", digits, "count")
  if digits and digits > MOST_DIGITS then check.fail("frm.text.number: digits must be at most %d", MOST_DIGITS) end
  return text.number(value, digits and math.tointeger(digits))
end

---A whole number with commas, and its noun, such as "1,000 draws".
---
---    frm.text.count(1000, "draw")
---@param count integer
---@param noun? string made plural where needed
---@return string
function M.count(count, noun)
  check.value("frm.text.count", "the count", count, "integer!")
  check.value("frm.text.count", "the noun", noun, "string")
  return text.count(count, noun)
end

---Items as in a sentence: "a, b and c". A long list is cut short.
---
---    frm.text.list { "slope", "offset", "noise" }
---@param items any[]
---@return string
function M.list(items)
  check.value("frm.text.list", "the list", items, "table!")
  return text.list(items)
end

---Rows of strings, as columns that line up.
---
---    frm.text.table { { "risk", "error" }, { "ERM", "1.5" } }
---@param rows string[][]
---@param alignment? string "l" or "r" for each column; by default the first is left, and the others are right
---@return string
function M.table(rows, alignment)
  check.value("frm.text.table", "the list of rows", rows, "table!")
  check.value("frm.text.table", "the alignment", alignment, "string")
  for i, row in ipairs(rows) do
    check.value("frm.text.table", "row " .. i, row, "table!")
    for j, cell in ipairs(row) do
      if type(cell) ~= "number" then check.value("frm.text.table", ("cell %d, %d"):format(i, j), cell, "string!") end
    end
  end
  return text.table(rows, alignment)
end

---A risk's name as legends write it: "ERM", "FRM" or "adaptive".
---
---    frm.text.risk "frm"
---@param risk? string "erm" by default
---@return string
function M.risk(risk)
  check.value("frm.text.risk", "the risk", risk, "string")
  return text.risk(risk)
end

return M
