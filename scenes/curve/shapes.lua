-- The models of the curve scene, and the points that are generated from them.
local frm = require "frm"

local shapes = {}

local WIDTH = 4 -- the inputs lie between 0 and WIDTH
local HEIGHT = 10 -- about the largest output of a built-in shape
local GRID_POINTS = 121

local FORMULAS = {
  growth = { text = "a * exp(b * x) + c", start = { a = 1, b = 0.6, c = 1 } },
  decay = { text = "a * exp(-b * x) + c", start = { a = 8, b = 1.2, c = 1 } },
  saturation = { text = "a * x / (b + x) + c", start = { a = 8, b = 0.8, c = 1 } },
  bump = { text = "a * exp(-(x - b) ^ 2) + c", start = { a = 8, b = 2, c = 1 } },
}

---@param knobs table
---@return string? formula nil for a network, or for a model from a Lua file
function shapes.formula(knobs)
  if knobs.model:find "%.lua$" then return nil end
  if knobs.model ~= "" then return knobs.model end
  return (FORMULAS[knobs.shape] or {}).text
end

---@param knobs table
---@return Model model at the parameters that generate data
function shapes.model(knobs)
  if knobs.model ~= "" then return frm.panes.read_model(knobs.model, knobs.start) end
  local formula = FORMULAS[knobs.shape]
  if formula and knobs.start ~= "" then return frm.panes.read_model(formula.text, knobs.start) end
  if formula then return frm.formula(formula.text, { start = formula.start }) end
  if knobs.start ~= "" then frm.fail "curve: start= goes with a formula, and the shape network has none" end
  return frm.nn.mlp { 1, 12, 1, gain = 2, seed = 1 }
end

---@param knobs table
---@return string
function shapes.equation(knobs)
  if knobs.model ~= "" then return "y = " .. knobs.model end
  local shape = knobs.shape == "network" and "a 1-12-1 network" or FORMULAS[knobs.shape].text
  if knobs.file == "" then return "y = " .. shape end
  return ("y = %s, with x rescaled to 0..%d and y to %d"):format(shape, WIDTH, HEIGHT)
end

---@param truth Model
---@param knobs table
---@return Generator
function shapes.generator(truth, knobs)
  return frm.data.fgm {
    model = truth,
    rows = knobs.points,
    inputs = function(rng, n) return rng:uniform({ n, 1 }, 0, WIDTH) end,
    noise = frm.map_params(truth, function(values) return values:abs() * knobs.parameter_noise end),
    output_noise = knobs.output_noise,
  }
end

---The curve with every slider at its default, if they have been moved. For a typed formula, that is 1.
---@param knobs table
---@return Tensor? heights on the grid of the true curve
function shapes.default_curve(knobs)
  if knobs.start == "" or not shapes.formula(knobs) then return nil end
  return shapes.model(frm.lists.merge(knobs, { start = "" }))(frm.linspace(0, WIDTH, GRID_POINTS))
end

---@param generator Generator
---@return Dataset curve without noise
function shapes.true_curve(generator)
  local grid = frm.linspace(0, WIDTH, GRID_POINTS)
  return frm.dataset { x = grid, y = generator:truth(grid) }
end

---The built-in shapes start near curves of their own size, so they see a table in those units.
---@param model Model
---@param data Dataset
---@return Model
function shapes.in_units_of(model, data)
  local left = data.x:min()
  local x_unit = (data.x:max() - left) / WIDTH
  local y_unit = data.y:abs():max() / HEIGHT
  return frm.model {
    params = model.params,
    forward = function(p, x) return model.forward(p, (x - left) / x_unit) * y_unit end,
  }
end

return shapes
