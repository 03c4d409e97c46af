-- A bundled scene in this process, so that a test can run just a few of its trials.
local check = require "frm.base.check"
local random = require "frm.tensor.random"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local shell = require "support.shell"
local t = require "support.test"

local experiment = {}

local commands = setmetatable({}, { __mode = "k" }) -- the scene and the knobs of each run
local samples = {} -- one real trial's result for each command and arm

function experiment.open(name, ...)
  local session = Session.new(scene.load((scene.find(name)), {}), { ... }, 1)
  scene.latest = nil -- or frmlab would go on to run it, as the test's own
  session:start()
  commands[session.run] = table.concat({ name, ... }, " ")
  return session
end

local function sweep_of(run)
  return (run.study or run).sweep
end

-- The mean of each number that the trials at a point return.
function experiment.mean(session, point, seeds)
  local means = {}
  for seed = 1, seeds or 1 do
    random.restart(seed)
    local result = sweep_of(session.run).trial(check.merge(point, { seed = seed }), random.rng(seed))
    for field, value in pairs(result) do
      means[field] = type(value) == "number" and (means[field] or 0) + value / (seeds or 1) or nil
    end
  end
  return means
end

local function sample_name(run, point)
  return ("%s: %s"):format(commands[run], point.arm)
end

local function keep_sample(run, point, result)
  local name = sample_name(run, point)
  samples[name] = samples[name] or result
  return result
end

local function fill_repeats(run)
  if not run.study then return end
  run.study.repeats.trial = function(_, rng)
    return { end_to_end = rng:normal(5):totable(), regularized = rng:normal(5):totable() }
  end
  run.study.repeats:run()
end

-- Finishes a run's sweeps with one real trial that stands in for all (of its arm).
function experiment.stand_in(run)
  local sweep = sweep_of(run)
  local trial = sweep.trial
  sweep.trial = function(point, rng)
    return samples[sample_name(run, point)] or keep_sample(run, point, trial(point, rng))
  end
  sweep:run()
  fill_repeats(run)
end

-- The scene's claims by name, from its real trials at the points that `is_wanted` picks, on the first few seeds.
function experiment.claims(session, seeds, is_wanted)
  local sweep = sweep_of(session.run)
  local trial = sweep.trial
  sweep.trial = function(point, rng)
    if not is_wanted(point) then return {} end
    return keep_sample(session.run, point, trial(point, rng))
  end
  while sweep.done < sweep.total // sweep.seeds * seeds do sweep:advance() end
  local by_name = {}
  for _, claim in ipairs(session.scene.claims(session.run)) do by_name[claim.name] = claim end
  return by_name
end

function experiment.holds(claim, expected)
  local found = ("%s: measured %s, holds is %s"):format(claim.name, claim.measured, claim.holds)
  assert(claim.measured == claim.measured and claim.holds == expected, found)
end

function experiment.check_outputs(name)
  local session = experiment.open(name)
  local run, defined = session.run, session.scene
  experiment.stand_in(run)
  assert(next(defined.results(run)) and (not defined.report or #defined.report(run) > 0))
  for _, pane in ipairs(defined.panes) do
    local figure, path = pane.draw(run), shell.folder() .. "/pane.svg"
    figure:save(path)
    t.contains(shell.read(path), figure.title:match "^[%w -]+")
  end
end

return experiment
