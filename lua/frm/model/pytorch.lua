-- Parameters as PyTorch stores them, turned into ours. docs/networks.md has the rules.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local pytorch = {}

local USUAL_EPSILON = 1e-5
local FIELDS = { "weight", "bias", "running_mean", "running_var", "num_batches_tracked" }

---@class NamedLayer the tensors whose names differ only in their last part
---@field name string
---@field weight Tensor
---@field bias? Tensor
---@field running_mean? Tensor
---@field running_var? Tensor

---@param name string
---@return string key by which "fc2" comes before "fc10"
local function in_counting_order(name)
  return (name:gsub("%d+", function(digits) return ("0"):rep(12 - #digits) .. digits end))
end

---@param owner string for messages
---@param tensors table<string, Tensor>
---@return NamedLayer[] layers in the order of their names
function pytorch.layers(owner, tensors)
  local layers, by_name = {}, {}
  for _, full_name in ipairs(check.sorted_keys(tensors)) do
    local name, field = full_name:gsub("^module%.", ""):gsub("^_orig_mod%.", ""):match "^(.-)%.?([^.]*)$"
    if not check.index_of(FIELDS, field) then
      check.fail("%s has %s, but only the weights and biases of dense, convolution and normalization layers can be "
        .. "matched; for others, use frm.load and model:with", owner, core.printable(full_name))
    end
    if not by_name[name] then
      by_name[name] = { name = name }
      table.insert(layers, by_name[name])
    end
    by_name[name][field] = tensors[full_name]
  end
  table.sort(layers, function(a, b) return in_counting_order(a.name) < in_counting_order(b.name) end)
  return layers
end

---@param source string
---@param layer NamedLayer of a batch normalization
---@param epsilon number
---@return NamedLayer folded with its statistics in its weight and bias
local function fold_statistics(source, layer, epsilon)
  local shapes = {}
  for _, field in ipairs { "weight", "bias", "running_mean", "running_var" } do
    if layer[field] then shapes[text.shape(layer[field]:shape())] = true end
  end
  if not (layer.running_mean and layer.running_var) or #check.sorted_keys(shapes) > 1 then
    check.fail("%s: the statistics of %s are incomplete, or differ in shape", source, core.printable(layer.name))
  end
  local weight = (layer.weight or 1) / (layer.running_var:astype "f64" + epsilon):sqrt()
  return { name = layer.name, weight = weight, bias = (layer.bias or 0) - weight * layer.running_mean }
end

---PyTorch has [outputs, inputs, window...], and we have [window..., inputs, outputs].
---@param source string
---@param layer NamedLayer
---@param epsilon number
---@return NamedLayer
local function in_our_layout(source, layer, epsilon)
  if layer.running_mean or layer.running_var then return fold_statistics(source, layer, epsilon) end
  if not layer.weight then check.fail("%s: %s has no weight", source, core.printable(layer.name)) end
  local rank = layer.weight:rank()
  if rank < 2 then return layer end
  local order = axes.join(rank > 2 and create.range(3, rank):totable() or {}, { 2, 1 })
  return { name = layer.name, weight = layer.weight:transpose(order), bias = layer.bias }
end

---@param layer NamedLayer
---@return string description equal for layers that can stand for each other
local function kind_of(layer)
  local weight = layer.weight and "a weight of shape " .. text.shape(layer.weight:shape()) or "no weight"
  return ("%s and %s"):format(weight, layer.bias and "a bias of shape " .. text.shape(layer.bias:shape()) or "no bias")
end

---@param layers NamedLayer[]
---@return string[]
local function names_of(layers)
  return tree.map(layers, function(layer) return layer.name end)
end

---@param name string of one of our layers
---@return string name as PyTorch would count it
local function counted_from_zero(name)
  return (name:gsub("[^.]+", function(part) return part:find "^%d+$" and tostring(tonumber(part) - 1) or part end))
end

---@param ours NamedLayer[]
---@param theirs NamedLayer[]
---@return string[]? names of their layers, in the order of ours
local function match_names(ours, theirs)
  local stored = names_of(theirs)
  local names = tree.map(names_of(ours), counted_from_zero)
  for _, name in ipairs(names) do
    if not check.index_of(stored, name) then return nil end
  end
  return names
end

---@param layers NamedLayer[]
---@return boolean listed their names are numbers, which give the order in which they run
local function are_listed(layers)
  return not table.concat(names_of(layers)):find "[^%d.]"
end

---Numbers tell the order of layers that are alike, and words do not.
---@param source string
---@param alike NamedLayer[]
local function require_order(source, alike)
  if are_listed(alike) then return end
  local pattern = alike[1].name:gsub("%d+", "")
  for _, layer in ipairs(alike) do
    if layer.name:gsub("%d+", "") ~= pattern then
      check.fail("%s: the layers %s and %s have the same shape, and their names do not tell their order; list the "
        .. "file's layers in the option layers", source, core.printable(alike[1].name), core.printable(layer.name))
    end
  end
end

---@param layers NamedLayer[]
---@return table<string, NamedLayer[]>
local function by_kind(layers)
  local kinds = {}
  for _, layer in ipairs(layers) do
    local kind = kind_of(layer)
    kinds[kind] = kinds[kind] or {}
    table.insert(kinds[kind], layer)
  end
  return kinds
end

---@param source string
---@param ours NamedLayer[]
---@param theirs NamedLayer[]
---@return string[] names
local function match_shapes(source, ours, theirs)
  local our_kinds, their_kinds = by_kind(ours), by_kind(theirs)
  return tree.map(ours, function(layer)
    local kind = kind_of(layer)
    local place = check.index_of(our_kinds[kind], layer)
    if #(their_kinds[kind] or {}) < place then
      check.fail("%s has no layer for the model's layer %s, which has %s", source, layer.name, kind)
    end
    require_order(source, our_kinds[kind])
    require_order(source, their_kinds[kind])
    return their_kinds[kind][place].name
  end)
end

---PyTorch flattens an image channel by channel, and we pixel by pixel.
---@param matched NamedLayer[] in the order in which they run; their weights are replaced
local function reorder_after_flattening(matched)
  local channels
  for _, layer in ipairs(matched) do
    local shape = layer.weight:shape()
    if #shape == 2 and channels and shape[1] % channels == 0 then
      layer.weight = layer.weight:reshape({ channels, -1, shape[2] }):transpose({ 2, 1, 3 }):reshape(shape)
    end
    if #shape >= 2 then channels = #shape > 2 and shape[#shape] or nil end
  end
end

---@param source string
---@param layer NamedLayer ours
---@param found NamedLayer
local function require_fit(source, layer, found)
  local name = core.printable(found.name)
  if kind_of(found) ~= kind_of(layer) then
    check.fail("%s: in frmlab's layout %s has %s, but the model's layer %s has %s", source, name, kind_of(found),
      layer.name, kind_of(layer))
  end
  if core.find_nonfinite(found.weight) or found.bias and core.find_nonfinite(found.bias) then
    check.fail("%s: %s holds a value that is not finite", source, name)
  end
end

---@param ours NamedLayer[]
---@return boolean
local function may_flatten(ours)
  local ranks = {}
  for _, layer in ipairs(ours) do ranks[math.min(layer.weight:rank(), 3)] = true end
  return ranks[2] and ranks[3] or false
end

---@class TorchOptions
---@field layers? string[] the stored layers, in the order of the model's
---@field epsilon? number of the batch normalizations

---@param source string for messages
---@param subject Model
---@param tensors table<string, Tensor> a state_dict
---@param options TorchOptions
---@return Model loaded
---@return boolean unordered it has dense layers and convolutions, and nothing tells which follows which
function pytorch.load(source, subject, tensors, options)
  local leaves, _, leaf_names = tree.flatten(subject)
  local own = {}
  for i, name in ipairs(leaf_names) do own[name] = leaves[i] end
  local ours = pytorch.layers("the model", own)
  local theirs = tree.map(pytorch.layers(source, tensors), function(layer)
    return in_our_layout(source, layer, options.epsilon or USUAL_EPSILON)
  end)
  local names = options.layers or match_names(ours, theirs) or match_shapes(source, ours, theirs)
  if #names ~= #ours then
    check.fail("load: layers lists %d, but the model has %s", #names, text.count(#ours, "layer"))
  end
  local matched = tree.map(ours, function(layer, i)
    local found = theirs[check.position("layer", names_of(theirs), names[i])]
    require_fit(source, layer, found)
    return check.merge(found)
  end)
  for _, layer in ipairs(options.layers and {} or theirs) do
    if not check.index_of(names, layer.name) then
      check.fail("%s: the model has no place for %s, which has %s", source, core.printable(layer.name), kind_of(layer))
    end
  end
  if are_listed(ours) then reorder_after_flattening(matched) end
  local values = {}
  for i, layer in ipairs(ours) do
    local prefix = layer.name == "" and "" or layer.name .. "."
    values[prefix .. "weight"], values[prefix .. "bias"] = matched[i].weight, matched[i].bias
  end
  return subject:with(values), not are_listed(ours) and may_flatten(ours)
end

return pytorch
