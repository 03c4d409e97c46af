-- The scenes of the regularization paper, a few trials at a time.
local combined_task = require "combined.task"
local experiment = require "support.experiment"
local frm = require "frm"
local networks = require "regularizers.networks"
local random = require "frm.tensor.random"
local shell = require "support.shell"
local strokes = require "regularizers.strokes"
local strokes_task = require "regularizers.task"
local strokes_views = require "regularizers.views"
local t = require "support.test"

for _, kind in ipairs { "autoencoder", "masked" } do
  t.case(kind .. ": the true weights fit the data, and a shift moves just that many leading directions", function()
    local rng = frm.rng(2)
    local world = frm.data.quadratic { d = 12, r = 4, with_sum = kind == "masked", seed = rng }
    local data = world:sample(4000, rng)
    local w = world.basis:slice(1, 1, 4):transpose()
    local codes = data.x:slice(2, kind == "masked" and 2 or 1):matmul(w):square()
    t.close(frm.mse(codes:matmul(world.weights), data.y):sqrt() * world.unit, 0.01, 0.05, 0)
    if kind == "masked" then t.close(codes:sum(2, true), data.x:column(1), 1e-4) end
    local shifted = world:sample(4000, rng, 0.5).x:slice(2, kind == "masked" and 2 or 1)
    t.equal(shifted:matmul(w):std(1):gt(0.2 / math.sqrt(world.unit)):sum():item(), 2)
  end)
end

t.case("autoencoder: with start=fixed, h starts with weights of one size for any number of inputs", function()
  local models = experiment.open("autoencoder", "start=fixed").run.study.definition.models
  for _, d in ipairs { 70, 200 } do -- uniform within 1 / sqrt(100)
    t.close(models({ d = d, r = 30 }, frm.rng(1)).h.params.weight:abs():max(), 0.1, 0.01)
  end
end)

t.case("autoencoder: with savings at 10,000 labels, each case has the rate that was found for its labels", function()
  local tuning = experiment.open("autoencoder", "savings=10000").run.study.tuning
  local found = frm.lists.map({ "base", "d200", "labels300", "labels100" }, function(case)
    return (tuning:rate { arm = "regularized", case = case })
  end)
  t.close(found, { 0.03, 0.03, 0.01, 0.01 }, 0)
end)

t.case("autoencoder: pre-training saves labels, unless it sees another subspace", function()
  local function claim(...)
    local found = experiment.claims(experiment.open("autoencoder", ...), 1, function(point)
      return point.case == "base"
    end)
    return found["regularized error over end-to-end, 300 labels"]
  end
  local usual = claim()
  experiment.holds(usual, true)
  t.between(usual.measured, 0, 0.5)
  t.between(claim("shift=1").measured, 0.8, math.huge)
end)

t.case("masked: predicting the hidden input saves labels", function()
  local claims = experiment.claims(experiment.open "masked", 1, function(point) return point.case == "base" end)
  experiment.holds(claims["regularized error over end-to-end, 300 labels"], true)
end)

t.case("regularizers: the claim for the rbm holds", function()
  local claims = experiment.claims(experiment.open "regularizers", 6, function(point)
    return point.regularizer == "rbm"
  end)
  experiment.holds(claims["rbm: points of accuracy gained"], true)
end)

-- Until the case ends, a trial of the combined scene fits only these numbers of labels, with one kind of noise.
local function fit_only(labels)
  local all_labels, all_shares = combined_task.LABELS, combined_task.SHARES
  t.after(function() combined_task.LABELS, combined_task.SHARES = all_labels, all_shares end)
  combined_task.LABELS, combined_task.SHARES = labels, {}
end

t.case("combined: both claims hold", function()
  local session = experiment.open("combined", "size=small") -- with a knob, its trials stand in for no other case's
  fit_only { 60 }
  local claims = experiment.claims(session, 20, function() return true end)
  experiment.holds(claims["with the regularizer, FRM still helps: its error over ERM's"], true)
  experiment.holds(claims["under FRM, the regularizer still helps: its error over that with none"], true)
end)

local function watched(...)
  local session = experiment.open(...)
  while not session.run.finished do session:step() end
  return session.run
end

t.case("regularizers: the live run ends where a trial on its rows does, in every mode", function()
  for mode, name in pairs { pretrain = "denoising", frozen = "sparse", joint = "autoencoder" } do
    local run = watched("regularizers", "regularizer=" .. name, "mode=" .. mode)
    for _, arm in ipairs(frm.experiment.arms.NAMES) do
      local trial = run.sweep.trial({ regularizer = name, arm = arm, seed = 1 }, run.rng:child "live")
      t.close(run.live:accuracy(arm), trial.accuracy, 1e-9)
    end
  end
end)

t.case("regularizers: a code that holds the strokes themselves rebuilds clean pictures exactly", function()
  local _, clean = strokes.sample_with_clean(60, 0, frm.rng(1))
  local function strokes_in(pictures) return pictures:matmul(strokes.BARS:transpose()):eq(strokes.SIDE):astype "f64" end
  t.close(strokes_views.rebuilt(strokes_in, clean), clean, 1e-4, 1)
end)

t.case("combined: the live run ends where a trial on its rows does, and draws that fit's slopes", function()
  local run = watched("combined", "labels=120", "outside=0.25")
  random.restart(run.seed) -- the auto-encoder starts from the default stream
  local trial = run.sweep.trial({ seed = 1 }, run.rng:child "live")
  for arm in pairs(run.live.fits) do t.close(run.live:error(arm), trial[arm .. " labels 120"], 1e-9) end

  local data = run.live.data
  local design = frm.concat({ data.x:matmul(run.live.problem.world.directions:transpose()), data.y * 0 + 1 }, 2)
  local solved = design:transpose():matmul(design):solve(design:transpose():matmul(data.y))
  t.close(run.live:slopes "erm", solved:flatten():slice(1, 1, 20), 1e-6, 1)
end)

t.case("a scene says when its stored rates belong to other settings", function()
  local function notes(...)
    local session = experiment.open(...)
    return table.concat(session.scene.notes(session.run), "\n")
  end
  t.contains(notes("regularizers", "regularizer=lp"), "learning rates found earlier")
  t.contains(notes("regularizers", "labels=40"), "belong to labels=8, and may not suit labels=40")
  t.contains(notes("masked", "shift=0.5"), "belong to shift=0, and may not suit shift=0.5")
  t.contains(notes("regularizers", "labels=40", "size=paper"), "Rates were searched")
end)

for _, name in ipairs { "masked", "regularizers", "combined" } do
  t.case(name .. ": results, claims and figures", function() experiment.check_outputs(name) end)
end

local function results(...)
  local status, output, errors = shell.run("", shell.frmlab, "run", "--json", ...)
  assert(status == 0, errors)
  return frm.json.decode(output).results
end

t.case("pruning: the class shrinks, and the simulation lies between the limits of theory", function()
  local found = results "pruning"
  for i = 2, #found.tau do
    t.between(found.lines[i], 1, found.lines[i - 1])
    t.between(found.simulated[i], 1, math.min(found.simulated[i - 1], found.bound[i]))
  end
  t.close(found.end_to_end.bound, math.log(2 * 48 * 41 * 2 / 0.05) / 0.05, 1e-9)
  -- One line with an error just above 0.05 alone takes about this long to catch; and at the end, a line of error 1/2
  -- is left.
  t.between(found.end_to_end.simulated, math.log(0.05) / math.log(1 - 0.06), found.end_to_end.bound)
  t.between(found.simulated[#found.tau], 4, 12)
end)

t.case("bounds: every theorem draws, and the knobs reach the formula", function()
  t.close(results("bounds", "theorem=1", "d=10", "r=2", "eps1=0.25").labelled, 4 * (6 * math.log(256) + math.log(40)),
    1e-9)
  for theorem = 2, 5 do
    local session = experiment.open("bounds", "theorem=" .. theorem, "r=60")
    session:set("show", "formulas")
    for _, pane in ipairs(session:shown_panes()) do t.between(#session:draw(pane), 3, 4) end
    t.contains(session.scene.report(session.run), "up to a constant", "Lemma 6 needs")
  end
  t.fails(function() experiment.open("bounds", "r=101") end, "at most d")
end)

t.case("regularizers: each lowers its own loss on the strokes", function()
  for _, name in ipairs(networks.NAMES) do
    local pictures = strokes.task(strokes.SETTINGS[name], 0.1)
    local models, options = strokes_task.pose(pictures, { regularizer = name, arm = "regularized" }, frm.rng(1), 256)
    local rows = options.unlabelled
    local before = options.regularizer:evaluate(models.h, rows)
    local after = frm.pretrain(models.h, options.regularizer, rows, { steps = 100, batch = 32, rate = 0.03 }).loss
    t.between(after, 0, 0.9 * before)
  end
end)

t.case("regularizers: with its defaults, each gains points on the pictures that suit it", function()
  local claims = experiment.claims(experiment.open("regularizers", "pictures=suited"), 3, function() return true end)
  for _, name in ipairs(networks.NAMES) do t.between(claims[name .. ": points of accuracy gained"].measured, 3, 100) end
end)

t.case("combined: each method helps with its own structure, and the regularizer hurts without it", function()
  local usual, unsuited = experiment.open "combined", experiment.open("combined", "outside=0.5")
  fit_only { 60, 500 }
  local found = experiment.mean(usual, {}, 6)
  t.between(found["frm_regularized labels 500"] / found["erm_regularized labels 500"], 0, 0.5)
  t.between(found["frm_regularized labels 60"] / found["frm labels 60"], 0, 0.5)
  found = experiment.mean(unsuited, {}, 3)
  t.between(found["frm_regularized labels 500"] / found["frm labels 500"], 2, math.huge)
end)

t.finish()
