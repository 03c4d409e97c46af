-- A tensor as an aligned table, with the middle of long axes left out.
local core = require "frm.core"
local text = require "frm.base.text"

local GAP = 0

---@param length integer
---@param most integer
---@return integer[] positions with GAP for those left out
local function shown_positions(length, most)
  local positions = {}
  for i = 1, math.min(length, most + 1) do
    local cut = length > most + 1 and i > most // 2
    positions[i] = not cut and i or i == most // 2 + 1 and GAP or length - most - 1 + i
  end
  return positions
end

---@param x Tensor [rows, columns]
---@param digits integer
---@return string
local function format_matrix(x, digits)
  local rows, shape = {}, x:shape()
  for i, row in ipairs(shown_positions(shape[1], 10)) do
    local values = row ~= GAP and x[row]
    rows[i] = { "" }
    for j, column in ipairs(shown_positions(shape[2], 6)) do
      rows[i][j + 1] = values and column ~= GAP and text.number(values[column]:item(), digits) or "..."
    end
  end
  return text.table(rows)
end

---@param x Tensor
---@param prefix string the position so far
---@param blocks string[]
local function format_blocks(x, prefix, blocks)
  if x:rank() <= 2 then
    if prefix ~= "" then blocks[#blocks + 1] = prefix end
    blocks[#blocks + 1] = format_matrix(x:rank() == 1 and x:unsqueeze(1) or x, 6)
    return
  end
  for _, i in ipairs(shown_positions(#x, 2)) do
    if i == GAP then blocks[#blocks + 1] = "..." else format_blocks(x[i], ("%s[%d]"):format(prefix, i), blocks) end
  end
end

---@param x Tensor
---@return string
return function(x)
  local heading = ("%s %s"):format(x:dtype(), text.shape(x:shape()))
  if core.is_traced(x) then return "traced tensor " .. heading end
  if x:rank() == 0 then return text.number(x:item(), x:dtype() == "f32" and 7 or 14) end
  local blocks = { "tensor " .. heading }
  if x:size() > 0 then format_blocks(x, "", blocks) end
  return table.concat(blocks, "\n")
end
