-- The run to watch: the detector's weights may move further at each step, to repair each kind of error in one image.
local edges = require "edges.detector"
local frm = require "frm"
local residuals = require "edges.residuals"

local STEPS = 100
local PRICES = 10 ^ frm.linspace(4, math.log(edges.FLOOR, 10), 600) -- falling, so that the changes grow

-- A change's size is the root mean square of its effect on the anchors' outputs, where the error's own is 1.
local ALLOWANCES = frm.linspace(0, 1.5, STEPS + 1)

---@class Repair of one kind of error, at each allowance
---@field residual Tensor shaped as the output, with a mean square of 1
---@field changes Tensor [allowances, pixels] of the output
---@field left Tensor [allowances]: per cent of the squared error

---@class EdgesLive: Live
---@field image Tensor [1, height, width, 1]
---@field output Tensor the detector's, over its brightest pixel
---@field repairs table<string, Repair> by kind
---@field place integer in ALLOWANCES
local Live = { ALLOWANCES = ALLOWANCES }
Live.__index = Live

---@param spectrum Spectrum
---@param residual Tensor
---@return Repair
local function repair(spectrum, residual)
  local pixels = residual:size()
  local changes, squared_sizes = edges.repairs(spectrum, residual:reshape { -1, 1 }, PRICES)
  local is_allowed = (squared_sizes / pixels):le(ALLOWANCES:square():unsqueeze(2))
  local largest_allowed = changes:take(is_allowed:sum(2):maximum(1))
  local left = (residual:flatten() - largest_allowed):square():mean(2) * 100
  return { residual = residual, changes = largest_allowed, left = left }
end

---@param run Run
---@return EdgesLive
function Live.new(run)
  local image = run.images:slice(1, run.knobs.image, run.knobs.image)
  local by_kind, _, spectrum = residuals.of(run.metric, image, run.rng:child "live")
  local output = edges.model(image)
  local self = setmetatable({ image = image, output = output / output:max(), repairs = {}, place = 1 }, Live)
  for kind, residual in pairs(by_kind) do self.repairs[kind] = repair(spectrum, residual) end
  return self
end

---@return boolean finished
function Live:step()
  self.place = self.place + 1
  return self.place == #ALLOWANCES
end

---@param kind string
---@return number percent of the squared error that is left, at the present allowance
function Live:left(kind)
  return self.repairs[kind].left[self.place]:item()
end

---@param kind string
---@return Tensor change of the output at the present allowance, in the output's shape
function Live:change(kind)
  return self.repairs[kind].changes[self.place]:reshape(self.output:shape())
end

return Live
