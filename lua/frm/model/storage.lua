-- Tensors in NPY files, and parameters in safetensors files. docs/models.md has the formats.
local check = require "frm.base.check"
local core = require "frm.core"
local model = require "frm.model"
local notice = require "frm.base.notice"
local pytorch = require "frm.model.pytorch"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class frm.storage
local M = {}

local storage = { public = M }

---@param path string
---@param ending string
---@param content string what is to be saved
local function require_ending(path, ending, content)
  if path:sub(-#ending) ~= ending then check.fail("frm.save: %s goes into a %s file, not %s", content, ending, path) end
end

---Writes a tensor to a .npy file; or a model's parameters, or a table of tensors, to a .safetensors
---file. An earlier file is replaced only once the new one is whole.
---
---    frm.save("line.safetensors", frm.linear(2))
---@param path string
---@param value Array|Model|Fit|table
---@return string path
function M.save(path, value)
  check.value("frm.save", "the file's name", path, "string!")
  local is_fit = type(value) == "table" and value.__name == "fit"
  local leaves, structure, names = tree.flatten(is_fit and value.model or value)
  if #leaves == 0 then check.fail("frm.save: there is no tensor to save in this %s", type(value)) end
  if structure.leaf then
    require_ending(path, ".npy", "one tensor")
    core.write_npy(path, leaves[1])
  else
    require_ending(path, ".safetensors", "a set of named tensors")
    model.require_tensors("frm.save", structure)
    core.write_safetensors(path, names, leaves)
  end
  return path
end

---The tensor in an NPY file, or the tensors in a safetensors or NPZ file by name. f32 and narrower
---floats come as f32, all else as f64.
---
---    frm.load(frm.save("eye.npy", frm.eye(2)))
---@param path string
---@return Tensor|table<string, Tensor>
function M.load(path)
  check.value("frm.load", "the file's name", path, "string!")
  return core.read_tensors(path)
end

---@param path string
---@return table<string, Tensor>
function storage.load_named(path)
  local stored = M.load(path)
  if core.is_tensor(stored) then check.fail("%s holds one unnamed tensor, not a model's parameters", path) end
  return stored
end

---@param subject Model
---@param path string
---@param options TorchOptions
---@return Model
local function load_from_pytorch(subject, path, options)
  for _, name in ipairs(options.layers or {}) do check.value("load", "each of the layers", name, "string!") end
  local loaded, is_unordered = pytorch.load(path, subject, storage.load_named(path), options)
  if is_unordered then
    notice.each { "PyTorch flattens images channel by channel. If this model flattens them, it must do so from "
      .. "x:transpose { 1, 4, 2, 3 }" }
  end
  return loaded
end

local LOAD_OPTIONS = { from = { "pytorch" }, layers = "table", epsilon = "positive" }
local FROM_PYTORCH = '. If PyTorch saved it, add the option { from = "pytorch" }'

---A copy of the model with the parameters from a safetensors or NPZ file, which must hold exactly those. With
---`from = "pytorch"` the file is a state_dict, whose layers are matched with the model's and put into frmlab's layout.
---
---    frm.linear(2):load(frm.save("line.safetensors", frm.linear(2)))
---@param path string
---@param options? { from?: "pytorch" }|TorchOptions
---@return Model
function model.methods:load(path, options)
  local leaves, _, names = tree.flatten(model.check("load", self))
  options = check.options("load", options, LOAD_OPTIONS)
  if options.from then return load_from_pytorch(self, path, options) end
  if next(options) then check.fail 'load: layers and epsilon apply only with from = "pytorch"' end
  local stored = storage.load_named(path)
  for i, name in ipairs(names) do
    if not stored[name] then
      check.fail("%s: %s%s", path, check.unknown("tensor", name, check.sorted_keys(stored)), FROM_PYTORCH)
    end
    local found = text.shape(stored[name]:shape())
    local wanted = text.shape(leaves[i]:shape())
    if found ~= wanted then
      check.fail("%s: %s has shape %s, but the model's has shape %s%s", path, name, found, wanted, FROM_PYTORCH)
    end
  end
  for _, name in ipairs(check.sorted_keys(stored)) do
    if not check.index_of(names, name) then
      check.fail("%s: the model has no parameter %s; to load only some, use frm.load and model:with", path,
        core.printable(name))
    end
  end
  return self:with(stored)
end

return storage
