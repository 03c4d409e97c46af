-- A scene to start from. Open it with frmlab, change something and save: it reruns, with your knobs kept.
local frm = require "frm"

-- The model: a line. Its parameters are numbers, lists or tensors, and x is [rows, inputs].
local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}

-- The generator: every row has its own slope.
---@param knobs table
---@return Generator
local function generator(knobs)
  return frm.data.fgm {
    model = line, rows = knobs.rows,
    inputs = function(rng, n) return rng:normal { n, 1 } end,
    params = function(rng, n) return { slope = rng:normal({ n }, 2, knobs.noise) } end,
    output_noise = 0.1,
  }
end

-- The learner never sees x itself, only five noisy copies of it.
---@param x Tensor
---@param rng Rng
---@return Tensor
local function readings(x, rng)
  return x + rng:normal({ #x, 5 }, 0, 0.2)
end

-- The regularizer: a representation h is good if g can rebuild all five from it. That takes no labels.
local rebuild = frm.regularizer {
  g = frm.nn.dense(1, 5),
  loss = function(h, g, x) return frm.mse(g(h(x)), x) end,
}

-- A new run starts here whenever a knob or the seed changes. Keep what the panes need in `run`.
---@param run Run
local function setup(run)
  local source = generator(run.knobs)
  local unlabelled = readings(source:sample(run.rng:child "more", 500).x, run.rng)
  local labelled = source:sample(run.seed)
  local h = frm.pretrain(frm.nn.dense(5, 1), rebuild, unlabelled, { steps = 300, rate = 0.03 }).h
  run.data = frm.dataset { x = h(readings(labelled.x, run.rng)), y = labelled.y }
  run.trainings = {}
  run.errors = { erm = {}, frm = {} }
  for risk in pairs(run.errors) do
    run.trainings[risk] = frm.training(line, run.data, { risk = risk, rate = 0.05, steps = 150 })
  end
end

-- One visible step. It returns true after the last.
---@param run Run
---@return boolean
local function step(run)
  for risk, training in pairs(run.trainings) do
    training:advance(1)
    table.insert(run.errors[risk], training:error())
  end
  return run.trainings.erm.finished
end

-- A pane is a function that returns a figure.
---@param run Run
---@return Figure
local function draw_data(run)
  local figure = frm.figure { title = "Data", x = "h(readings)", y = "y",
    { kind = "points", x = run.data.x, y = run.data.y } }
  local x = frm.linspace(run.data.x:min():item(), run.data.x:max():item(), 20)
  for _, risk in ipairs { "erm", "frm" } do
    figure:add { kind = "line", x = x, y = run.trainings[risk]:model()(x), color = risk, label = risk:upper() }
  end
  return figure
end

---@param run Run
---@return Figure
local function draw_errors(run)
  local figure = frm.figure { title = "Training", x = "step", y = { label = "MSE", log = true } }
  for _, risk in ipairs { "erm", "frm" } do
    figure:add { kind = "line", x = frm.range(run.step), y = run.errors[risk], color = risk, label = risk:upper() }
  end
  return figure
end

return frm.scene {
  name = "new", title = "can a line fit a learned representation?",
  knobs = {
    { name = "noise", default = 0.8, min = 0, max = 2, step = 0.1,
      help = "This is how much the slope varies from row to row." },
    { name = "rows", default = 30, min = 5, max = 200, step = 5, help = "This many rows have a label." },
  },
  setup = setup, step = step,
  panes = { -- I shows their help
    { name = "data", draw = draw_data, help = "These are the labelled rows, with each method's line." },
    { name = "training", draw = draw_errors, help = "Each curve is one method's error as training goes on." },
  },
  results = function(run) return { erm = run.trainings.erm:error(), frm = run.trainings.frm:error() } end,
  caption = "Press E to edit this scene, and n for its lesson.",
  lesson = { -- n and N walk it
    { text = "Each row has its own slope, so the points fan out.", formula = "y = slope_i * x", pane = "data" },
    { text = "Suppose that all rows had one slope. Would the fan remain?", pane = "data",
      ask = { choices = { "Yes", "No" }, answer = 2, knobs = { noise = 0 },
        because = "The fan came from the slopes. What is left is the noise of the readings, the same everywhere." } },
    { text = "Bring ERM's training error below 0.2.", pane = "training", knobs = { noise = 1.5 },
      task = { done = function(run) return run.trainings.erm:error() < 0.2 end,
        hint = "No single line can fit rows whose slopes differ.", solution = { noise = 0.2 } } },
  },
}
