-- What frm.explore does, as an object that a scene of one's own can build on.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local explore = require "frm.scene.panes.explore"
local model = require "frm.model"
local Profile = require "frm.scene.panes.profile"
local Session = require "frm.scene.session"
local setup = require "frm.risk.setup"

---@class frm.panes.fitting
local M = {}

---@class SideBySide
---@field package run Run which holds the trainings, so that the prompt sees them
---@field private profile? Profile
---@field private profiled? integer the position of its parameter
local SideBySide = { __name = "side_by_side" }
SideBySide.__index = SideBySide

local WHERE = "frm.panes.side_by_side"

---The knobs contour, across and up, which choose what frm.panes.side_by_side shows of parameter space.
---
---    frm.panes.view_knobs()
---@return Knob[]
function M.view_knobs()
  return explore.view_knobs()
end

---Whether a model has so many parameters that, unless it is linear, frm.fit takes gradient steps on it.
---
---    frm.panes.is_large(frm.nn.mlp { 1, 12, 1 })
---@param candidate Model
---@return boolean
function M.is_large(candidate)
  return model.check("frm.panes.is_large", candidate):size() > setup.SMALL
end

---@param risks any
local function check_risks(risks)
  check.value(WHERE, "the list of risks", risks, "table")
  if not risks then return end
  if risks[1] ~= "erm" or risks[2] ~= "frm" then check.fail("%s: the risks must start with erm and frm", WHERE) end
end

---Starts to fit `run.model` to `run.data` by each risk, with `run.test` as test rows if there are any. The result's
---methods train and draw as frm.explore does. The scene needs the knobs of frm.panes.view_knobs.
---
---    frm.scene { name = "mine", knobs = frm.panes.view_knobs(),
---      setup = function(run)
---        run.model = frm.linear(1)
---        run.data = frm.dataset { x = { 1, 2, 3, 4 }, y = { 2, 4, 5, 9 } }
---        run.fitting = frm.panes.side_by_side(run)
---      end,
---      step = function(run) return run.fitting:step() end,
---      panes = { { name = "data", draw = function(run) return run.fitting:draw_data() end } } }
---@param run Run
---@param options? FitOptions those of frm.fit, but for risk and seed
---@param risks? string[] "erm" and "frm", which "adaptive" may follow
---@return SideBySide
function M.side_by_side(run, options, risks)
  Session.check_run(WHERE, run)
  check.value(WHERE, "the options", options, "table")
  check_risks(risks)
  model.check(WHERE .. ": run.model", run.model)
  run.data = dataset.check(WHERE .. ": run.data", run.data, run.seed)
  if run.test then run.test = dataset.check(WHERE .. ": run.test", run.test) end
  local has_view_knobs = run.knobs.contour and run.knobs.across and run.knobs.up
  if not has_view_knobs then check.fail("%s: the scene needs the knobs of frm.panes.view_knobs", WHERE) end
  explore.begin(run, options or {}, risks)
  return setmetatable({ run = run }, SideBySide)
end

---A scene's `step`: trains a little by each risk. After the last, run.fits holds each risk's fit.
---@return boolean finished
function SideBySide:step()
  return explore.step(self.run)
end

---A scene's `work`: computes some more of the contours.
---@return boolean rested
function SideBySide:work()
  return explore.work(self.run)
end

---A scene's `notes`: each risk's error.
---@return string[]
function SideBySide:notes()
  return explore.notes(self.run)
end

---A scene's `results`: each risk's errors, and the parameters of a small model.
---@return table
function SideBySide:results()
  return explore.results(self.run)
end

---A scene's `report`: the results as a table to read.
---@return string
function SideBySide:report()
  return explore.report(self.run)
end

---The two parameters that the knobs across and up choose, as positions for model:label.
---@return integer across
---@return integer up
function SideBySide:axes()
  local positions = explore.positions(self.run)
  return positions[1], positions[2]
end

---The models over the data, with the dataset run.truth as a dashed line if there is one.
---@return Figure
function SideBySide:draw_data()
  return explore.panes.data.draw(self.run)
end

---The contours of a risk over two parameters, with each training's path.
---@return Figure
function SideBySide:draw_parameters()
  return explore.panes.parameters.draw(self.run)
end

---Each risk's error by step.
---@return Figure
function SideBySide:draw_training()
  return explore.panes.training.draw(self.run)
end

---More `work`, for when training has ended: computes one more point of :draw_taylor.
---@return boolean rested
function SideBySide:work_on_taylor()
  local across = self:axes()
  if self.profiled ~= across then
    self.profile = Profile.new(self.run.trainings.frm, across)
    self.profiled = across
  end
  return self.profile:advance()
end

---FRM's exact risk beside its Taylor form, along the parameter that the knob across chooses.
---@return Figure
function SideBySide:draw_taylor()
  local profile = self.profile or Profile.new(self.run.trainings.frm, (self:axes()))
  return profile:figure()
end

return { public = M, methods = SideBySide }
