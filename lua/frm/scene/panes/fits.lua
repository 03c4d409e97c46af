-- Fitted models drawn over their data, and the order and colours of risks in every pane.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local text = require "frm.base.text"

local fits = { range = extent.range, thinned = extent.thinned }

local CURVE_POINTS = 160
local CROWD = 60 -- more points than this are drawn as dots

---The risks that have a colour of their own name.
fits.RISKS = { "erm", "frm", "adaptive" }

---@param by_risk table<string, any>
---@return string[] risks that it has: those above first, and the others by name
---@return table<string, string|integer> colors
function fits.risks_of(by_risk)
  local risks, colors = {}, {}
  for _, risk in ipairs(fits.RISKS) do
    if by_risk[risk] then
      table.insert(risks, risk)
      colors[risk] = risk
    end
  end
  local others = 0
  for _, risk in ipairs(check.sorted_keys(by_risk)) do
    if not colors[risk] then
      table.insert(risks, risk)
      colors[risk] = others == 0 and "accent" or others
      others = others + 1
    end
  end
  return risks, colors
end

---@param model Model
---@param x Tensor
---@return boolean accepts an embedding, for one, takes only whole numbers
function fits.accepts(model, x)
  return (errors.attempt(function() return model(x) end))
end

---@param values Tensor
---@return Tensor first output of each row
local function first_output(values)
  return values:reshape({ #values, -1 }):column(1)
end

---Curves over the points for one input; otherwise predictions against targets, of the first output.
---@param data Dataset
---@param models table<string, Model> by risk
---@return Figure
function fits.figure(data, models)
  local shown = extent.thinned(data)
  local y = first_output(shown.y)
  local low, high = extent.range(y, 0.1)
  local risks, colors = fits.risks_of(models)
  local drawn = figure.figure {
    title = "Data", note = #shown < #data and ("%d of %d rows"):format(#shown, #data) or nil,
    y = { label = data.y_names and data.y_names[1] or "y", min = low, max = high },
  }
  local grid = create.linspace(data.x:min():item(), data.x:max():item(), CURVE_POINTS):unsqueeze(2)
  local has_one_input = data.x:size() == #data
  if has_one_input and fits.accepts(models[risks[1]], grid) then
    drawn.x = { label = data.x_names and data.x_names[1] or "x" }
    drawn:add { kind = "points", x = shown.x, y = y, color = "dim" }
    for _, risk in ipairs(risks) do
      local curve = first_output(models[risk](grid))
      drawn:add { kind = "line", x = grid, y = curve, color = colors[risk], label = text.risk(risk), ghost = true }
    end
    return drawn
  end
  drawn.x = { label = "prediction", min = low, max = high }
  drawn:add { kind = "line", x = { low, high }, y = { low, high }, color = "dim", background = true }
  for _, risk in ipairs(risks) do
    drawn:add {
      kind = "points", x = first_output(models[risk](shown.x)), y = y, color = colors[risk], label = text.risk(risk),
      marker = #shown > CROWD and "dot" or nil,
    }
  end
  return drawn
end

return fits
