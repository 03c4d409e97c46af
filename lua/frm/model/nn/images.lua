-- Layers on sequences [rows, length, channels] and images [rows, height, width, channels].
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local model = require "frm.model"
local text = require "frm.base.text"
local weights = require "frm.model.weights"

---@class frm.nn
local M = {}

---@param where string
---@param size any
---@return Shape window a number stands for a square
local function window_of(where, size)
  local window = type(size) == "table" and size or { size, size }
  for i = 1, math.max(#window, 1) do check.value(where, "the size", window[i], "count!") end
  return window
end

local AXIS_NAMES = { "length", "height, width" } -- by the window's rank

---@param outer Tensor [a] positions over the axes so far, counted from 0
---@param length integer of the next axis
---@param inner Tensor [b] positions along it
---@return Tensor positions [a * b] of every pair, with that axis joined to the others
local function with_axis(outer, length, inner)
  return (outer:unsqueeze(2) * length + inner):flatten()
end

---@param where string
---@param x Tensor
---@param window Shape
---@param stride Shape
---@param padded boolean with zeros, so that only the stride shrinks the result
---@return Tensor patches [rows, places..., window's size, channels]
local function patches(where, x, window, stride, padded)
  if x:rank() ~= #window + 2 then
    check.fail("%s: a window of %s needs shape [rows, %s, channels], not %s", where, text.shape(window),
      AXIS_NAMES[#window] or "...", text.shape(x:shape()))
  end
  local places = {} -- how often the window fits along each axis
  local corners = create.zeros { 1 } -- where each patch starts
  local offsets = create.zeros { 1 } -- of its values from there
  for i, size in ipairs(window) do
    local axis = i + 1
    local length = x:shape()[axis]
    local last_start = padded and length - 1 or length - size
    places[i] = last_start // stride[i] + 1
    if places[i] < 1 then
      check.fail("%s: a window of %s does not fit into shape %s", where, text.shape(window), text.shape(x:shape()))
    end
    local reach = (places[i] - 1) * stride[i] + size
    local padding = math.max(reach - length, 0)
    if padding > 0 then x = x:pad(axis, padding // 2, padding - padding // 2) end
    corners = with_axis(corners, length + padding, create.range(0, places[i] - 1) * stride[i])
    offsets = with_axis(offsets, length + padding, create.range(0, size - 1))
  end
  local positions = (corners:unsqueeze(2) + offsets + 1):reshape(axes.join(places, { #offsets }))
  local channels = x:shape()[x:rank()]
  return x:reshape({ #x, -1, channels }):take(positions, 2)
end

---@param where string
---@param stride any
---@param window Shape
---@return Shape
local function strides_of(where, stride, window)
  local strides = {}
  for i = 1, #window do
    strides[i] = type(stride) == "table" and stride[i] or stride
    check.value(where, "stride", strides[i], "count!")
  end
  return strides
end

local CONV_OPTIONS = check.merge(weights.OPTIONS, { stride = "any", padding = { "same", "valid" } })

---A convolution, with channels last. `size` is a square's side, or a list: { 5 } for sequences.
---Padding is "same" by default. The weight has shape [size..., inputs, outputs].
---
---    frm.nn.conv(1, 4, 3, { stride = 2 })(frm.ones { 1, 8, 8, 1 }):shape()
---@param inputs integer channels
---@param outputs integer
---@param size integer|Shape
---@param options? { stride?: integer|Shape, padding?: "same"|"valid" }|LayerOptions
---@return Model
function M.conv(inputs, outputs, size, options)
  check.value("frm.nn.conv", "the number of inputs", inputs, "count!")
  check.value("frm.nn.conv", "the number of outputs", outputs, "count!")
  options = check.options("frm.nn.conv", options, CONV_OPTIONS)
  local window = window_of("frm.nn.conv", size)
  local stride = strides_of("frm.nn.conv", options.stride or 1, window)
  return model.public.model {
    params = weights.new("frm.nn.conv", axes.join(window, { inputs, outputs }), options),
    dtype = options.dtype,
    forward = function(p, x)
      local cut = patches("conv", x, window, stride, options.padding ~= "valid")
      if x:shape()[x:rank()] ~= inputs then
        check.fail("conv: a weight of shape %s cannot take shape %s", text.shape(p.weight:shape()),
          text.shape(x:shape()))
      end
      local patch_size = p.weight:size() // outputs
      local mixed = cut:reshape({ -1, patch_size }):matmul(p.weight:reshape { -1, outputs })
      if p.bias then mixed = mixed + p.bias end
      local rows_and_places = axes.part(cut:shape(), 1, #window + 1)
      return mixed:reshape(axes.join(rows_and_places, { outputs }))
    end,
  }
end

---@param name string
---@param reduction "max"|"mean"
---@param size any
---@param stride any
---@return Model
local function pool(name, reduction, size, stride)
  local window = window_of("frm.nn." .. name, size)
  stride = strides_of("frm.nn." .. name, stride or window, window)
  return model.fixed(function(x)
    local cut = patches(name, x, window, stride, false)
    return cut[reduction](cut, -2)
  end)
end

---The greatest value in each window.
---
---    frm.nn.max_pool(2)(frm.range(16):reshape { 1, 4, 4, 1 }):flatten()
---@param size integer|Shape
---@param stride? integer|Shape by default the size
---@return Model
function M.max_pool(size, stride)
  return pool("max_pool", "max", size, stride)
end

---The mean of each window.
---
---    frm.nn.mean_pool { 2 } { { { 1 }, { 3 }, { 5 }, { 9 } } }
---@param size integer|Shape
---@param stride? integer|Shape by default the size
---@return Model
function M.mean_pool(size, stride)
  return pool("mean_pool", "mean", size, stride)
end

---Repeats each value `factor` times along every axis between the rows and the channels.
---
---    frm.nn.upsample(2)(frm.ones { 1, 3, 3, 1 }):shape()
---@param factor integer
---@return Model
function M.upsample(factor)
  check.value("frm.nn.upsample", "the factor", factor, "count!")
  return model.fixed(function(x)
    if x:rank() < 3 then
      check.fail("upsample: shape %s has no axis between rows and channels", text.shape(x:shape()))
    end
    for axis = 2, x:rank() - 1 do
      local sources = (create.range(x:shape()[axis] * factor) / factor):ceil()
      x = x:take(sources, axis)
    end
    return x
  end)
end

return M
