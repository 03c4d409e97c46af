-- A bundled scene in this process, so that a test can run just a few of its trials.
local check = require "frm.check"
local random = require "frm.random"
local scene = require "frm.scene"
local Session = require "frm.scene.session"

local experiment = {}

function experiment.open(name, ...)
  local session = Session.new(scene.load((scene.find(name)), {}), { ... }, 1)
  session:start()
  return session
end

-- The mean of each number that the trials at a point return.
function experiment.mean(session, point, seeds)
  local means = {}
  for seed = 1, seeds or 1 do
    random.restart(seed)
    for field, value in pairs(session.run.sweep.trial(check.merge(point, { seed = seed }), random.rng(seed))) do
      means[field] = type(value) == "number" and (means[field] or 0) + value / (seeds or 1) or nil
    end
  end
  return means
end

return experiment
