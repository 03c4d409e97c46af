-- A BERT in a folder, as Hugging Face lays it out: config.json, model.safetensors and a tokenizer.
local bert = require "frm.model.bert.model"
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local hub = require "frm.model.hub"
local json = require "frm.base.json"
local notice = require "frm.base.notice"
local read_config = require "frm.model.bert.config"
local storage = require "frm.model.storage"
local starts = require "frm.model.weights"
local text = require "frm.base.text"
local tokenizer_files = require "frm.model.bert.tokenizer_files"
local tree = require "frm.base.tree"
local weights = require "frm.model.bert.weights"

---@class frm.bert_folders
local M = {}

---@param name string
---@return string usual name for the same tensor
local function usual_name(name)
  name = name:gsub("^module%.", ""):gsub("^bert%.", "")
  name = name:gsub("%.gamma$", ".weight"):gsub("%.beta$", ".bias")
  if name == "cls.predictions.decoder.bias" then return "cls.predictions.bias" end
  return name
end

---@param slot Slot
---@param tensor Tensor
---@return Tensor turned from a checkpoint's layout to ours, or back
local function turned(slot, tensor)
  if slot.transposed then return tensor:transpose() end
  return tensor
end

---@alias StoredTensors table<string, { tensor: Tensor, name: string, path: string }> by their usual names

---@param folder string
---@return StoredTensors
local function read_tensors(folder)
  local stored = {}
  local tensors, paths = hub.tensors(folder)
  for _, name in ipairs(check.sorted_keys(tensors)) do
    stored[usual_name(name)] = { tensor = tensors[name], name = core.printable(name), path = paths[name] }
  end
  return stored
end

---@param folder string
---@param stored StoredTensors loses each that is taken, so that a large model is not held twice
---@param dtype Dtype
---@return Fill
local function taking(folder, stored, dtype)
  return function(slot)
    local found = stored[slot.stored]
    if not found then check.fail("%s: the tensor %s is missing", folder, slot.stored) end
    local stored_shape = slot.transposed and { slot.shape[2], slot.shape[1] } or slot.shape
    local shape = text.shape(found.tensor:shape())
    local wanted = text.shape(stored_shape)
    if shape ~= wanted then
      check.fail("%s: %s has shape %s, but config.json makes it %s", found.path, found.name, shape, wanted)
    end
    local tensor = turned(slot, found.tensor):astype(dtype)
    if core.find_nonfinite(tensor) then
      check.fail("%s: %s holds a value that is not finite", found.path, found.name)
    end
    stored[slot.stored] = nil
    return tensor
  end
end

---@param stored StoredTensors
---@param config BertConfig
---@param part string
---@return boolean
local function holds_any_of(stored, config, part)
  local found = false
  weights[part](config, function(slot)
    if stored[slot.stored] then found = true end
  end)
  return found
end

---@param stored StoredTensors
---@param config BertConfig
local function refuse_further_layers(stored, config)
  local beyond = stored[("encoder.layer.%d.output.dense.weight"):format(config.num_hidden_layers)]
  if not beyond then return end
  check.fail("%s has %s, but config.json has only %s", beyond.path, beyond.name,
    text.count(config.num_hidden_layers, "layer"))
end

---The BERT in a folder with a config.json and a model.safetensors, and with its tokenizer, if any. A name such as
---"google-bert/bert-base-uncased" stands for that model's folder in the Hugging Face client's cache.
---A pooler or a predictor that is absent as a whole starts at random, which is noted unless `quiet`.
---
---    frm.bert.load(frm.bert.new({ hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 }):save "b")
---@param folder string
---@param options? { dtype?: Dtype, seed?: Rng|integer, quiet?: boolean }
---@return Bert
function M.load(folder, options)
  check.value("frm.bert.load", "the folder", folder, "string!")
  options = check.options("frm.bert.load", options, { dtype = starts.DTYPES, seed = "any", quiet = "boolean" })
  folder = hub.folder("frm.bert.load", folder)
  local config = read_config("frm.bert.load", folder .. "/config.json")
  local dtype = options.dtype or "f32"
  local stored = read_tensors(folder)
  local params = {}
  for _, part in ipairs(weights.PARTS) do
    if part == "encoder" or holds_any_of(stored, config, part) then
      params[part] = weights[part](config, taking(folder, stored, dtype))
    else
      local rng = starts.stream("frm.bert.load", options.seed)
      params[part] = weights[part](config, bert.fresh(config, rng, dtype))
      if not options.quiet then notice.each { ("%s has no %s, so a random one is used"):format(folder, part) } end
    end
  end
  refuse_further_layers(stored, config)
  local tokenizer, note = tokenizer_files.read(folder)
  if not options.quiet then notice.each { note } end
  return bert.assemble(config, params, tokenizer)
end

---@param config BertConfig
---@param part string
---@return Slot[] slots in the order in which tree.flatten lists the part's parameters
local function slots_in_order(config, part)
  local slots = {}
  local numbered = weights[part](config, function(slot)
    table.insert(slots, slot)
    return #slots
  end)
  return tree.map(tree.flatten(numbered), function(number) return slots[number:item()] end)
end

---@param subject Bert
---@return table<string, Tensor> tensors as a checkpoint holds them
local function checkpoint_of(subject)
  local params = { encoder = subject.encoder.params, pooler = subject.pooler.params, predictor = subject.predictor }
  local tensors = {}
  for _, part in ipairs(weights.PARTS) do
    local prefix = part == "predictor" and "" or "bert."
    local leaves = tree.flatten(params[part])
    for i, slot in ipairs(slots_in_order(subject.config, part)) do
      tensors[prefix .. slot.stored] = turned(slot, leaves[i])
    end
  end
  return tensors
end

---Writes the folder that frm.bert.load and the transformers library read.
---
---    frm.bert.new({ vocab_size = 9, hidden_size = 12, num_hidden_layers = 1, intermediate_size = 8 }):save "b"
---@param self Bert
---@param folder string
---@return string folder
function bert.methods.save(self, folder)
  check.value("save", "the folder", folder, "string!")
  tokenizer_files.require_free(folder, self.tokenizer)
  files.replace_together(folder, function(draft)
    core.write_file(draft .. "/config.json", json.encode(check.merge(self.config, { model_type = "bert" })) .. "\n")
    if self.tokenizer then tokenizer_files.write(draft, self.tokenizer) end
    storage.public.save(draft .. "/" .. hub.WEIGHTS_FILE, checkpoint_of(self))
  end)
  return folder
end

return M
