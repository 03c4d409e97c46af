-- Small images side by side, as one figure.
local create = require "frm.tensor.create"
local figure = require "frm.figure"
local reshaping = require "frm.tensor.reshaping"

local pictures = {}

---@param description { title: string, note?: string, columns?: string[], rows?: string[] } with their names
---@param rows Tensor[] from the top, each [count, height, width, 1 or 3], from 0 to 1
---@return Figure
function pictures.figure(description, rows)
  local count, height, width = table.unpack(rows[1]:shape())
  local tiles = (reshaping.stack(rows, 1):astype "f64" - 0.5):pad(3, 0, 1):pad(4, 0, 1) + 0.5 -- grey between them
  local sheet = tiles:transpose { 1, 3, 2, 4, 5 }:reshape { #rows * (height + 1), count * (width + 1), -1 }
  local upwards = {}
  for i, name in ipairs(description.rows or {}) do upwards[#rows + 1 - i] = name end
  return figure.figure({
    title = description.title, note = description.note, x = { names = description.columns or {} },
    y = { names = upwards },
  }):add {
    kind = "image", z = sheet:take(create.range(#sheet, 1, -1)):broadcast { #sheet, count * (width + 1), 3 },
    x = create.range(count * (width + 1)) / (width + 1) + 0.5, y = create.range(#sheet) / (height + 1) + 0.5,
  }
end

return pictures
