local catalogue = require "frm.data.catalogue"
local check = require "frm.base.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local notice = require "frm.base.notice"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"

local images = {}

local CLASSES = 10

---@param paths string[]
---@param most integer
---@return Tensor pixels
---@return Tensor labels
local function read_batches(paths, most)
  local parts, rows = {}, 0
  for i = 1, #paths do
    if rows < most then parts[i] = core.read_images(paths[i], "cifar", most - rows) end
    rows = rows + (parts[i] and #parts[i] or 0)
  end
  local records = reshaping.concat(parts)
  return records:slice(2, 2):reshape { -1, 32, 32, 3 }, records:column(1)
end

---@param paths string[]
---@param most integer
---@return Tensor pixels
---@return Tensor labels
local function read_idx(paths, most)
  local pixels, labels = core.read_images(paths[1], "idx", most), core.read_images(paths[2], "idx", most)
  if pixels:rank() ~= 3 or labels:rank() ~= 1 or #pixels ~= #labels or #pixels == 0 then
    check.fail("%s has shape %s, which does not go with labels of shape %s", paths[1], text.shape(pixels:shape()),
      text.shape(labels:shape()))
  end
  return pixels:unsqueeze(4), labels:unsqueeze(2)
end

---Labelled images from "mnist", "fashion" or "cifar10": x is f32 [rows, height, width, channels],
---from 0 to 1, and y the class, from 1. `frmlab data` fetches them. The second result names the set,
---which is `fallback` if the first is missing.
---
---    pcall(frm.data.images, "mnist", { part = "test", rows = 100, fallback = "fashion" })
---@param name string
---@param options? { part?: "train"|"test", rows?: integer, fallback?: string }
---@return Dataset
---@return string name
function images.images(name, options)
  local names = check.sorted_keys(catalogue.SETS)
  check.value("frm.data.images", "image set", name or "", names)
  options = check.options("frm.data.images", options, { part = { "train", "test" }, rows = "count", fallback = names })
  local found = catalogue.locate(name)
  if not found and options.fallback and catalogue.locate(options.fallback) then
    notice.each { ("%s is missing, so %s stands in. To get it, %s"):format(name, options.fallback,
      catalogue.advice(name)) }
    name, found = options.fallback, catalogue.locate(options.fallback)
  end
  if not found then error(("the image set %s is missing; %s"):format(name, catalogue.advice(name)), 0) end
  local paths = found[options.part or "train"]
  local pixels, labels =
    (catalogue.SETS[name].batches and read_batches or read_idx)(paths, options.rows or math.maxinteger)
  if labels:max():item() >= CLASSES then
    check.fail("%s: row %d has a label above 9", found.folder, labels:argmax():item())
  end
  return dataset.of_finite(pixels / 255, labels + 1), name
end

return images
