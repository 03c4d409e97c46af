-- Sliders that come and go with other knobs, such as one for each parameter of a typed formula. Their values are kept
-- in the text of one real knob, as in "a=2,b=0.5", so command lines, saved states and undo need not know about them.
local check = require "frm.base.check"
local knobs = require "frm.scene.knobs"
local tree = require "frm.base.tree"

local sliders = {}

---@class Slider: Knob whose name is its owner's, a full stop, and `part`
---@field owner Knob
---@field part string its name in the owner's text
---@field value number

---@param written string
---@return table<string, number> numbers by name; what is malformed is left for the scene to complain of
local function parse(written)
  local numbers = {}
  for entry in written:gmatch "[^,]+" do
    local name, value = entry:match "^%s*(.-)%s*=(.*)$"
    if name then numbers[name] = tonumber(value) end
  end
  return numbers
end

---@param owner Knob one with `sliders`
---@param values table<string, KnobValue> of all the knobs
---@return Slider[]
function sliders.of(owner, values)
  local where = ("the sliders of knob %s"):format(owner.name)
  local definitions = owner.sliders(values)
  check.value(where, "their list", definitions, "table!")
  local numbers = parse(values[owner.name] --[[@as string]])
  return tree.map(knobs.define(where, definitions), function(knob)
    if type(knob.default) ~= "number" then check.fail("%s: the default of %s must be a number", where, knob.name) end
    return check.merge(knob, {
      name = owner.name .. "." .. knob.name, owner = owner, part = knob.name,
      value = numbers[knob.name] or knob.default,
    })
  end)
end

---@param definitions Knob[] a scene's
---@param values table<string, KnobValue>
---@param name any such as "start.a"
---@return Slider?
function sliders.find(definitions, values, name)
  local owner = definitions[tostring(name):match "^(.-)%." or ""]
  for _, slider in ipairs(owner and owner.sliders and sliders.of(owner, values) or {}) do
    if slider.name == name then return slider end
  end
end

---A typed number may lie beyond the slider's ends.
---@param moved Slider
---@param value KnobValue
---@param values table<string, KnobValue>
---@return string written the owner's new text, which lists all its sliders
function sliders.move(moved, value, values)
  local number, problem = knobs.accept({ name = moved.part, default = 0.0, check = moved.check }, value)
  if not number then check.fail("%s", problem) end
  local words = tree.map(sliders.of(moved.owner, values), function(slider)
    return slider.part .. "=" .. knobs.format(slider.name == moved.name and number or slider.value)
  end)
  return table.concat(words, ",")
end

return sliders
