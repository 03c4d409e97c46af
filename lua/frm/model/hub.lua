-- Published models: a folder as the Hugging Face hub lays it out, found by its path or in the hub client's cache.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local storage = require "frm.model.storage"

local hub = {}

hub.WEIGHTS_FILE = "model.safetensors"

local WANTED_FILES = "--include '*.json' --include vocab.txt --include model.safetensors"

---@param variable string
---@param below? string
---@return string? folder
local function named_by(variable, below)
  local value = os.getenv(variable)
  if not value or value == "" then return nil end
  return value:gsub("^~", function() return os.getenv "HOME" end) .. (below or "")
end

---@return string? folder by the client's own rules
local function cache_folder()
  return named_by "HF_HUB_CACHE" or named_by "HUGGINGFACE_HUB_CACHE" or named_by("HF_HOME", "/hub")
    or named_by("XDG_CACHE_HOME", "/huggingface/hub") or named_by("HOME", "/.cache/huggingface/hub")
end

---@param name string
---@return boolean
local function is_hub_name(name)
  return name:find "^%w[%w_.-]*/%w[%w_.-]*$" ~= nil
end

---@param name string
---@return string? folder of the main branch, if the client has fetched it
local function cached(name)
  local cache = cache_folder()
  if not (cache and is_hub_name(name)) then return nil end
  local repository = ("%s/models--%s"):format(cache, (name:gsub("/", "--")))
  local reference <close> = io.open(repository .. "/refs/main")
  local commit = reference and (reference:read(100) or ""):match "^%x+"
  local folder = commit and ("%s/snapshots/%s"):format(repository, commit)
  return folder and core.path_kind(folder) == "folder" and folder or nil
end

---@param name string a folder, or a name on the hub such as "timm/resnet18.a1_in1k"
---@return string? folder
function hub.find(name)
  if core.path_kind(name) == "folder" then return name end
  return cached(name)
end

---@param name string
---@return string? sentences that say so and how to fetch it, if it is missing
function hub.missing(name)
  if hub.find(name) then return nil end
  if not is_hub_name(name) then return core.printable(name) .. " is not a folder" end
  return ("%s is not a folder, and no model of that name has been downloaded. To fetch it, install Python's "
    .. "huggingface_hub, and run: hf download %s %s"):format(name, name, WANTED_FILES)
end

---@param where string
---@param name string
---@return string folder
function hub.folder(where, name)
  local folder = hub.find(name)
  if not folder then check.fail("%s: %s", where, hub.missing(name)) end
  return folder --[[@as string]]
end

---@param folder string
---@param index string the path of the list of shards
---@return string[] paths
local function shard_files(folder, index)
  local shard_by_tensor = files.json(index).weight_map
  check.value(index, "weight_map", shard_by_tensor, "table!")
  local paths = {}
  for name, shard in pairs(shard_by_tensor) do
    check.value(index, "the file of " .. core.printable(tostring(name)), shard, "string!")
    if shard:find("/", 1, true) then check.fail("%s: %s is not a file of this folder", index, core.printable(shard)) end
    paths[folder .. "/" .. shard] = true
  end
  return check.sorted_keys(paths)
end

---@param folder string
---@return string[] paths one, or the shards that an index lists
local function weight_files(folder)
  local whole = folder .. "/" .. hub.WEIGHTS_FILE
  if core.path_kind(whole) then return { whole } end
  local index = whole .. ".index.json"
  if not core.path_kind(index) then
    local has_pickle = core.path_kind(folder .. "/pytorch_model.bin")
    local remark = has_pickle and "; pytorch_model.bin is a pickle, which frmlab does not run" or ""
    check.fail("%s has no model.safetensors%s", core.printable(folder), remark)
  end
  return shard_files(folder, index)
end

---@param folder string
---@return table<string, Tensor> tensors by name
---@return table<string, string> paths of their files
function hub.tensors(folder)
  local tensors, paths = {}, {}
  for _, path in ipairs(weight_files(folder)) do
    for name, tensor in pairs(storage.load_named(path)) do tensors[name], paths[name] = tensor, path end
  end
  return tensors, paths
end

return hub
