-- A pre-training that is stopped resumes as if it had not been.
local check = require "frm.base.check"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local rows = frm.rng(1):normal { 50, 3 }
local h, regularizer = frm.nn.dense(3, 2, { seed = 1 }), frm.regularizers.denoising(frm.nn.dense(2, 3, { seed = 2 }))
local OPTIONS = { steps = 60, batch = 8, every = 7, schedule = "cosine", quiet = true, seed = 1 }

local function stopped(options)
  options = check.merge(OPTIONS, { checkpoint = shell.folder() .. "/run.safetensors", checkpoint_seconds = 0 },
    options or {})
  local pretraining = frm.pretraining(h, regularizer, rows, options)
  while pretraining:steps() < 25 do pretraining:advance(1) end
  return options
end

local function check_resumes(options)
  t.equal(frm.pretraining(h, regularizer, rows, options):steps(), 25)
  local resumed = frm.pretrain(h, regularizer, rows, options)
  local straight = frm.pretrain(h, regularizer, rows, check.merge(OPTIONS, { optimizer = options.optimizer }))
  return resumed, straight
end

for _, optimizer in ipairs { "adam", "sgd" } do
  t.case(optimizer .. ": the weights and the history are the same to the last bit", function()
    local options = stopped { optimizer = optimizer }
    local resumed, straight = check_resumes(options)
    t.close(resumed.h.params.weight, straight.h.params.weight, 0)
    t.close(resumed.g.params.bias, straight.g.params.bias, 0)
    t.equal(frm.json.encode(resumed.history), frm.json.encode(straight.history))
    t.equal(frm.pretraining(h, regularizer, rows, options).finished, true)
  end)
end

t.case("at a constant rate, a finished run can be carried further", function()
  local function weight(options)
    return frm.pretrain(h, regularizer, rows, check.merge({ quiet = true }, options)).h.params.weight
  end
  local path = shell.folder() .. "/run.safetensors"
  weight { steps = 20, checkpoint = path }
  t.close(weight { steps = 40, checkpoint = path }, weight { steps = 40 }, 0)
end)

t.case("format 1 still resumes", function()
  local path = shell.write("old.safetensors", shell.read "tests/formats/checkpoint-1.safetensors")
  local resumed, straight = check_resumes(check.merge(OPTIONS, { checkpoint = path }))
  t.close(resumed.h.params.weight, straight.h.params.weight, 1e-9)
end)

t.case("another run's file is refused, and left whole", function()
  local options = stopped()
  local before = shell.read(options.checkpoint)
  local function fails(changed, ...)
    t.fails(function()
      frm.pretrain(changed.h or h, changed.regularizer or regularizer, changed.rows or rows,
        check.merge(options, changed.options or {}))
    end, "run.safetensors", ...)
  end
  fails({ options = { rate = 0.5 } }, "another rate")
  fails({ options = { seed = 2 } }, "another seed")
  fails({ options = { steps = 10 } }, "at step 25")
  fails({ options = { steps = 70 } }, "another number of steps")
  fails({ options = { project = function() return {} end } }, "another projection")
  fails({ rows = frm.concat { rows:slice(1, 1, 16), -rows:slice(1, 17) } }, "other unlabelled rows")
  fails({ regularizer = frm.regularizers.autoencoder(regularizer.g) }, "another regularizer")
  fails({ h = frm.nn.dense(3, 4), regularizer = frm.regularizers.denoising(frm.nn.dense(4, 3)) },
    "of shape [2, 3], not [4, 3]")
  t.equal(shell.read(options.checkpoint), before)
  frm.save(options.checkpoint, h)
  fails({}, "is not a checkpoint")
  fails({ options = { checkpoint = shell.folder() .. "/missing/run.safetensors" } })
end)

t.finish()
