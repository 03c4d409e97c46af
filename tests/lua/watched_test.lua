-- A study's watched trial, and the scenes that show one.
local experiment = require "support.experiment"
local frm = require "frm"
local Live = require "frm.scene.panes.quadratic.live"
local shell = require "support.shell"
local t = require "support.test"

local RATES = { end_to_end = 0.03, regularized = 0.01 }

local function finish(live)
  repeat until live:step()
  return live
end

local function small_study(fit)
  return frm.experiment.study {
    name = "small " .. tostring(fit), base = { labels = 12 }, labels = { 12 }, unlabelled = 200, shift = 0.5,
    data = function(_, rng) return frm.data.quadratic { d = 6, r = 2, seed = rng } end,
    models = function(_, rng)
      local function dense(name, inputs, outputs) return frm.nn.dense(inputs, outputs, { seed = rng:child(name) }) end
      local f = frm.nn.sequential { frm.square, dense("f", 2, 1) }
      return { h = dense("h", 6, 2), f = f }, frm.regularizers.autoencoder(dense("g", 2, 6))
    end,
    pretrain = { steps = 130, batch = 16 }, fit = fit,
    stored = { end_to_end = { base = RATES.end_to_end }, regularized = { base = RATES.regularized } },
  }
end

t.case("a watched trial ends where the sweep's trial does, from the same seed", function()
  for _, fit in ipairs { { steps = 170, batch = 5 }, { steps = 7 } } do
    local study = small_study(fit)
    local watched = finish(study:watch { rates = RATES, seed = frm.rng(3) })
    for arm, curve in pairs(watched.curves) do
      t.equal(curve.steps[#curve.steps], fit.steps)
      t.close(curve.errors[#curve.errors], study.sweep.trial({ arm = arm, case = "base" }, frm.rng(3)).mse, 1e-9)
    end
  end
end)

t.case("a watched trial needs a rate for each arm", function()
  t.fails(function() small_study {}:watch { rates = { end_to_end = 0.1 } } end, "study:watch: rates", "regularized")
end)

t.case("the angles between subspaces do not depend on the vectors that span them", function()
  local plane = frm.eye(4):slice(2, 1, 2)
  local turn = math.rad(30)
  local tilted = frm.tensor { { math.cos(turn), 0 }, { 0, 0 }, { math.sin(turn), 0 }, { 0, 1 } }
  t.close(Live.angles_between(tilted:matmul { { 3, 1 }, { -2, 5 } }, plane), { 30, 90 }, 1e-6)
end)

t.case("the auto-encoder's arrows end near the unlabelled rows' principal directions", function()
  local live = finish(experiment.open("autoencoder", "shift=0.6", "unlabelled=300").run.live)
  local x = live.trial.unlabelled.x:astype "f64"
  local _, directions = frm.eigh(x:transpose():matmul(x))
  local expected = Live.angles_between(directions:slice(2, 16, 20), live.truth)
  t.between((frm.tensor(live.angles) - expected):abs():max():item(), 0, 8)
  t.equal(live.found, 2)
end)

t.case("a scene whose h cannot be drawn says what it needs", function()
  local path = shell.write("deep.lua", [[
    local frm = require "frm"
    return frm.panes.quadratic_scene { name = "deep", models = function(setting)
      local h = frm.nn.mlp { setting.d, 7, setting.r }
      return { h = h, f = frm.nn.dense(setting.r, 1) }, frm.regularizers.autoencoder(frm.nn.dense(setting.r, setting.d))
    end }]])
  t.fails(function() experiment.open(path) end, "h must begin with a dense layer")
end)

t.finish()
