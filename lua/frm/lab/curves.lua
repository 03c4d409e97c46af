-- Training curves: each risk's error by step, on the training rows and on test rows.
local figure = require "frm.figure"

---@class Curves
---@field series table<string, { step: number[], train: number[], test: number[] }>
local Curves = {}
Curves.__index = Curves

local RISKS = { "erm", "frm", "adaptive" }

---@return Curves
function Curves.new()
  return setmetatable({ series = {} }, Curves)
end

---@param risk string
function Curves:clear(risk)
  self.series[risk] = nil
end

---@param risk string
---@param step integer
---@param train number
---@param test? number
function Curves:record(risk, step, train, test)
  local series = self.series[risk] or { step = {}, train = {}, test = {} }
  local at = #series.step + 1
  series.train[at], series.test[at], series.step[at], self.series[risk] = train, test, step, series
end

---Test errors are solid lines, and training errors then dashed.
---@param note? string
---@return Figure
function Curves:figure(note)
  local drawn, last, tested = figure.figure { title = "Training", note = note }, 1, false
  for _, part in ipairs { "train", "test" } do
    for _, risk in ipairs(RISKS) do
      local series = self.series[risk]
      if series and #series[part] > 0 then
        local secondary = part == "train" and #series.test > 0
        drawn:add {
          kind = "line", x = series.step, y = { table.unpack(series[part], 1, #series.step) }, color = risk,
          dashed = secondary, ghost = not secondary, label = not secondary and risk:upper() or nil,
          marker = secondary and "none" or nil,
        }
        last, tested = math.max(last, series.step[#series.step]), tested or part == "test"
      end
    end
  end
  if tested then table.insert(drawn, 1, { kind = "line", x = { 0 }, y = { 0 / 0 }, dashed = true, label = "train" }) end
  drawn.x = { label = "step", min = 0, max = math.max(last, tested and 10 or 1) }
  drawn.y = { label = tested and "test MSE" or "train MSE", log = true }
  return drawn
end

return Curves
