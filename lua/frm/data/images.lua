-- Datasets of labelled images, from the files of the catalogue's sets.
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
  local parts = {}
  local wanted = most
  for _, path in ipairs(paths) do
    if wanted <= 0 then break end
    local part = core.read_images(path, "cifar", wanted)
    table.insert(parts, part)
    wanted = wanted - #part
  end
  local records = reshaping.concat(parts) -- each is a label, and then the pixels
  return records:slice(2, 2):reshape { -1, 32, 32, 3 }, records:column(1)
end

---@param paths string[]
---@param most integer
---@return Tensor pixels
---@return Tensor labels
local function read_idx(paths, most)
  local pixels = core.read_images(paths[1], "idx", most)
  local labels = core.read_images(paths[2], "idx", most)
  local belong_together = pixels:rank() == 3 and labels:rank() == 1 and #pixels == #labels
  if not belong_together or #pixels == 0 then
    check.fail("%s has shape %s, which does not go with labels of shape %s", paths[1], text.shape(pixels:shape()),
      text.shape(labels:shape()))
  end
  return pixels:unsqueeze(4), labels:unsqueeze(2)
end

local announced = {} -- the missing sets, as a script reads each part of one in turn

---@param name string
---@param fallback? string
---@return string name of the set that is there
---@return { folder: string, train: string[], test: string[] } found
local function locate(name, fallback)
  local found = catalogue.locate(name)
  if found then return name, found end
  local advice = catalogue.advice(name)
  local substitute = fallback and catalogue.locate(fallback)
  if not (fallback and substitute) then error(("the image set %s is missing; %s"):format(name, advice), 0) end
  if not announced[name] then
    notice.each { ("%s is missing, so %s stands in. To get it, %s"):format(name, fallback, advice) }
    announced[name] = true
  end
  return fallback, substitute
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
  local set_name, found = locate(name, options.fallback)
  local read = catalogue.SETS[set_name].batches and read_batches or read_idx
  local pixels, labels = read(found[options.part or "train"], options.rows or math.maxinteger)
  if labels:max():item() >= CLASSES then
    check.fail("%s: row %d has a label above 9", found.folder, labels:argmax():item())
  end
  return dataset.of_finite(pixels / 255, labels + 1), set_name
end

return images
