-- The Training pane while frm.fit runs at the prompt. Fits of one model to one dataset stay side
-- by side, one for each risk.
local core = require "frm.core"
local Curves = require "frm.scene.panes.curves"
local Presentation = require "frm.scene.presentation"

---@class Monitor
---@field curves? Curves
---@field private subject? { model: Model, data: Dataset }
---@field private training? Training
---@field pretraining? Pretraining shown until a fit follows it
---@field plotted? Figure from frm.plot, likewise
---@field presentation Presentation for where there is no scene
---@field private due number
local Monitor = {}
Monitor.__index = Monitor

local FRAME_SECONDS = 0.05

---@return Monitor
function Monitor.new()
  return setmetatable({ due = 0, presentation = Presentation.new() }, Monitor)
end

---@param training Training
function Monitor:record(training)
  local model, risk = training.problem.model, training.problem.options.risk or "erm"
  if not self.subject or self.subject.model ~= model or self.subject.data ~= training.data then
    self.subject, self.curves = { model = model, data = training.data }, Curves.new()
  end
  if self.training ~= training then self.curves:clear(risk) end
  self.training = training
  self.curves:record(risk, training:steps(), training:error())
end

---@param training Training|Pretraining
---@return boolean redraw
function Monitor:watch(training)
  self.plotted = nil
  self.pretraining = not training.problem and training --[[@as Pretraining]] or nil
  if training.problem then self:record(training --[[@as Training]]) end
  if core.clock() < self.due then return false end
  self.due = core.clock() + FRAME_SECONDS
  return true
end

---@return Figure?
function Monitor:figure()
  if self.plotted then return self.plotted end
  if self.pretraining then return Curves.of_pretraining(self.pretraining, "frm.pretrain") end
  return self.curves and self.curves:figure("frm.fit", self.training.problem:error_name(true))
end

return Monitor
