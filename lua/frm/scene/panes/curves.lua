-- Training curves: each risk's error by step, on the training rows and on test rows.
local figure = require "frm.figure"
local text = require "frm.base.text"

---@class Curves
---@field series table<string, { step: number[], train: number[], test: number[], gap: number }>
local Curves = {}
Curves.__index = Curves

local RISKS = { "erm", "frm", "adaptive" }
local MOST_POINTS = 2000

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
    series.step, series.train, series.test = halve(series.step), halve(series.train), halve(series.test)
    series.gap = (step - series.step[1]) / #series.step
  end
  local last = #series.step
  local at = last > 1 and series.step[last] - series.step[last - 1] < series.gap and last or last + 1
  series.train[at], series.test[at], series.step[at], self.series[risk] = train, test, step, series
end

---Test errors are solid lines, and training errors then dashed.
---@param note? string
---@param measure? string "MSE" by default
---@return Figure
function Curves:figure(note, measure)
  local drawn, last, tested = figure.figure { title = "Training", note = note }, 1, false
  for _, part in ipairs { "train", "test" } do
    for _, risk in ipairs(RISKS) do
      local series = self.series[risk]
      if series and #series[part] > 0 then
        local secondary = part == "train" and #series.test > 0
        drawn:add {
          kind = "line", x = series.step, y = series[part], color = risk,
          dashed = secondary, ghost = not secondary, label = not secondary and text.risk(risk) or nil,
          marker = secondary and "none" or nil,
        }
        last, tested = math.max(last, series.step[#series.step]), tested or part == "test"
      end
    end
  end
  if tested then table.insert(drawn, 1, { kind = "line", x = {}, y = {}, dashed = true, label = "train" }) end
  drawn.x = { label = "step", min = 0, max = math.max(last, tested and 10 or 1) }
  drawn.y = {
    label = (tested and "test " or "train ") .. (measure or "MSE"), log = (measure or "MSE"):find "^M" ~= nil,
  }
  return drawn
end

---@param pretraining Pretraining
---@param note? string
---@return Figure
function Curves.of_pretraining(pretraining, note)
  local steps, losses, positive = {}, {}, true
  for i, entry in ipairs(pretraining.history) do
    steps[i], losses[i], positive = entry.step, entry.loss, positive and entry.loss > 0
  end
  return figure.figure {
    title = "Training", note = note, x = { label = "step", min = 0, max = pretraining.solver.total },
    y = { label = "regularizer", log = positive },
    #steps > 0 and { kind = "line", x = steps, y = losses, color = "accent", label = "pre-training" } or nil,
  }
end

return Curves
