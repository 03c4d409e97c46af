-- Knobs: a scene's settings. All that a user can change is a knob, so a command line can repeat it.
local check = require "frm.base.check"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local knobs = {}

---@alias KnobValue number|string|boolean

---@class Knob
---@field name string
---@field default KnobValue its type is the knob's; an integer with a whole step allows only integers
---@field label? string by default the name, with spaces
---@field help? string
---@field min? number
---@field max? number
---@field step? number one notch; by default a fiftieth of the range
---@field log? boolean notches go 1, 2, 5, 10
---@field choices? KnobValue[]
---@field shown? boolean|fun(values: table): boolean whether the Knobs pane lists it
---@field view? boolean it changes only what is drawn, so the run goes on
---@field instant? boolean the new run skips ahead to where the old one was
---@field per_seed? boolean a new seed resets it

local RULES = {
  name = "string!", default = "any!", label = "string", help = "string", min = "number", max = "number",
  step = "positive", log = "boolean", choices = "table", shown = "any", view = "boolean", instant = "boolean",
  per_seed = "boolean",
}
local SWITCH = { on = true, off = false, ["true"] = true, ["false"] = false, yes = true, no = false }
local LOG_NOTCHES = { 1, 2, 5 }

---@param knob Knob
---@return boolean
local function is_whole(knob)
  return math.type(knob.default) == "integer" and math.type(knob.step or 1) == "integer"
    and math.type(knob.min or 0) == "integer" and math.type(knob.max or 0) == "integer"
end

---@param value KnobValue
---@return string as it would be typed
function knobs.format(value)
  if type(value) == "boolean" then return value and "on" or "off" end
  return type(value) == "number" and text.exact(value) or tostring(value)
end

---@param knob Knob
---@return string
function knobs.range(knob)
  if knob.choices then return table.concat(tree.map(knob.choices, knobs.format), ", ") end
  if type(knob.default) ~= "number" then return type(knob.default) == "boolean" and "on or off" or "any text" end
  local kind = is_whole(knob) and "a whole number" or "a number"
  return kind .. (knob.min and " from " .. knobs.format(knob.min) or "")
    .. (knob.max and (knob.min and " to " or " up to ") .. knobs.format(knob.max) or "")
end

---@param knob Knob
---@param typed string
---@return KnobValue? value
---@return string? problem
function knobs.parse(knob, typed)
  local value ---@type KnobValue?
  if knob.choices then
    local names = tree.map(knob.choices, knobs.format)
    value = knob.choices[check.index_of(names, typed) or check.index_of(knob.choices, tonumber(typed))]
    if value == nil then return nil, ("knob %s: %s"):format(knob.name, check.unknown("value", typed, names)) end
  elseif type(knob.default) == "number" then
    value = is_whole(knob) and math.tointeger(tonumber(typed)) or not is_whole(knob) and tonumber(typed) or nil
    if value and not (value >= (knob.min or -1e308) and value <= (knob.max or 1e308)) then value = nil end
  elseif type(knob.default) == "boolean" then
    value = SWITCH[typed]
  else
    value = typed
  end
  if value == nil then return nil, ("knob %s takes %s, not '%s'"):format(knob.name, knobs.range(knob), typed) end
  return value
end

---@param where string
---@param definitions Knob[]
---@return Knob[] checked copies, also found by name
function knobs.define(where, definitions)
  local checked = {}
  for i, definition in ipairs(definitions) do
    local knob = check.options(("%s: knob %d"):format(where, i), definition, RULES)
    if checked[knob.name] then check.fail("%s: there are two knobs called %s", where, knob.name) end
    if knob.log and (knob.min or 0) <= 0 then check.fail("%s: knob %s needs a min above 0", where, knob.name) end
    local _, problem = knobs.parse(knob, knobs.format(knob.default))
    if problem then check.fail("%s: the default is out of range: %s", where, problem) end
    knob.label = knob.label or knob.name:gsub("_", " ")
    checked[i], checked[knob.name] = knob, knob
  end
  return checked
end

---@param definitions Knob[]
---@param name any
---@return string message
function knobs.unknown(definitions, name)
  return check.unknown("knob", name, tree.map(definitions, function(knob) return knob.name end))
end

---@param definitions Knob[] from knobs.define
---@param words string[] each NAME=VALUE
---@return table<string, KnobValue> values with defaults for the rest
function knobs.from_words(definitions, words)
  local values = {}
  for _, knob in ipairs(definitions) do values[knob.name] = knob.default end
  for _, word in ipairs(words) do
    local name, typed = word:match "^([^=]+)=(.*)$"
    if not name then check.misuse("expected KNOB=VALUE, not '%s'", word) end
    if not definitions[name] then check.misuse("%s", knobs.unknown(definitions, name)) end
    local value, problem = knobs.parse(definitions[name], typed)
    if problem then check.misuse("%s", problem) end
    values[name] = value
  end
  return values
end

---@param knob Knob
---@param value number
---@return number value in range, and free of rounding noise
local function settle(knob, value)
  value = math.max(math.min(value, knob.max or value), knob.min or -math.huge)
  return is_whole(knob) and math.floor(value + 0.5) or tonumber(("%.12g"):format(value)) + 0.0
end

---@param knob Knob
---@return number
local function notch(knob)
  return knob.step or (is_whole(knob) and 1) or (knob.min and knob.max and (knob.max - knob.min) / 50) or 0.1
end

---@param knob Knob
---@param value any
---@param notches integer
---@return KnobValue
function knobs.turn(knob, value, notches)
  if knob.choices then
    return knob.choices[(check.index_of(knob.choices, value) - 1 + (notches > 0 and 1 or -1)) % #knob.choices + 1]
  end
  if type(value) ~= "number" then return type(value) == "string" and value or not value end
  if not knob.log then return settle(knob, math.floor(value / notch(knob) + notches + 0.5) * notch(knob)) end
  local place = math.floor(3 * math.log(value, 10) + 0.5) + notches
  return settle(knob, LOG_NOTCHES[place % 3 + 1] * 10.0 ^ (place // 3))
end

---@param knob Knob
---@param value any
---@return number? fraction of the slider; nil for a knob without one
function knobs.fraction(knob, value)
  if knob.choices or not (knob.min and knob.max) then return nil end
  if knob.log then return math.log(value / knob.min) / math.log(knob.max / knob.min) end
  return (value - knob.min) / (knob.max - knob.min)
end

---@param knob Knob one with a slider
---@param fraction number
---@return KnobValue
function knobs.at(knob, fraction)
  fraction = math.max(math.min(fraction, 1), 0)
  local value = knob.log and knob.min * (knob.max / knob.min) ^ fraction or knob.min + fraction * (knob.max - knob.min)
  return knobs.turn(knob, value, 0)
end

return knobs
