-- A dataset as the columns of a table again, with categories in place of their indicators.
local core = require "frm.core"
local create = require "frm.tensor.create"
local text = require "frm.base.text"

local columns = {}

local SECONDS_IN_A_DAY = 86400
local LONGEST_CELL = 24
local DIGITS = 6

---@class DataColumn
---@field name string
---@field values fun(): Tensor [rows]; with labels, each row's place among them
---@field labels? string[]
---@field dates? boolean
---@field is_target? boolean

---@param rows Tensor
---@param position integer
---@return fun(): Tensor
local function column_of(rows, position)
  return function() return rows:column(position):flatten() end
end

---@param x Tensor
---@param features Feature[]
---@return DataColumn[]? nil if x is not these features with their indicators
local function of_features(x, features)
  local list = {}
  local done = 0
  for i, feature in ipairs(features) do
    local first, width = done + 1, feature.levels and #feature.levels - 1 or 1
    local function places()
      if width == 0 then return create.ones { #x } end
      return x:slice(2, first, first + width - 1):matmul(create.range(width)) + 1
    end
    local values = feature.levels and places or column_of(x, first)
    list[i] = { name = feature.name, values = values, labels = feature.levels, dates = feature.dates }
    done = done + width
  end
  return done == x:shape()[2] and list or nil
end

---@param rows Tensor
---@param names? string[]
---@param letter string for columns without names
---@return DataColumn[]
local function of_numbers(rows, names, letter)
  local width = rows:shape()[2]
  local list = {}
  for i = 1, width do
    local name = names and #names == width and names[i] or letter .. (width > 1 and i or "")
    list[i] = { name = tostring(name), values = column_of(rows, i) }
  end
  return list
end

---@param data Dataset
---@param features? Feature[] that x encodes
---@return DataColumn[]? nil for images and the like
function columns.of(data, features)
  if data.x:rank() ~= 2 or data.y:rank() ~= 2 then return nil end
  local list = features and of_features(data.x, features) or of_numbers(data.x, data.x_names, "x")
  local is_input = {}
  for _, column in ipairs(list) do is_input[column.name] = true end
  local function add_first(name, values, labels, dates)
    if not values or is_input[name] then return end
    table.insert(list, 1, { name = name, values = function() return values end, labels = labels, dates = dates })
  end
  add_first(data.weights_column or "weights", data.weights)
  add_first(data.group_column or "group", data.group, data.group_names)
  add_first(data.time_column or "time", data.time, nil, data.time_dates)
  for _, column in ipairs(of_numbers(data.y, data.y_names, "y")) do
    column.is_target = true
    column.labels = data.classes
    table.insert(list, column)
  end
  return list
end

---@param label string
---@return string
function columns.shortened(label)
  label = core.printable(label)
  if utf8.len(label) <= LONGEST_CELL then return label end
  return label:sub(1, utf8.offset(label, LONGEST_CELL - 2) - 1) .. "..."
end

---@param column DataColumn
---@param value number
---@return string
function columns.cell(column, value)
  local label = column.labels and column.labels[value]
  if label then return columns.shortened(label) end
  if not column.dates then return text.number(value, DIGITS) end
  local moment = os.date("!%Y-%m-%d %H:%M:%S", math.floor(value * SECONDS_IN_A_DAY + 0.5)) --[[@as string]]
  return (moment:gsub(":00$", ""):gsub(" 00:00$", ""))
end

return columns
