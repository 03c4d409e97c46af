-- Training curves: each risk's error by step, on the training rows and on test rows.
local check = require "frm.base.check"
local figure = require "frm.figure"
local fits = require "frm.scene.panes.fits"
local text = require "frm.base.text"

---@class Curves
---@field series table<string, { step: number[], train: number[], test: number[], gap: number }>
local Curves = {}
Curves.__index = Curves

local MOST_POINTS = 2000
local SECONDARY = { dashed = true, marker = "none", detail = true }

---@return Curves
function Curves.new()
  return setmetatable({ series = {} }, Curves)
end

---@param risk string
function Curves:clear(risk)
  self.series[risk] = nil
end

---@param values number[]
---@return number[] halved every other one, from the first
local function halve(values)
  local halved = {}
  for i = 1, #values, 2 do halved[#halved + 1] = values[i] end
  return halved
end

---A long run is thinned, so that it costs no more to draw than a short one. Its newest point is always there.
---@param risk string
---@param step integer
---@param train number
---@param test? number
function Curves:record(risk, step, train, test)
  local series = self.series[risk] or { step = {}, train = {}, test = {}, gap = 0 }
  if #series.step > MOST_POINTS then
    for _, part in ipairs { "step", "train", "test" } do series[part] = halve(series[part]) end
    series.gap = (step - series.step[1]) / #series.step
  end
  local last = #series.step
  local newest_is_too_close = last > 1 and series.step[last] - series.step[last - 1] < series.gap
  local at = newest_is_too_close and last or last + 1
  series.step[at] = step
  series.train[at] = train
  series.test[at] = test
  self.series[risk] = series
end

---Test errors are solid lines, and training errors then dashed.
---@param note? string
---@param measure? string "MSE" by default
---@return Figure
function Curves:figure(note, measure)
  measure = measure or "MSE"
  local drawn = figure.figure { title = "Training", note = note }
  local risks, colors = fits.risks_of(self.series)
  local last, tested = 1, false
  for _, part in ipairs { "train", "test" } do
    for _, risk in ipairs(risks) do
      local series = self.series[risk]
      local line = { kind = "line", x = series.step, y = series[part], color = colors[risk] }
      local is_secondary = part == "train" and #series.test > 0
      local style = is_secondary and SECONDARY or { ghost = true, label = text.risk(risk) }
      if #series[part] > 0 then drawn:add(check.merge(line, style)) end
      last = math.max(last, series.step[#series.step])
      tested = tested or #series.test > 0
    end
  end
  if tested then table.insert(drawn, 1, check.merge(SECONDARY, { kind = "line", x = {}, y = {}, label = "train" })) end
  drawn.x = { label = "step", min = 0, max = math.max(last, tested and 10 or 1) }
  local is_never_negative = measure == "MSE" or measure == "MAE"
  drawn.y = { label = (tested and "test " or "train ") .. measure, log = is_never_negative }
  if measure == "error rate" then drawn.y.within = { 0, 1 } end
  return drawn
end

---@param pretraining Pretraining
---@param note? string
---@return Figure
function Curves.of_pretraining(pretraining, note)
  local steps, losses = {}, {}
  local positive = true
  for i, entry in ipairs(pretraining.history) do
    steps[i] = entry.step
    losses[i] = entry.loss
    positive = positive and entry.loss > 0
  end
  return figure.figure {
    title = "Training", note = note, x = { label = "step", min = 0, max = pretraining.solver.total },
    y = { label = "regularizer", log = positive },
    #steps > 0 and { kind = "line", x = steps, y = losses, color = "accent", label = "pre-training" } or nil,
  }
end

return Curves
