-- frm.resnet: residual networks as torchvision and timm build them. docs/networks.md is the guide.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local files = require "frm.base.files"
local hub = require "frm.model.hub"
local model = require "frm.model"
local nn = require "frm.model.nn"
local pytorch = require "frm.model.pytorch"
local storage = require "frm.model.storage"
local text = require "frm.base.text"
local weights = require "frm.model.weights"
local windows = require "frm.model.windows"

---@class frm.resnet
local M = {}

local DEPTHS = { 18, 34, 50, 101, 152 }
local BLOCKS = { -- in each of the four stages
  [18] = { 2, 2, 2, 2 }, [34] = { 3, 4, 6, 3 }, [50] = { 3, 4, 6, 3 }, [101] = { 3, 4, 23, 3 }, [152] = { 3, 8, 36, 3 },
}
local FIRST_WITH_BOTTLENECKS, BOTTLENECK = 50, 4
local STEM_WIDTH, IMAGENET_CLASSES = 64, 1000
local IMAGENET = { mean = { 0.485, 0.456, 0.406 }, std = { 0.229, 0.224, 0.225 } }
local HEAD_GAIN = 0.1 -- so that a new head starts with nearly even chances
local OPTIONS = { classes = "count", head = "boolean", size = "count", dtype = weights.DTYPES, seed = "any" }

---@class ResnetOptions
---@field classes? integer
---@field head? boolean false leaves out the last layer, so that the output is the features
---@field size? integer images are first resized to a square of this side
---@field dtype? Dtype f32 by default
---@field seed? Rng|integer

---@alias Filters fun(shape: Shape): Tensor gives a convolution's starting weight

---@param width integer
---@param gain? number
---@return table params
local function new_norm(width, gain)
  return { weight = create.full({ width }, gain or 1), bias = create.zeros { width } }
end

---@param filters Filters
---@param channels integer[] into the first convolution, and out of each
---@param last_gain number
---@return table params
local function new_block(filters, channels, last_gain)
  local block, count = {}, #channels - 1
  for i = 1, count do
    local side = (count == 2 or i == 2) and 3 or 1
    block["conv" .. i] = { weight = filters { side, side, channels[i], channels[i + 1] } }
    block["bn" .. i] = new_norm(channels[i + 1], i == count and last_gain or 1)
  end
  local inputs, outputs = channels[1], channels[#channels]
  if inputs ~= outputs then block.downsample = { { weight = filters { 1, 1, inputs, outputs } }, new_norm(outputs) } end
  return block
end

---Nothing normalizes a new network's activations, so each block starts by adding little.
---@param depth integer
---@param filters Filters
---@return table params
---@return integer features
local function new_body(depth, filters)
  local params = { conv1 = { weight = filters { 7, 7, 3, STEM_WIDTH } }, bn1 = new_norm(STEM_WIDTH) }
  local inputs = STEM_WIDTH
  for stage, count in ipairs(BLOCKS[depth]) do
    local width, blocks = STEM_WIDTH << (stage - 1), {}
    for i = 1, count do
      local channels = { inputs, width, width, depth >= FIRST_WITH_BOTTLENECKS and width * BOTTLENECK or nil }
      blocks[i] = new_block(filters, channels, 1 / math.sqrt(depth))
      inputs = channels[4] or width
    end
    params["layer" .. stage] = blocks
  end
  return params, inputs
end

---@param x Tensor
---@param conv { weight: Tensor }
---@param norm { weight: Tensor, bias: Tensor }
---@param stride integer
---@return Tensor
local function convolve(x, conv, norm, stride)
  local side = #conv.weight
  local window = { size = { side, side }, stride = { stride, stride }, padding = { side // 2, side // 2 } }
  return windows.convolve(x, conv.weight, windows.place("resnet", window, x)) * norm.weight + norm.bias
end

---The stride is that of the block's first 3 by 3 convolution.
---@param p table
---@param x Tensor
---@param stride integer
---@return Tensor
local function run_block(p, x, stride)
  local inner = convolve(x, p.conv1, p.bn1, p.conv3 and 1 or stride):relu()
  inner = convolve(inner, p.conv2, p.bn2, p.conv3 and stride or 1)
  if p.conv3 then inner = convolve(inner:relu(), p.conv3, p.bn3, 1) end
  local shortcut = p.downsample and convolve(x, p.downsample[1], p.downsample[2], stride) or x
  return (inner + shortcut):relu()
end

---@param colours { mean: number[], std: number[] }
---@param size? integer
---@return fun(p: table, x: Tensor): Tensor
local function forward_of(colours, size)
  local resize, pool = size and nn.resize(size), nn.max_pool(3, 2, 1)
  local mean, deviation = core.tensor(colours.mean), core.tensor(colours.std)
  return function(p, x)
    local channels = x:shape()[4]
    if x:rank() ~= 4 or (channels ~= 3 and channels ~= 1) then
      check.fail("a ResNet takes images of shape [rows, height, width, 3], not %s", text.shape(x:shape()))
    end
    x = (x - mean:astype(x:dtype())) / deviation:astype(x:dtype())
    x = pool(convolve(resize and resize(x) or x, p.conv1, p.bn1, 2):relu())
    for stage = 1, 4 do
      for i, block in ipairs(p["layer" .. stage]) do x = run_block(block, x, (i == 1 and stage > 1) and 2 or 1) end
    end
    local features = x:reshape({ #x, -1, x:shape()[4] }):mean(2)
    if not p.fc then return features end
    return features:matmul(p.fc.weight) + p.fc.bias
  end
end

---@param where string
---@param given? ResnetOptions
---@return ResnetOptions
local function read_options(where, given)
  local options = check.options(where, given, OPTIONS)
  if options.head == false and options.classes then check.fail("%s: without a head, there are no classes", where) end
  options.dtype = options.dtype or "f32"
  return options
end

---@param features integer
---@param options ResnetOptions
---@return table? params
local function new_head(features, options)
  if options.head == false then return nil end
  return nn.dense(features, options.classes or IMAGENET_CLASSES, { gain = HEAD_GAIN, seed = options.seed }).params
end

---A ResNet of depth 18, 34, 50, 101 or 152, with random weights. It takes images [rows, height, width, 3] with values
---from 0 to 1, and gives the logits of `classes`, 1,000 by default.
---
---    frm.resnet.new(18, { classes = 10 })(frm.ones { 1, 32, 32, 3 }):shape()
---@param depth integer
---@param options? ResnetOptions
---@return Model
function M.new(depth, options)
  check.value("frm.resnet.new", "the depth", depth, "count!")
  if not BLOCKS[depth] then check.fail("frm.resnet.new: the depth must be one of %s", table.concat(DEPTHS, ", ")) end
  options = read_options("frm.resnet.new", options)
  local rng = weights.stream("frm.resnet.new", options.seed)
  local params, features = new_body(math.tointeger(depth) --[[@as integer]], function(shape)
    return rng:normal(shape, nil, math.sqrt(2 / (shape[1] * shape[2] * shape[3])), options.dtype)
  end)
  params.fc = new_head(features, check.merge(options, { seed = rng }))
  return model.public.model { params = params, forward = forward_of(IMAGENET, options.size), dtype = options.dtype }
end

---@param source string
---@param has table<string, NamedLayer> by name
---@return integer depth
local function depth_of(source, has)
  for _, depth in ipairs(DEPTHS) do
    local blocks = BLOCKS[depth][3]
    local last = ("layer3.%d.conv%d"):format(blocks - 1, depth >= FIRST_WITH_BOTTLENECKS and 3 or 2)
    local is_larger = has[("layer3.%d.conv1"):format(blocks)] or has["layer3.0.conv3"] and not last:find "3$"
    if has[last] and not is_larger then return depth end
  end
  check.fail("%s is not a ResNet with the layers' names of timm and torchvision, such as layer1.0.conv1", source)
  return 0
end

---Variants such as resnet50_gn store tensors of the same shapes, and compute something else.
---@param path string
---@return { mean: number[], std: number[] } colours
local function read_config(path)
  if not core.path_kind(path) then return IMAGENET end
  local config = files.json(path)
  check.value(path, "architecture", config.architecture, "string")
  if config.architecture and not BLOCKS[tonumber(config.architecture:match "^resnet(%d+)$") or 0] then
    check.fail("%s: the architecture is %s, but only plain ResNets are supported", path,
      core.printable(config.architecture))
  end
  check.value(path, "pretrained_cfg", config.pretrained_cfg, "table")
  local colours = check.merge(IMAGENET, config.pretrained_cfg or {})
  for _, name in ipairs { "mean", "std" } do
    check.value(path, name, colours[name], "table!")
    for i = 1, 3 do check.value(path, "each " .. name, colours[name][i], name == "std" and "positive!" or "number!") end
  end
  return colours
end

---A trained ResNet: by its name on the Hugging Face hub, once that is in the hub client's cache, or from a folder, or
---from a file with its state_dict. With `classes`, a new last layer replaces the stored one.
---
---    pcall(frm.resnet.load, "timm/resnet18.a1_in1k", { classes = 10, size = 64 })
---@param name string
---@param options? ResnetOptions
---@return Model
function M.load(name, options)
  check.value("frm.resnet.load", "the name", name, "string!")
  options = read_options("frm.resnet.load", options)
  local source, colours = core.printable(name), IMAGENET
  local tensors
  if core.path_kind(name) == "file" then
    tensors = storage.load_named(name)
  else
    local folder = hub.folder("frm.resnet.load", name)
    colours, tensors = read_config(folder .. "/config.json"), hub.tensors(folder)
  end
  local stored = {}
  for _, layer in ipairs(pytorch.layers(source, tensors)) do stored[layer.name] = layer end
  local params, features = new_body(depth_of(source, stored), function(shape) return create.zeros(shape, "f32") end)
  local stored_head = stored.fc and stored.fc.bias
  if stored_head then
    params.fc = { weight = create.zeros { features, stored_head:size() }, bias = create.zeros { stored_head:size() } }
  elseif options.head ~= false and not options.classes then
    check.fail("%s has no last layer, so give the option classes, or head = false", source)
  end
  local forward = forward_of(colours, options.size)
  local empty = model.public.model { params = params, forward = forward, dtype = options.dtype }
  params = check.merge(pytorch.load(source, empty, tensors, {}).params)
  if options.classes or options.head == false then params.fc = new_head(features, options) end
  return model.public.model { params = params, forward = forward, dtype = options.dtype }
end

---What keeps `frm.resnet.load` from finding a model on the hub, as sentences that say how to fetch it; or nil.
---
---    frm.resnet.missing "timm/resnet152.a1_in1k" or "it is here"
---@param name string
---@return string? advice
function M.missing(name)
  check.value("frm.resnet.missing", "the name", name, "string!")
  if core.path_kind(name) == "file" then return nil end
  return hub.missing(name)
end

return M
