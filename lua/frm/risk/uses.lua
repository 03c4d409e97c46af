-- How one row meets a parameter, read from the graph of its gradient. The gradient of a dense layer, a convolution
-- or an embedding is a sum over positions of outer products: an input there, times the slope at the output there.
-- These functions need a trace.
local axes = require "frm.tensor.axes"
local core = require "frm.core"
local tree = require "frm.base.tree"
local windows = require "frm.model.windows"

local uses = {}

---@class Use one place in the model at which the parameter acts
---@field inputs Tensor [positions, a]; for a lookup the items, [positions]; for a window the image, [pixels, channels]
---@field slopes Tensor [positions, b]
---@field window? PlacedWindow

---@class Uses all of one parameter's, if they are alike
---@field [integer] Use
---@field kind "product"|"lookup"|"window"
---@field height integer a: the parameter is a matrix [a, b]
---@field width integer b
---@field turned boolean it is laid out as [b, a] instead
---@field positions integer of all the uses together

---@param gradient Tensor
---@param found? Tensor[]
---@return Tensor[] found the values of its size that add up to it
local function summands(gradient, found)
  found = found or {}
  local producer = core.producer(gradient)
  local inputs = producer.inputs
  if producer.op == "reshape" then return summands(inputs[1], found) end
  local is_plain_sum = producer.op == "add" and inputs[1]:size() == gradient:size()
    and inputs[2]:size() == gradient:size()
  if is_plain_sum then return summands(inputs[2], summands(inputs[1], found)) end
  table.insert(found, gradient)
  return found
end

---@param factor Tensor of a matrix product
---@param is_summed_down boolean the product sums along its columns
---@return Tensor? matrix [positions, any]; nil for a batch of matrices
local function by_position(factor, is_summed_down)
  local shape = factor:shape()
  local rows, columns = shape[#shape - 1], shape[#shape]
  if rows * columns ~= factor:size() then return nil end
  local matrix = factor:reshape { rows, columns }
  return is_summed_down and matrix or matrix:transpose()
end

---@type table<string, fun(producer: core.Producer, cotangent: Tensor): table?> by the operation that gives a summand
local READERS = {}

function READERS.chain_matmul(producer, cotangent)
  local left = by_position(producer.inputs[1], producer.attributes.first)
  local right = by_position(producer.inputs[2], not producer.attributes.second)
  if not (left and right) then return nil end
  local turned = core.depends(left, { cotangent })
  local inputs, slopes = turned and right or left, turned and left or right
  if core.depends(inputs, { cotangent }) then return nil end
  return { kind = "product", height = inputs:shape()[2], turned = turned, use = { inputs = inputs, slopes = slopes } }
end

function READERS.scatter(producer)
  local values, items = producer.inputs[1], producer.inputs[2]
  local takes_whole_rows = producer.attributes.axis == 1 and items:size() == #values
  if not takes_whole_rows then return nil end
  local use = { inputs = items:flatten(), slopes = values:reshape { #values, -1 } }
  return { kind = "lookup", height = producer.attributes.shape[1], turned = false, use = use }
end

function READERS.conv_weight(producer, cotangent)
  local image, slopes, window = producer.inputs[1], producer.inputs[2], producer.attributes
  local channels, width = image:shape()[image:rank()], slopes:shape()[slopes:rank()]
  local pixels, places = window.image[1] * window.image[2], window.places[1] * window.places[2]
  local is_one_image = image:size() == pixels * channels and slopes:size() == places * width
  if not is_one_image or core.depends(image, { cotangent }) then return nil end
  local use = {
    inputs = image:reshape { pixels, channels }, slopes = slopes:reshape { places, width }, window = window,
  }
  return { kind = "window", height = window.size[1] * window.size[2] * channels, turned = false, use = use }
end

---@param gradient Tensor one row's
---@param cotangent Tensor the placeholder that it is linear in
---@return Uses? uses nil for any other kind of parameter
function uses.find(gradient, cotangent)
  local found
  for i, summand in ipairs(summands(gradient)) do
    local producer = core.producer(summand)
    local read = READERS[producer.op] and READERS[producer.op](producer, cotangent)
    if not read then return nil end
    found = found or {
      kind = read.kind, height = read.height, width = gradient:size() // read.height, turned = read.turned,
      positions = 0,
    }
    if read.kind ~= found.kind or read.height ~= found.height or read.turned ~= found.turned then return nil end
    found[i] = read.use
    found.positions = found.positions + #read.use.slopes
  end
  return found
end

---@param window PlacedWindow
---@param images Tensor [rows, pixels, channels]
---@return Tensor patches [rows, positions, taps, channels]
function uses.patches(window, images)
  local rows, _, channels = table.unpack(images:shape())
  local patches = windows.patches(images:reshape(axes.join({ rows }, window.image, { channels })), window)
  return patches:reshape { rows, window.places[1] * window.places[2], -1, channels }
end

---@param window PlacedWindow
---@param images Tensor [rows, pixels, channels]
---@param slopes Tensor [rows, positions, b]
---@return Tensor gradient of the window's weight, summed over the rows
function uses.window_gradient(window, images, slopes)
  local function laid_out(values, sides) return values:reshape { #values, sides[1], sides[2], -1 } end
  return core.op.conv_weight(laid_out(images, window.image), laid_out(slopes, window.places), window)
end

---@param size integer
---@param values Tensor[]
---@return string key the same for any values that have the same summands between them
local function key_of(size, values)
  local parts = {}
  for _, value in ipairs(values) do summands(value, parts) end
  local ids = tree.map(parts, function(part) return core.producer(part).id end)
  table.sort(ids)
  return size .. ":" .. table.concat(ids, " ")
end

---@param found Uses
---@return string key equal to the `offset_key` of the bias that is added to this layer's outputs
function uses.slopes_key(found)
  return key_of(found.width, tree.map(found, function(use) return use.slopes end))
end

---A bias's gradient is the sum of the slopes over all positions.
---@param gradient Tensor one row's
---@return string key
function uses.offset_key(gradient)
  return key_of(gradient:size(), tree.map(summands(gradient), function(summand)
    local producer = core.producer(summand)
    local keeps_only_last_axis = producer.op == "sum" and summand:shape()[summand:rank()] == summand:size()
    return keeps_only_last_axis and producer.inputs[1] or summand
  end))
end

return uses
