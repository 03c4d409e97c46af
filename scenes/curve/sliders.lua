-- One slider for each parameter of the formula.
local frm = require "frm"
local shapes = require "curve.shapes"

local NOTCHES = 50 -- from 0 to either end
local ROUND_REACHES = { 1, 2, 5, 10 }

---By formula and parameter. A slider keeps its ends while the value is between them, or it would slip under the mouse.
---@type table<string, number>
local reaches = {}

---@param value number
---@return number reach a round number, at least twice as large
local function round_reach(value)
  local least = value == 0 and 1 or 2 * math.abs(value)
  local decade = 10.0 ^ math.floor(math.log(least, 10))
  for _, digit in ipairs(ROUND_REACHES) do
    if digit * decade >= least then return digit * decade end
  end
  return least
end

---@param formula string
---@param name string
---@param value number
---@return Knob
local function slider(formula, name, value)
  local key = formula .. "\n" .. name
  if math.abs(value) > (reaches[key] or -1) then reaches[key] = math.min(round_reach(value), 1e308) end
  local reach = reaches[key]
  return {
    name = name, label = "  " .. name, default = value, min = -reach, max = reach, step = reach / NOTCHES,
    help = "This parameter of the formula shapes the true curve. On a table, it says where the fits start.",
  }
end

---A network and a Lua file have no sliders. Nor has a mistyped formula, whose mistake the scene's setup reports.
---@param values table the scene's knobs
---@return Knob[]
return function(values)
  local formula = shapes.formula(values)
  if not formula then return {} end
  local is_valid, model = pcall(shapes.model, values)
  if not is_valid then return {} end
  return frm.lists.map(frm.lists.keys(model.params), function(name)
    return slider(formula, name, model.params[name]:item())
  end)
end
