-- The Training pane while frm.fit runs at the prompt. Fits of one model to one dataset stay side
-- by side, one for each risk.
local core = require "frm.core"
local Curves = require "frm.scene.panes.curves"
local measure = require "frm.risk.measure"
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
  local model = training.problem.model
  local risk = training.problem.risk.name
  local is_same_subject = self.subject and self.subject.model == model and self.subject.data == training.data
  if not is_same_subject then
    self.subject = { model = model, data = training.data }
    self.curves = Curves.new()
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
  return self.curves and self.curves:figure("frm.fit", measure.error_name(self.training.problem, true))
end

return Monitor
