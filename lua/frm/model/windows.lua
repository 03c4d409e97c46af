-- Windows that slide over the axes between the rows and the channels. The engine has operations for one axis
-- and for two. With more, each patch is gathered.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local text = require "frm.base.text"

local windows = {}

---@class SlidingWindow
---@field size Shape
---@field stride Shape
---@field padding "same"|Shape on both sides of each axis

---@class PlacedWindow a window on an image, as core.op.conv takes it
---@field size Shape
---@field stride Shape
---@field padding Shape before each axis
---@field image Shape
---@field places Shape how often it fits along each axis

local AXIS_NAMES = { "length", "height, width" } -- by the window's rank

---@param where string
---@param window SlidingWindow
---@param x Tensor
---@return PlacedWindow
function windows.place(where, window, x)
  local shape = x:shape()
  if #shape ~= #window.size + 2 then
    check.fail("%s: a window of %s needs shape [rows, %s, channels], not %s", where, text.shape(window.size),
      AXIS_NAMES[#window.size] or "...", text.shape(shape))
  end
  local image, padding, places = axes.part(shape, 2, #shape - 1), {}, {}
  for i, size in ipairs(window.size) do
    local stride = window.stride[i]
    if window.padding == "same" then
      places[i] = (image[i] - 1) // stride + 1
      padding[i] = math.max((places[i] - 1) * stride + size - image[i], 0) // 2
    else
      padding[i] = window.padding[i]
      places[i] = (image[i] + 2 * padding[i] - size) // stride + 1
    end
    if places[i] < 1 or image[i] < 1 then
      check.fail("%s: a window of %s does not fit into shape %s", where, text.shape(window.size), text.shape(shape))
    end
  end
  return { size = window.size, stride = window.stride, padding = padding, image = image, places = places }
end

---@param outer Tensor [a] positions over the axes so far, counted from 0
---@param length integer of the next axis
---@param inner Tensor [b] positions along it
---@return Tensor positions [a * b] of every pair, with that axis joined to the others
local function with_axis(outer, length, inner)
  return (outer:unsqueeze(2) * length + inner):flatten()
end

---@param x Tensor
---@param placed PlacedWindow
---@return Tensor patches [rows, places..., window's size, channels], with zeros for padding
function windows.patches(x, placed)
  local corners = create.zeros { 1 } -- where each patch starts
  local offsets = create.zeros { 1 } -- of its values from there
  for i, size in ipairs(placed.size) do
    local before, reach = placed.padding[i], (placed.places[i] - 1) * placed.stride[i] + size
    local after = math.max(reach - before - placed.image[i], 0)
    if before + after > 0 then x = x:pad(i + 1, before, after) end
    local length = before + placed.image[i] + after
    corners = with_axis(corners, length, create.range(0, placed.places[i] - 1) * placed.stride[i])
    offsets = with_axis(offsets, length, create.range(0, size - 1))
  end
  local positions = (corners:unsqueeze(2) + offsets + 1):reshape(axes.join(placed.places, { #offsets }))
  return x:reshape({ #x, -1, x:shape()[x:rank()] }):take(positions, 2)
end

---@param placed PlacedWindow on a sequence
---@return PlacedWindow same on an image of height 1
local function as_image(placed)
  return {
    size = { 1, placed.size[1] },
    stride = { 1, placed.stride[1] },
    padding = { 0, placed.padding[1] },
    image = { 1, placed.image[1] },
    places = { 1, placed.places[1] },
  }
end

---@param x Tensor
---@param weight Tensor [size..., inputs, outputs]
---@param placed PlacedWindow
---@return Tensor
function windows.convolve(x, weight, placed)
  if #placed.size == 2 then return core.op.conv(x, weight, placed) end
  if #placed.size == 1 then return core.op.conv(x:unsqueeze(2), weight:unsqueeze(1), as_image(placed)):squeeze(2) end
  local outputs = weight:shape()[weight:rank()]
  local patches = windows.patches(x, placed):reshape { -1, weight:size() // outputs }
  return patches:matmul(weight:reshape { -1, outputs }):reshape(axes.join({ #x }, placed.places, { outputs }))
end

---@param reduction "max"|"sum"
---@param x Tensor
---@param placed PlacedWindow
---@return Tensor pooled in which padding has no part
function windows.pool(reduction, x, placed)
  local native = core.op[reduction .. "_pool"]
  if #placed.size == 2 then return native(x, placed) end
  if #placed.size == 1 then return native(x:unsqueeze(2), as_image(placed)):squeeze(2) end
  local patches = windows.patches(x, placed)
  if reduction == "sum" then return patches:sum(-2) end
  local inside = windows.patches(create.ones(axes.join({ 1 }, placed.image, { 1 }), x:dtype()), placed)
  return core.op.where(inside, patches, -math.huge):max(-2)
end

return windows
