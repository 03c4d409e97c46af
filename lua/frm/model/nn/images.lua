-- Layers on sequences [rows, length, channels] and images [rows, height, width, channels].
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local model = require "frm.model"
local text = require "frm.base.text"
local weights = require "frm.model.weights"
local windows = require "frm.model.windows"

---@class frm.nn
local M = {}

---@param where string
---@param what string
---@param value any one number for all axes, or a list
---@param rank integer
---@param kind string
---@return Shape
local function for_each_axis(where, what, value, rank, kind)
  local list = {}
  for i = 1, rank do
    list[i] = type(value) == "table" and value[i] or value
    check.value(where, what, list[i], kind)
    list[i] = math.tointeger(list[i])
  end
  return list
end

---@param where string
---@param size any a number stands for a square
---@param stride any
---@param padding any
---@return SlidingWindow
local function window_of(where, size, stride, padding)
  local rank = type(size) == "table" and math.max(#size, 1) or 2
  local window = { size = for_each_axis(where, "the size", size, rank, "count!"), padding = "same" }
  window.stride = for_each_axis(where, "stride", stride, rank, "count!")
  if type(padding) == "string" then check.value(where, "padding", padding, { "same", "valid" }) end
  if padding == "same" then return window end
  if type(padding) == "table" and #padding ~= rank then
    check.fail("%s: padding must have one number for each of the window's %d axes, not %d", where, rank, #padding)
  end
  window.padding = for_each_axis(where, "padding", padding == "valid" and 0 or padding, rank, "integer!")
  for _, count in ipairs(window.padding --[[@as Shape]]) do check.value(where, "padding", count, "nonnegative!") end
  return window
end

local CONV_OPTIONS = check.merge(weights.OPTIONS, { stride = "any", padding = "any" })

---A convolution, with channels last. `size` is a square's side, or a list: { 5 } for sequences.
---Padding is "same" by default; a number puts that many zeros on every side. The weight has shape
---[size..., inputs, outputs].
---
---    frm.nn.conv(1, 4, 3, { stride = 2 })(frm.ones { 1, 8, 8, 1 }):shape()
---@param inputs integer channels
---@param outputs integer
---@param size integer|Shape
---@param options? { stride?: integer|Shape, padding?: "same"|"valid"|integer|Shape }|LayerOptions
---@return Model
function M.conv(inputs, outputs, size, options)
  check.value("frm.nn.conv", "the number of inputs", inputs, "count!")
  check.value("frm.nn.conv", "the number of outputs", outputs, "count!")
  options = check.options("frm.nn.conv", options, CONV_OPTIONS)
  local padding = options.padding == nil and "same" or options.padding
  local window = window_of("frm.nn.conv", size, options.stride or 1, padding)
  return model.public.model {
    params = weights.new("frm.nn.conv", axes.join(window.size, { inputs, outputs }), options),
    dtype = options.dtype,
    forward = function(p, x)
      local placed = windows.place("conv", window, x)
      if x:shape()[x:rank()] ~= inputs then
        check.fail("conv: a weight of shape %s cannot take shape %s", text.shape(p.weight:shape()),
          text.shape(x:shape()))
      end
      local mixed = windows.convolve(x, p.weight, placed)
      return p.bias and mixed + p.bias or mixed
    end,
  }
end

---@param where string
---@param size any
---@param stride any
---@param padding any
---@return SlidingWindow
local function pool_window(where, size, stride, padding)
  local window = window_of(where, size, stride or size, padding == nil and 0 or padding)
  for i, length in ipairs(window.size) do
    if window.padding ~= "same" and window.padding[i] >= length then
      check.fail("%s: padding must be less than the window's size of %d, not %d", where, length, window.padding[i])
    end
  end
  return window
end

---The greatest value in each window. Padding never wins.
---
---    frm.nn.max_pool(2)(frm.range(16):reshape { 1, 4, 4, 1 }):flatten()
---@param size integer|Shape
---@param stride? integer|Shape by default the size
---@param padding? integer|Shape|"same"|"valid" on every side; none by default
---@return Model
function M.max_pool(size, stride, padding)
  local window = pool_window("frm.nn.max_pool", size, stride, padding)
  return model.fixed(function(x) return windows.pool("max", x, windows.place("max_pool", window, x)) end)
end

---The mean of each window. Padding counts as zeros.
---
---    frm.nn.mean_pool { 2 } { { { 1 }, { 3 }, { 5 }, { 9 } } }
---@param size integer|Shape
---@param stride? integer|Shape by default the size
---@param padding? integer|Shape|"same"|"valid" on every side; none by default
---@return Model
function M.mean_pool(size, stride, padding)
  local window = pool_window("frm.nn.mean_pool", size, stride, padding)
  local area = 1.0
  for _, length in ipairs(window.size) do area = area * length end
  return model.fixed(function(x) return windows.pool("sum", x, windows.place("mean_pool", window, x)) / area end)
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

---@param x Tensor [rows, height, width, channels]
---@param axis integer
---@param length integer
---@return Tensor stretched to that length, with the pixels' centres placed as in PyTorch's interpolate
local function stretch(x, axis, length)
  local old = x:shape()[axis]
  if old == length then return x end
  local places = ((create.range(length) - 0.5) * (old / length) + 0.5):clip(1, old)
  local before = places:floor()
  local shares = (places - before):astype(x:dtype()):reshape(axis == 2 and { length, 1, 1 } or { length, 1 })
  return x:take(before, axis) * (1 - shares) + x:take(places:ceil(), axis) * shares
end

---Resizes images by bilinear interpolation, without smoothing them first.
---
---    frm.nn.resize(5)(frm.ones { 1, 3, 3, 1 }):shape()
---@param size integer|Shape a square's side, or the height and the width
---@return Model
function M.resize(size)
  local sides = for_each_axis("frm.nn.resize", "the size", size, 2, "count!")
  return model.fixed(function(x)
    if x:rank() ~= 4 or x:shape()[2] * x:shape()[3] == 0 then
      check.fail("resize: images have shape [rows, height, width, channels], not %s", text.shape(x:shape()))
    end
    return stretch(stretch(x, 3, sides[2]), 2, sides[1])
  end)
end

return M
