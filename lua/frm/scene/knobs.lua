-- Knobs: a scene's settings. All that a user can change is a knob, so a command line can repeat it.
local check = require "frm.base.check"
local grid = require "frm.experiment.sweep.grid"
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
---@field live? boolean it changes only the live run, so sweeps keep their results
---@field instant? boolean the new run skips ahead to where the old one was
---@field per_seed? boolean a new seed resets it
---@field owner? Knob for a slider, the knob that it is a part of
---@field follows? string[] the names of other knobs; when the user changes one, this goes back to its default
---@field sliders? fun(values: table): Knob[] shown in place of this knob, whose text lists their values: "a=2,b=0.5"
---@field check? fun(value: KnobValue): string? says what is wrong with a value, if anything is

local RULES = {
  name = "string!", default = "any!", label = "string", help = "string", min = "number", max = "number",
  step = "positive", log = "boolean", choices = "table", shown = "any", view = "boolean", instant = "boolean",
  live = "boolean", per_seed = "boolean", check = "function", follows = "table", sliders = "function",
}
local SWITCH = { on = true, off = false, ["true"] = true, ["false"] = false, yes = true, no = false }
local LOG_NOTCHES = { 1, 2, 5 }
local NOTCHES_IN_RANGE = 50
local NOTCH_WITHOUT_RANGE = 0.1
local LARGEST = 1e308

---@param knob Knob
---@return boolean
local function is_whole(knob)
  if math.type(knob.default) ~= "integer" then return false end
  for _, field in ipairs { "step", "min", "max" } do
    if math.type(knob[field] or 0) ~= "integer" then return false end
  end
  return true
end

---A knob's value is written as a sweep's is.
knobs.format = grid.format

---@param knob Knob
---@param value KnobValue
---@return string word NAME=VALUE
function knobs.word(knob, value)
  return knob.name .. "=" .. knobs.format(value)
end

---@param knob Knob
---@return string
function knobs.range(knob)
  if knob.choices then return table.concat(tree.map(knob.choices, knobs.format), ", ") end
  if type(knob.default) == "boolean" then return "on or off" end
  if type(knob.default) ~= "number" then return "any text" end
  local range = is_whole(knob) and "a whole number" or "a number"
  if knob.min then range = range .. " from " .. knobs.format(knob.min) end
  if knob.max then range = range .. (knob.min and " to " or " up to ") .. knobs.format(knob.max) end
  return range
end

---@param knob Knob
---@param typed string
---@return number? value nil if it is not of the knob's kind, or not in its range
local function parse_number(knob, typed)
  local value = tonumber(typed)
  if value and is_whole(knob) then value = math.tointeger(value) end
  if not value then return nil end
  local in_range = value >= (knob.min or -LARGEST) and value <= (knob.max or LARGEST)
  return in_range and value or nil
end

---@param knob Knob
---@param typed string
---@return KnobValue? value
---@return string? problem
function knobs.parse(knob, typed)
  local value ---@type KnobValue?
  if knob.choices then
    local names = tree.map(knob.choices, knobs.format)
    local position = check.index_of(names, typed) or check.index_of(knob.choices, tonumber(typed))
    if not position then return nil, ("knob %s: %s"):format(knob.name, check.unknown("value", typed, names)) end
    value = knob.choices[position]
  elseif type(knob.default) == "number" then
    value = parse_number(knob, typed)
  elseif type(knob.default) == "boolean" then
    value = SWITCH[typed]
  else
    value = typed
  end
  if value == nil then return nil, ("knob %s takes %s, not '%s'"):format(knob.name, knobs.range(knob), typed) end
  local objection = knob.check and knob.check(value)
  if objection then return nil, ("knob %s: %s"):format(knob.name, objection) end
  return value
end

---Takes a value as if it had been typed.
---@param knob Knob
---@param value KnobValue
---@return KnobValue? value
---@return string? problem
function knobs.accept(knob, value)
  return knobs.parse(knob, knobs.format(value))
end

---@param where string
---@param checked Knob[]
local function check_dependence(where, checked)
  for _, knob in ipairs(checked) do
    if knob.sliders and type(knob.default) ~= "string" then
      check.fail("%s: knob %s keeps the values of its sliders as text, so its default must be text", where, knob.name)
    end
    for _, name in ipairs(knob.follows or {}) do
      local is_another = type(name) == "string" and checked[name] and name ~= knob.name
      if not is_another then check.fail("%s: knob %s follows '%s', which is no other knob", where, knob.name, name) end
    end
  end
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
    local _, problem = knobs.accept(knob, knob.default)
    if problem then check.fail("%s: the default is out of range: %s", where, problem) end
    knob.label = knob.label or knob.name:gsub("_", " ")
    checked[i] = knob
    checked[knob.name] = knob
  end
  check_dependence(where, checked)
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
  if is_whole(knob) then return math.floor(value + 0.5) end
  return tonumber(("%.12g"):format(value)) + 0.0
end

---@param knob Knob
---@return number
local function notch(knob)
  if knob.step then return knob.step end
  if is_whole(knob) then return 1 end
  if knob.min and knob.max then return (knob.max - knob.min) / NOTCHES_IN_RANGE end
  return NOTCH_WITHOUT_RANGE
end

---@param knob Knob
---@param value any
---@param notches integer
---@return KnobValue
function knobs.turn(knob, value, notches)
  if knob.choices then
    local direction = notches > 0 and 1 or -1
    local position = check.index_of(knob.choices, value) + direction
    return knob.choices[(position - 1) % #knob.choices + 1]
  end
  if type(value) == "string" then return value end
  if type(value) ~= "number" then return not value end
  if not knob.log then return settle(knob, math.floor(value / notch(knob) + notches + 0.5) * notch(knob)) end
  local in_decade = #LOG_NOTCHES
  local place = math.floor(in_decade * math.log(value, 10) + 0.5) + notches
  return settle(knob, LOG_NOTCHES[place % in_decade + 1] * 10.0 ^ (place // in_decade))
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
  if knob.log then return knobs.turn(knob, knob.min * (knob.max / knob.min) ^ fraction, 0) end
  return knobs.turn(knob, knob.min + fraction * (knob.max - knob.min), 0)
end

return knobs
