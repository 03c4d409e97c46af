-- A tensor as an aligned table, with the middle of long axes left out.
local core = require "frm.core"
local text = require "frm.base.text"

local MOST_ROWS = 10
local MOST_COLUMNS = 6
local MOST_BLOCKS = 2
local CELL_DIGITS = 6
local SCALAR_DIGITS = { f32 = 7, f64 = 14 }

-- Stands in a list of positions for those that are left out.
local GAP = 0
local GAP_TEXT = "..."

---@param length integer
---@param most integer an even number
---@return integer[] positions all of them, or the first and the last few around a GAP
local function shown_positions(length, most)
  local positions = {}
  local gap_would_save_nothing = length <= most + 1
  if gap_would_save_nothing then
    for position = 1, length do positions[position] = position end
    return positions
  end
  local half = most // 2
  for position = 1, half do table.insert(positions, position) end
  table.insert(positions, GAP)
  for position = length - half + 1, length do table.insert(positions, position) end
  return positions
end

---@param x Tensor [rows, columns]
---@param row integer
---@param column integer
---@return string
local function format_cell(x, row, column)
  if row == GAP or column == GAP then return GAP_TEXT end
  return text.number(x[row][column]:item(), CELL_DIGITS)
end

---@param x Tensor [rows, columns]
---@return string
local function format_matrix(x)
  local shape = x:shape()
  local lines = {}
  for _, row in ipairs(shown_positions(shape[1], MOST_ROWS)) do
    local cells = { "" } -- an empty first column indents the table
    for _, column in ipairs(shown_positions(shape[2], MOST_COLUMNS)) do
      table.insert(cells, format_cell(x, row, column))
    end
    table.insert(lines, cells)
  end
  return text.table(lines)
end

---@param x Tensor of rank 2 or more
---@param place string the positions on earlier axes, such as "[2][1]"
---@param blocks string[] gets each matrix of x, under its place
local function add_blocks(x, place, blocks)
  if x:rank() == 2 then
    if place ~= "" then table.insert(blocks, place) end
    table.insert(blocks, format_matrix(x))
    return
  end
  for _, position in ipairs(shown_positions(#x, MOST_BLOCKS)) do
    if position == GAP then
      table.insert(blocks, GAP_TEXT)
    else
      add_blocks(x[position], ("%s[%d]"):format(place, position), blocks)
    end
  end
end

---@param x Tensor
---@return string
return function(x)
  local heading = ("tensor %s %s"):format(x:dtype(), text.shape(x:shape()))
  if core.is_traced(x) then return "traced " .. heading end
  if x:rank() == 0 then return text.number(x:item(), SCALAR_DIGITS[x:dtype()]) end
  if x:size() == 0 then return heading end
  if x:rank() == 1 then x = x:unsqueeze(1) end
  local blocks = { heading }
  add_blocks(x, "", blocks)
  return table.concat(blocks, "\n")
end
