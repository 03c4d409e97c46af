-- The CSV that `frmlab predict` writes.
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local written = {}

---@alias AnswerColumn Tensor|{ places: Tensor, names: string[] } numbers, or each row's place among some names

---@param value number
---@return string empty unless it is finite
local function number_cell(value)
  return math.abs(value) < math.huge and ("%.15g"):format(value) or ""
end

---A signed number is no formula, so it is not marked as text.
---@param cell string
---@return string
local function text_cell(cell)
  local is_signed_number = cell:find "^[+-][%d.,]+$" or cell:find "^[+-][%d.,]+[eE][+-]?%d+$"
  if not is_signed_number then return text.csv_cell(cell) end
  return cell:find "," and '"' .. cell .. '"' or cell
end

---@param answer_names string[]
---@param kept_names string[]
---@return string line
---@return string[] notes on kept columns that had to be renamed
function written.header(answer_names, kept_names)
  local names, is_taken, notes = { "line", table.unpack(answer_names) }, {}, {}
  for _, name in ipairs(names) do is_taken[name] = true end
  for _, name in ipairs(kept_names) do
    local free = name
    while is_taken[free] do free = "kept_" .. free end
    if free ~= name then
      table.insert(notes, ("the output has its own column '%s', so the kept one is called '%s'"):format(name, free))
    end
    is_taken[free] = true
    table.insert(names, free)
  end
  return table.concat(tree.map(names, text_cell), ",") .. "\n", notes
end

---@param column AnswerColumn
---@param answered Tensor
---@return string[]
local function cells_of(column, answered)
  if core.is_tensor(column) then return tree.map(answered:where(column, 0 / 0):totable(), number_cell) end
  local names = tree.map(column.names, text_cell)
  return tree.map(answered:where(column.places, 0):totable(), function(place) return names[place] or "" end)
end

---@param lines Tensor
---@param columns AnswerColumn[]
---@param answered Tensor 0 for each row whose answers stay blank
---@param kept string[][] the cells of each kept column
---@return string rows
function written.rows(lines, columns, answered, kept)
  local cells = tree.map(columns, function(column) return cells_of(column, answered) end)
  for _, column in ipairs(kept) do table.insert(cells, tree.map(column, text_cell)) end
  local rows, row = lines:totable(), {}
  for i, line in ipairs(rows) do
    for j = 1, #cells do row[j] = cells[j][i] end
    rows[i] = ("%d,%s\n"):format(line, table.concat(row, ","))
  end
  return table.concat(rows)
end

return written
