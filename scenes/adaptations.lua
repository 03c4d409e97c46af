-- Figure 6 and section 4.3 of the FRM paper. Eq. 10 gives each point a Fourier series of its own, as near
-- as can be to a central one. An over-parameterized ERM fit passes through every point too, by spikes.
local frm = require "frm"

local claims = frm.experiment.claims

local WAVES = 2 -- frequencies of the model
local SPIKY_WAVES = 200 -- and of the over-parameterized one
local STEPS = 60
local MOVES_IN_STEP = 8
local MOST_DRAWN = 12 -- points whose own functions are shown
local SETTLED = 1e-10 -- the centre moves less than this
local SEEDS = { small = 100, paper = 1000 }
local GRID = frm.linspace(0, 1, 601):unsqueeze(2)

local waves = frm.nn.fourier(WAVES, 1)
local all_waves = frm.nn.fourier(SPIKY_WAVES, 1)
local SMOOTH = ((frm.range(2 * SPIKY_WAVES) - 1) % SPIKY_WAVES):lt(WAVES) -- which of all_waves are in waves

---@param x Tensor
---@return Tensor features [rows, 5]
local function features(x)
  return frm.concat({ waves(x), frm.ones { #x, 1 } }, 2)
end

local series = frm.model {
  params = { weights = { 1, 0.5, 0.3, -0.4, 0 } },
  forward = function(p, x) return (features(x) * p.weights):sum(2, true) end,
}

---@param weights Tensor
---@return Tensor values on the grid
local function curve(weights)
  return series:with { weights = weights } (GRID)
end

---Points crowd the middle, so that they differ in how far they can move the series.
---@param knobs table
---@param rng Rng
---@return Dataset
local function sample(knobs, rng)
  return frm.data.fgm {
    model = series, rows = knobs.points, noise = knobs.noise,
    inputs = function(input_rng, n) return input_rng:uniform({ n, 2 }):mean(2, true) end,
  }:sample(rng)
end

---Eq. 10 by alternation: each point moves the centre as little as it can, and the centre goes to their mean.
---@param data Dataset
---@return { centre: Tensor, adapted: Tensor, move: fun() } hyper_model
local function start_hyper_model(data)
  local design = features(data.x)
  local hyper = { centre = frm.zeros { 2 * WAVES + 1 } }
  local directions = (design:transpose():matmul(design) / #design):solve(design:transpose()):transpose()
  directions = directions / (directions * design):sum(2, true)
  function hyper.move()
    if hyper.adapted then hyper.centre = hyper.adapted:mean(1) end
    hyper.adapted = hyper.centre + directions * (data.y - (design * hyper.centre):sum(2, true))
  end
  hyper.move()
  return hyper
end

---The interpolant of least norm, where gradient descent from 0 ends, when many faint waves join the model's.
---@param data Dataset
---@param strength number of the faint waves together, against one of the model's
---@return Tensor stable its part in the model's waves, on the grid
---@return Tensor spiky the rest
local function interpolate(data, strength)
  local function faint(x) return all_waves(x) * (1 - SMOOTH) * math.sqrt(strength / (SPIKY_WAVES - WAVES)) end
  local design = frm.concat({ features(data.x), faint(data.x) }, 2)
  local dual = design:matmul(design:transpose()):solve(data.y)
  return features(GRID):matmul(features(data.x):transpose():matmul(dual)),
    faint(GRID):matmul(faint(data.x):transpose():matmul(dual))
end

---@param knobs table
---@param rng Rng
---@return table<string, number> distances root mean squared, on the grid
local function trial(knobs, rng)
  local data = sample(knobs, rng)
  local hyper = start_hyper_model(data)
  local stable, spiky = interpolate(data, knobs.spikes)
  repeat
    local before = hyper.centre
    for _ = 1, MOVES_IN_STEP do hyper.move() end
  until (hyper.centre - before):norm():item() < SETTLED
  local erm = frm.fit(series, data):predict(GRID)
  local functional = frm.fit(series, data, { risk = "frm", quiet = true }):predict(GRID)
  local function size(values) return values:square():mean():sqrt():item() end
  return {
    explicit = size(curve(hyper.centre) - functional), spiky = size(spiky) / size(stable),
    to_frm = size(stable - functional), to_erm = size(stable - erm),
  }
end

---@param run Run
local function setup(run)
  run.sweep = frm.sweep {
    name = "adaptations", seeds = SEEDS[run.knobs.size], trial = function(_, rng) return trial(run.knobs, rng) end,
  }
  run.data = sample(run.knobs, run.rng)
  run.hyper = start_hyper_model(run.data)
  run.stable, run.spiky = interpolate(run.data, run.knobs.spikes)
end

---@param run Run
---@return Figure
local function explicit(run)
  local figure = frm.figure { title = "FRM: a function for each point", x = "x", y = "y" }
  local x = run.data.x
  local y = run.data.y
  local drawn = frm.range(math.min(#run.data, MOST_DRAWN))
  for i = 1, #drawn do
    figure:add { kind = "line", x = GRID, y = curve(run.hyper.adapted[i]), color = i, background = true }
  end
  return figure
    :add { kind = "line", x = GRID, y = curve(run.hyper.centre), color = "frm", marker = "none", label = "centre" }
    :add { kind = "points", x = x, y = y }
    :add { kind = "points", x = x:take(drawn), y = y:take(drawn), colors = drawn }
end

---@param run Run
---@return Figure
local function implicit(run)
  return frm.figure {
    title = "Over-parameterized ERM", x = "x", y = "y",
    { kind = "line", x = GRID, y = run.stable + run.spiky, color = "dim", label = "stable + spiky" },
    { kind = "line", x = GRID, y = run.stable, color = "erm", marker = "none", label = "stable" },
    { kind = "line", x = GRID, y = curve(run.hyper.centre), color = "frm", marker = "none",
      dashed = true, label = "FRM" },
    { kind = "points", x = run.data.x, y = run.data.y },
  }
end

return frm.scene {
  name = "adaptations",
  title = "each point's smallest change (figure 6, section 4.3)",
  pace = 10,
  lesson = { [[
    FRM fits each point exactly, by a small smooth change of the function for that point alone. A very large model
    fits them all too, with narrow spikes. The paper suggests that these are one idea; compare the two panes.]] },
  knobs = {
    { name = "points", default = 24, min = 16, max = 60, step = 4 },
    { name = "noise", default = 0.2, min = 0.05, max = 1, step = 0.05, help = "the deviation of each point's weights" },
    { name = "spikes", default = 0.1, min = 0.01, max = 10, log = true, help = "the strength of ERM's extra waves" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "100 draws, or 1,000" },
  },
  setup = setup,
  step = function(run)
    local moves = run.step <= STEPS // 3 and 1 or 1.5 * MOVES_IN_STEP -- few at first, to be seen
    for _ = 1, moves do run.hyper.move() end
    return run.step >= STEPS
  end,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  results = function(run) return { spiky_over_stable = run.sweep:mean("spiky").mean } end,
  claims = function(run)
    return {
      claims.below("Eq. 10's centre is Eq. 9's fit: distance", 1e-6, run.sweep:mean "explicit"),
      claims.below("The stable part's distance to FRM, over that to ERM", 1, run.sweep:ratio { "to_frm", "to_erm" }),
    }
  end,
  caption = "Both pass through every point: FRM by a smooth change for each, ERM by narrow spikes in one function.",
  panes = { { name = "explicit", draw = explicit }, { name = "implicit", draw = implicit } },
}
