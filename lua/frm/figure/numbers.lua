-- The numbers behind a figure, as CSV: a row for each point of each layer.
local core = require "frm.core"
local text = require "frm.base.text"

local COLOUR_CHANNELS = 3
local ERROR_BARS = { "low", "high", "left", "right" }

---@param array? Array
---@return number[]
local function values_of(array)
  return core.tensor(array or {}):flatten():totable()
end

---@param value? number
---@return string empty for none, and for NaN
local function cell(value)
  if not value or value ~= value then return "" end
  return text.exact(value)
end

---@alias AddRow fun(x?: number, y?: number, z?: number, ends?: number[])

---A band's edges stand as y and z.
---@param layer Layer
---@param add_row AddRow
local function list_points(layer, add_row)
  local y = values_of(layer.y or layer.low)
  local is_band = layer.kind == "band"
  local z = values_of(is_band and layer.high or nil)
  local ends = {}
  for place, name in ipairs(ERROR_BARS) do ends[place] = values_of(not is_band and layer[name] or nil) end
  for i, x in ipairs(values_of(layer.x)) do
    add_row(x, y[i], z[i], { ends[1][i], ends[2][i], ends[3][i], ends[4][i] })
  end
end

---A colour takes a row for each channel.
---@param layer Layer a contour or an image
---@param add_row AddRow
local function list_grid(layer, add_row)
  local x = values_of(layer.x)
  local y = values_of(layer.y)
  local z = values_of(layer.z)
  local channels = #z > #x * #y and COLOUR_CHANNELS or 1
  for i, value in ipairs(z) do
    local place = (i - 1) // channels
    add_row(x[place % #x + 1], y[place // #x + 1], value)
  end
end

---One row, which holds its text and no numbers.
---@param _ Layer
---@param add_row AddRow
local function list_paragraph(_, add_row)
  add_row()
end

---@param figure Figure
---@return string[] names of the columns for error bars; none in a figure without them
local function error_columns(figure)
  for _, layer in ipairs(figure) do
    if layer.kind ~= "band" and (layer.low or layer.left) then return ERROR_BARS end
  end
  return {}
end

---@param figure Figure
---@return string csv
return function(figure)
  local more = error_columns(figure)
  local lines = { table.concat({ "layer,kind,label,x,y,z", table.unpack(more) }, ",") }
  for number, layer in ipairs(figure) do
    local label = text.csv_cell(layer.label or layer.text or "")
    local list = layer.z and list_grid or list_points
    if layer.kind == "paragraph" then list = list_paragraph end
    list(layer, function(x, y, z, ends)
      local line = ("%d,%s,%s,%s,%s,%s"):format(number, layer.kind, label, cell(x), cell(y), cell(z))
      for place = 1, #more do line = line .. "," .. cell(ends and ends[place]) end
      lines[#lines + 1] = line
    end)
  end
  return table.concat(lines, "\n") .. "\n"
end
