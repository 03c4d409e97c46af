-- The five modes of a regularized fit, against closed forms.
local check = require "frm.base.check"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

-- y = 3 x, fitted by h(x) = w x and f = identity. The regularizer is E (w x - g x)^2 + (g - 1)^2 on rows of
-- mean square 1, whose least over g is (w - 1)^2 / 2, at g = (w + 1) / 2.
local labelled, unlabelled = frm.dataset { x = { 1, -1 }, y = { 3, -3 } }, { 1, -1, 1, -1 }
local scaling = frm.model { params = { w = 0 }, forward = function(p, x) return x * p.w end }
local pair = { h = scaling, f = function(code) return code end }
local pull = frm.regularizer {
  g = { target = 0 },
  loss = function(h, g, x) return frm.mse(h(x), x * g.target) + (g.target - 1) ^ 2 end,
}
local OPTIONS = { regularizer = pull, unlabelled = unlabelled, steps = 2000, rate = 0.03, schedule = "linear",
  quiet = true }

local function fit(options, models) return frm.fit(models or pair, labelled, check.merge(OPTIONS, options)) end

t.case("end to end ignores the regularizer, and pre-training only sets the start", function()
  local plain, tuned = fit { mode = "end_to_end" }, fit {}
  t.close({ plain.params.h.w:item(), tuned.params.h.w:item() }, { 3, 3 }, 1e-4)
  t.equal(plain.pretrained, nil)
  t.equal(tuned.mode, "pretrain")
  t.close(tuned.pretrained.h.params.w, 1, 1e-3)
  t.close(fit({ steps = 1, rate = 1e-9 }).params.h.w, 1, 1e-3)
  t.close(tuned.regularization, 4, 1e-2)
end)

t.case("frozen trains f alone, and needs no rate where f is linear", function()
  local frozen = frm.fit({ h = scaling, f = frm.linear(1) }, labelled,
    { regularizer = pull, unlabelled = unlabelled, mode = "frozen" })
  t.equal(frozen.h.params.w:item(), frozen.pretrained.h.params.w:item())
  t.close(frozen.f.params.slopes:item() * frozen.h.params.w:item(), 3, 1e-12)
  t.equal(frozen.converged, true)
  t.close(frozen:predict { 2 }, { { 6 } }, 1e-12)
  local path = shell.folder() .. "/frozen.safetensors"
  frm.save(path, frozen.model)
  local other = frm.training({ h = scaling, f = frm.linear(1) }, labelled):model()
  t.close(other:load(path) { 2 }, { { 6 } }, 1e-12)
end)

t.case("joint finds the least of the weighted sum", function()
  for _, weight in ipairs { 0.5, 4 } do
    local joint, w = fit { mode = "joint", weight = weight }, (3 + weight / 2) / (1 + weight / 2)
    t.close({ joint.params.h.w:item(), joint.g.target:item() }, { w, (w + 1) / 2 }, 1e-4)
  end
end)

t.case("constrained finds the boundary and its multiplier, in any units and with either optimizer", function()
  for _, optimizer in ipairs { "adam", "sgd" } do
    for _, tau in ipairs { 0.02, 0.5, 1.5 } do
      for _, unit in ipairs { 1, optimizer == "adam" and 1e3 or nil } do
        local scaled = frm.regularizer { g = pull.g, loss = function(...) return pull.loss(...) * unit end }
        local found = fit { mode = "constrained", tau = tau * unit, regularizer = scaled, optimizer = optimizer }
        local w = 1 + math.sqrt(2 * tau)
        t.close(found.params.h.w, w, 2e-3)
        t.close(found.multiplier * unit, 2 * (3 - w) / (w - 1), 0.03, 0)
        t.equal(#found.notes, 0)
      end
    end
  end
end)

t.case("a slack constraint changes nothing, and an impossible one is reported", function()
  local slack = fit { mode = "constrained", tau = 10 }
  t.close(slack.params.h.w, 3, 1e-3)
  t.between(slack.multiplier, 0, 1e-3)
  t.contains(fit({ mode = "constrained", tau = -1 }).notes[1], "the constraint does not hold", "raise tau")
end)

t.case("the constraint holds on the mean of noisy batches", function()
  local rows = frm.rng(3):normal { 1024, 1 }
  local found = fit { mode = "constrained", tau = 0.5, unlabelled = rows / rows:square():mean():sqrt(),
    unlabelled_batch = 16 }
  t.close(found.regularization, 0.5, 0.05, 0)
  t.close(found.params.h.w, 2, 0.02)
end)

t.case("every mode composes with every risk, and a frozen h gives FRM's own answer on its features", function()
  local rng = frm.rng(4)
  local x = rng:normal { 60, 3 }
  local data = frm.dataset { x = x, y = x:column(1) * (rng:normal { 60, 1 } * 0.3 + 2) }
  local models = { h = frm.nn.dense(3, 2, { bias = false }), f = frm.linear(2) }
  local options = { regularizer = frm.regularizers.autoencoder(frm.nn.dense(2, 3)), quiet = true, tau = 1.2,
    damping = 0.01,
    unlabelled = rng:normal { 200, 3 } * { 3, 2, 1 }, pretrain = { steps = 500, rate = 0.03 } } -- another domain
  for _, risk in ipairs { "frm", "adaptive" } do
    for _, mode in ipairs { "end_to_end", "pretrain", "joint", "constrained" } do
      local found = frm.fit(models, data,
        check.merge(options, { risk = risk, mode = mode, steps = 400, rate = 0.03, batch = 30 }))
      t.close(found:predict { { 1, 0, 0 } }, { { 2 } }, 0.15)
      t.between(found.weights:std():item(), 0.01, 10)
    end
  end
  local frozen = frm.fit(models, data, check.merge(options, { risk = "frm", mode = "frozen" }))
  local direct = frm.fit(frm.linear(2), frm.dataset { x = frozen.h(x), y = data.y },
    { risk = "frm", damping = 0.01, quiet = true })
  t.close(frozen.f.params.slopes, direct.params.slopes, 1e-9)
end)

t.case("a fitter pre-trains once, and stepping gives what frm.fit gives", function()
  local traced = 0
  local counted = frm.regularizer { g = pull.g, loss = function(...) traced = traced + 1 return pull.loss(...) end }
  local fitter = frm.fitter(pair, check.merge(OPTIONS, { regularizer = counted }))
  t.equal(fitter(labelled).pretrained, fitter(labelled).pretrained)
  t.between(traced, 1, 4)
  local training = frm.training(pair, labelled, check.merge(OPTIONS, { steps = 20 }))
  t.close(training:error(), 9, 1e-12)
  t.fails(function() training:result() end, "pre-training has not finished")
  repeat until training:advance(7)
  t.equal(training:model().params.h.w:item(), fit({ steps = 20 }).params.h.w:item())
end)

t.case("the reported loss is over all rows, whatever the batch", function()
  local rows = frm.rng(1):normal { 250, 1 }
  t.close(pull:evaluate(scaling:with { w = 2 }, rows), rows:square():mean() * 4 + 1, 1e-12)
end)

t.case("early stopping takes g from the same step as h", function()
  local found = fit { mode = "joint", validation = frm.dataset { x = { 1 }, y = { 0.5 } }, patience = 3, every = 5,
    schedule = "constant" }
  local same = fit { mode = "joint", steps = found.best_step, schedule = "constant" }
  t.equal(found.g.target:item(), same.g.target:item())
end)

t.case("draws take the model's element type, and a callback stops pre-training", function()
  local seen
  local noisy = frm.regularizer { loss = function(h, _, x, rng)
    seen = rng:child("noise"):normal(x:shape()):dtype()
    return h(x):square():mean()
  end }
  local stopped = frm.pretrain(frm.nn.dense(1, 1, { dtype = "f32" }), noisy, unlabelled,
    { callback = function(at) return at.step >= 30 end })
  t.equal(seen, "f32")
  t.equal(stopped.steps, 30)
end)

t.case("a bad regularizer is reported at its line", function()
  local function line() return ("modes_test.lua:%d"):format(debug.getinfo(2, "l").currentline) end
  local function fails(loss, ...)
    for _, mode in ipairs { "pretrain", "joint" } do
      t.fails(function()
        fit { regularizer = frm.regularizer { g = frm.nn.dense(1, 2), loss = loss }, mode = mode }
      end, ...)
    end
  end
  fails(function(h, g, x) return frm.mse(g(h(x)), x) end, line(), "[4, 2]", "[4, 1]")
  fails(function(h, g, x) return g(g(h(x))):mean() end, line(), "cannot take shape [4, 2]")
  fails(function(h, _, x) return h(x) ^ 2 end, line(), "returned shape [4, 1], not one number")
  fails(function() end, line(), "returned nil")
  t.fails(function() frm.pretrain(scaling, pull) end, line(), "needs unlabelled rows")
  t.fails(function() frm.pretrain(scaling, pull, frm.zeros { 0, 1 }) end, line(), "there are 0")
  t.fails(function() frm.fit(pair, labelled, { regularizer = pull }) end, line(), "needs unlabelled rows")
  t.fails(function() fit { unlabelled = { 1, 0 / 0 } } end, "unlabelled", "row 2")
  t.fails(function() frm.pretrain(scaling, frm.regularizer { loss = function(_, _, x) return x:sum() end }, { 1 }) end,
    "does not depend on h")
end)

t.case("options that cannot be meant are refused", function()
  t.fails(function() fit({}, scaling) end, "needs the model in two parts")
  t.fails(function() fit({}, { h = scaling }) end, "f is missing")
  t.fails(function() fit { mode = "constrained" } end, "needs tau")
  t.fails(function() fit { weight = 2 } end, 'add mode = "joint"')
  t.fails(function() fit { mode = "pre-train" } end, "pretrain")
  t.fails(function() fit { pretrain = { step = 3 } } end, "steps")
  t.fails(function() fit { regularizer = scaling } end, "expected a regularizer", "not a model")
  t.fails(function() frm.fit(pair, labelled, { mode = "joint" }) end, "needs a regularizer")
  t.fails(function() frm.fit(pair, labelled, { unlabelled = unlabelled }) end, "need a regularizer")
  t.fails(function()
    frm.fit(pair, labelled, { regularizer = pull, unlabelled = unlabelled, mode = "joint", optimizer = "lm" })
  end,
    "the joint mode needs the optimizer")
  t.fails(function() frm.training(pair, frm.dataset { x = { 1 }, y = { { 1, 2 } } }, OPTIONS) end, "[1, 2]")
end)

t.finish()
