-- One run of a scene, from one setting of its knobs and one seed.
local check = require "frm.base.check"
local knobs = require "frm.scene.knobs"
local sliders = require "frm.scene.sliders"
local tree = require "frm.base.tree"

---@class Run what a scene's functions get, and store their own fields in. The prompt sees them all.
---@field knobs table<string, any>
---@field seed integer
---@field rng Rng
---@field step integer steps taken so far
---@field finished boolean
---@field session Session
---@field [string] any
local Run = {}
Run.__index = Run

---Changes a knob, as the user might.
---@param name string
---@param value KnobValue
---@param gesture? string changes that follow one another under one name are undone together
function Run:set(name, value, gesture)
  self.session:set(name, value, gesture)
end

---The value of one of a knob's sliders.
---@param knob string
---@param name string
---@return number
function Run:slider(knob, name)
  local slider = sliders.find(self.session.scene.knobs, self.knobs, ("%s.%s"):format(knob, name))
  if not slider then check.fail("run:slider: knob %s has no slider called %s", knob, name) end
  ---@cast slider -nil
  return slider.value
end

---A value that outlives the run, and is made again only when one of `inputs` has changed.
---@generic T
---@param name string
---@param inputs KnobValue[]
---@param make fun(): T
---@return T
function Run:keep(name, inputs, make)
  local kept = self.session.kept
  local key = table.concat(tree.map(inputs, knobs.format), "\0")
  local is_current = kept[name] and kept[name].key == key
  if not is_current then kept[name] = { key = key, value = make() } end
  return kept[name].value
end

return Run
