-- The run on screen: ERM and its rival, trained in step, with their errors and weights so far.
local frm = require "frm"
local Learner = require "playground.learner"

local race = {}

local SLOW_START = 24 -- a frame takes this fraction of the steps so far, since the early ones change the most
local MOST_STEPS_IN_FRAME = 20

---@class Lane one method's progress
---@field learner Learner
---@field steps integer[]
---@field train number[] the error after each of those steps
---@field test number[] empty if there are no test rows
---@field weights? Tensor once a pane has asked for them

---@param run Run
---@param lane Lane
local function record(run, lane)
  table.insert(lane.steps, lane.learner.steps)
  table.insert(lane.train, lane.learner:error(run.data))
  if run.test then table.insert(lane.test, lane.learner:error(run.test)) end
  lane.weights = nil
end

---Gives the run its two `lanes`, which are also `erm` and `rival`.
---@param run Run
function race.begin(run)
  local setting = { knobs = run.knobs, source = run.source, draw = run.draw, rng = run.rng }
  run.lanes = frm.lists.map({ "erm", run.knobs.risk }, function(risk)
    local lane = { learner = Learner.new(risk, setting), steps = {}, train = {}, test = {} }
    record(run, lane)
    return lane
  end)
  run.erm, run.rival = table.unpack(run.lanes)
end

---@param run Run
---@return boolean finished
function race.step(run)
  local taken = math.max(run.erm.learner.steps, run.rival.learner.steps)
  local stride = math.min(math.max(taken // SLOW_START, 1), MOST_STEPS_IN_FRAME)
  for _, lane in ipairs(run.lanes) do
    if not lane.learner.finished then
      lane.learner:train_until(taken + stride)
      record(run, lane)
    end
  end
  return run.erm.learner.finished and run.rival.learner.finished
end

---@param lane Lane
---@return Tensor weights [rows, 1]
function race.weights(lane)
  lane.weights = lane.weights or lane.learner:weights()
  return lane.weights
end

---@param lane Lane
---@return number train the latest error
---@return number? test
function race.errors(lane)
  return lane.train[#lane.train], lane.test[#lane.test]
end

return race
