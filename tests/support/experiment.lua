-- A bundled scene in this process, so that a test can run just a few of its trials.
local check = require "frm.base.check"
local random = require "frm.tensor.random"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local shell = require "support.shell"
local t = require "support.test"

local experiment = {}

function experiment.open(name, ...)
  local session = Session.new(scene.load((scene.find(name)), {}), { ... }, 1)
  scene.latest = nil -- or frmlab would go on to run it, as the test's own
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

-- Finishes a run's sweeps with one real trial that stands in for all (of its arm).
function experiment.stand_in(run)
  local first, trial = {}, run.sweep.trial
  run.sweep.trial = function(point, rng)
    first[point.arm or 1] = first[point.arm or 1] or trial(point, rng)
    return first[point.arm or 1]
  end
  run.sweep:run()
  if run.repeats then
    run.repeats.trial = function(_, rng)
      return { end_to_end = rng:normal(5):totable(), regularized = rng:normal(5):totable() }
    end
    run.repeats:run()
  end
end

function experiment.check_outputs(name)
  local session = experiment.open(name)
  local run, defined = session.run, session.scene
  experiment.stand_in(run)
  assert(next(defined.results(run)) and (not defined.report or #defined.report(run) > 0))
  for _, claim in ipairs(defined.claims(run)) do t.between(claim.measured, -math.huge, math.huge) end
  for _, pane in ipairs(defined.panes) do
    local figure, path = pane.draw(run), shell.folder() .. "/pane.svg"
    figure:save(path)
    t.contains(shell.read(path), figure.title:match "^[%w -]+")
  end
end

return experiment
