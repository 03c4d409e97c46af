-- Fitted models drawn over their data.
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local figure = require "frm.figure"
local text = require "frm.base.text"

local fits = {}

local MOST_POINTS = 5000

fits.RISKS = { "erm", "frm", "adaptive" }

---@param by_risk table<string, any>
---@return string[] risks that it has, in the usual order
function fits.risks_of(by_risk)
  local risks = {}
  for _, risk in ipairs(fits.RISKS) do risks[#risks + 1] = by_risk[risk] and risk or nil end
  return risks
end

---@param data Dataset
---@return Dataset some evenly spread rows, few enough to draw at every step
function fits.thinned(data)
  return #data <= MOST_POINTS and data or data:take(create.linspace(1, #data, MOST_POINTS):floor())
end

---@param values Tensor
---@param margin number a share of the range
---@return number low, number high never past zero, where the values stop short of it
function fits.range(values, margin)
  local low, high = values:min():item(), values:max():item()
  local room = high > low and (high - low) * margin or math.max(math.abs(low), 1) * margin
  return math.max(low - room, low >= 0 and 0 or -math.huge), high + room
end

---@param model Model
---@param x Tensor
---@return boolean accepts an embedding, for one, takes only whole numbers
function fits.accepts(model, x)
  return (errors.attempt(function() return model(x) end))
end

---Curves over the points for one input; otherwise predictions against targets, of the first output.
---@param data Dataset
---@param models table<string, Model> by risk
---@return Figure
function fits.figure(data, models)
  local shown = fits.thinned(data)
  local y, name = shown.y:reshape({ #shown, -1 }):column(1), data.y_names and data.y_names[1] or "y"
  local low, high = fits.range(y, 0.1)
  local drawn = figure.figure {
    title = "Data", note = #shown < #data and ("%d of %d rows"):format(#shown, #data) or nil,
    y = { label = name, min = low, max = high },
  }
  local grid = create.linspace(data.x:min():item(), data.x:max():item(), 160):unsqueeze(2)
  local curves = data.x:size() == #data and fits.accepts(models.erm, grid)
  grid = curves and grid or shown.x
  drawn.x = curves and { label = data.x_names and data.x_names[1] or "x" }
    or { label = "prediction", min = low, max = high }
  drawn:add(curves and { kind = "points", x = shown.x, y = y, color = "dim" }
    or { kind = "line", x = { low, high }, y = { low, high }, color = "dim", background = true })
  for _, risk in ipairs(fits.risks_of(models)) do
    local prediction = models[risk](grid):reshape({ #grid, -1 }):column(1)
    drawn:add {
      kind = curves and "line" or "points", x = curves and grid or prediction, y = curves and prediction or y,
      color = risk, label = text.risk(risk), ghost = curves, marker = not curves and #shown > 60 and "dot" or nil,
    }
  end
  return drawn
end

return fits
