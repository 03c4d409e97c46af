-- The images that a scene works on: the set that it wants, or else the best stand-in on this machine.
local catalogue = require "frm.data.catalogue"
local check = require "frm.base.check"
local drawn_digits = require "frm.data.drawn_digits"
local images = require "frm.data.images"
local origin = require "frm.experiment.sweep.origin"
local random = require "frm.tensor.random"

local image_source = {}

local FALLBACK = "fashion"
local TITLES = { mnist = "MNIST", fashion = "Fashion-MNIST", cifar10 = "CIFAR-10", drawn = "drawn digits" }
local DIGITS = { "0", "1", "2", "3", "4", "5", "6", "7", "8", "9" }
local CLASSES = {
  mnist = DIGITS, drawn = DIGITS,
  fashion = { "T-shirt", "trousers", "sweater", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot" },
  cifar10 = { "plane", "car", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck" },
}

---@class ImageSource
---@field name string of the set that is read; "drawn" if there are no files
---@field title string the same, for the screen
---@field classes string[] their names
---@field is_drawn boolean
---@field advice? string if the wanted set is missing: sentences that say so, and how to get it
---@field read fun(part: "train"|"test", rows: integer): Dataset as frm.data.images
---@field require_files fun() fails if the images are drawn, since no result should rest on those

---Finds images for a scene: the wanted set, or else Fashion-MNIST, or else digits that it draws. The result has their
---`name`, `title` and `classes`, `read(part, rows)`, and `advice` if they are a stand-in. Drawn digits are only
---for watching: then `is_drawn` is true, and `require_files()` fails with the advice.
---
---    frm.panes.image_source("mnist").read("test", 3).x:shape()
---@param wanted "mnist"|"fashion"|"cifar10"
---@return ImageSource
function image_source.find(wanted)
  check.value("frm.panes.image_source", "image set", wanted or "", check.sorted_keys(catalogue.SETS))
  local name = catalogue.locate(wanted) and wanted or catalogue.locate(FALLBACK) and FALLBACK or "drawn"
  local source = { name = name, title = TITLES[name], classes = check.merge(CLASSES[name]), is_drawn = name == "drawn" }
  if name ~= wanted then
    source.advice = ("%s is missing, so this uses %s. To get it, %s")
      :format(TITLES[wanted], TITLES[name], catalogue.advice(wanted))
  end

  function source.read(part, rows)
    check.value("read", "the part", part or "", { "train", "test" })
    check.value("read", "the number of rows", rows, "count!")
    if source.is_drawn then return drawn_digits(rows, random.rng(1):child(part)) end
    local asked_for = origin.live and name or wanted -- the explorer shows the advice, and needs no note as well
    return (images.images(asked_for, { part = part, rows = rows, fallback = FALLBACK }))
  end

  function source.require_files()
    if source.is_drawn then error(("the image set %s is missing; %s"):format(wanted, catalogue.advice(wanted)), 0) end
  end

  return source
end

return image_source
