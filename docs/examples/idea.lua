-- Draws the README's figure. From the project's root:  ./run run docs/examples/idea.lua file=docs/idea.png
local frm = require "frm"

local knobs = frm.knobs { { name = "file", default = "idea.png", help = "The picture to write." } }

local line = frm.formula "slope * x + offset"
local houses = frm.dataset { x = { 40, 70, 100, 130, 160, 400 }, y = { 420, 330, 760, 440, 690, 1900 } } -- made up
local ends = { 0, 450 }

---The fitted line, and for each house the nearest line through it.
---@param method "erm"|"frm"
---@param adapt string[] the parameters that a house may change; with the offset alone, FRM is least squares
---@param title string
---@return Figure
local function panel(method, adapt, title)
  local fit = frm.fit(line, houses, { risk = "frm", adapt = adapt, quiet = true })
  local own = fit:adaptations(houses)
  local figure = frm.figure {
    title = title, legend = "top-left",
    x = { label = "area", min = 0, max = ends[2] }, y = { label = "price", min = 0, max = 2200 },
  }
  for house = 1, #houses do
    local slope = own.slope and own.slope[house] or fit.params.slope
    local prices = slope * frm.tensor(ends) + own.offset[house]
    figure:add { kind = "line", x = ends, y = prices, color = "dim", width = 0.6,
      label = house == 1 and "a house's line" or nil }
  end
  figure:add { kind = "line", x = ends, y = fit:predict(ends):flatten(), color = method, marker = "none", width = 2,
    label = "the fitted line" }
  figure:add { kind = "points", x = houses.x:flatten(), y = houses.y:flatten(), color = "text", marker = "circle",
    size = 1.3, label = "a house" }
  return figure
end

frm.panels({
  panel("erm", { "offset" }, "ERM: each house shifts the line"),
  panel("frm", { "slope", "offset" }, "FRM: each house shifts and tilts it"),
}):save(knobs.file --[[@as string]], { width = 960, height = 380, font_size = 12 })
