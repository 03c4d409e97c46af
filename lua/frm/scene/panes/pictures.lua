-- Small images side by side, as one figure.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local figure = require "frm.figure"
local reshaping = require "frm.tensor.reshaping"

local pictures = {}

local DESCRIPTION = { title = "string", note = "string", columns = "table", rows = "table" }
local GREY = 0.5

---@param rows Tensor[]
local function check_rows(rows)
  check.value("frm.panes.pictures", "the list of rows", rows, "table!")
  if #rows == 0 then check.fail "frm.panes.pictures: there must be at least one row" end
  for number = 1, #rows do
    local holds_images = core.is_tensor(rows[number]) and rows[number]:rank() == 4
    if not holds_images then
      check.fail("frm.panes.pictures: row %d must be a tensor of shape [count, height, width, 1 or 3]", number)
    end
  end
end

---Small images side by side, as one figure.
---
---    frm.panes.pictures({ title = "Noise", columns = { "a", "b" } }, { frm.rng(1):uniform { 2, 4, 4, 1 } })
---@param description { title?: string, note?: string, columns?: string[], rows?: string[] } with their names
---@param rows Tensor[] from the top, each [count, height, width, 1 or 3], from 0 to 1
---@return Figure
function pictures.figure(description, rows)
  description = check.options("frm.panes.pictures", description, DESCRIPTION)
  check_rows(rows)
  local count, height, width = table.unpack(rows[1]:shape())
  local tile_height = height + 1 -- with a grey line between tiles
  local tile_width = width + 1
  local sheet_width = count * tile_width

  local images = reshaping.stack(rows, 1):astype "f64"
  local tiles = (images - GREY):pad(3, 0, 1):pad(4, 0, 1) + GREY
  local sheet = tiles:transpose { 1, 3, 2, 4, 5 }:reshape { #rows * tile_height, sheet_width, -1 }
  sheet_width = sheet_width - 1 -- no line after the last tile
  sheet = sheet:slice(1, 1, #sheet - 1):slice(2, 1, sheet_width)
  local names_upwards = {}
  for i, name in ipairs(description.rows or {}) do names_upwards[#rows + 1 - i] = name end

  local drawn = figure.figure {
    title = description.title,
    note = description.note,
    x = { names = description.columns or {} },
    y = { names = names_upwards },
  }
  return drawn:add {
    kind = "image",
    x = create.range(sheet_width) / tile_width + 0.5,
    y = create.range(#sheet) / tile_height + 0.5,
    z = sheet:take(create.range(#sheet, 1, -1)):broadcast { #sheet, sheet_width, 3 },
  }
end

return pictures
