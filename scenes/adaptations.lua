-- Figure 6 and section 4.3 of the FRM paper. Eq. 10 gives each point a Fourier series of its own, as near
-- as can be to a central one. An over-parameterized ERM fit passes through every point too, by spikes.
--
-- adaptations/fourier.lua has both fits, and adaptations/panes.lua draws them.
local fourier = require "adaptations.fourier"
local frm = require "frm"
local panes = require "adaptations.panes"

local claims = frm.experiment.claims
local size = fourier.size

local STEPS = 60
local MOVES_IN_STEP = 8
local SETTLED = 1e-10 -- the centre moves less than this
local SEEDS = { small = 100, paper = 1000 }

---@param knobs table
---@param rng Rng
---@return table<string, number> distances root mean squared, on the grid
local function trial(knobs, rng)
  local data = fourier.sample(knobs, rng)
  local hyper = fourier.start_hyper_model(data)
  local stable, spiky = fourier.interpolate(data, knobs.spikes, knobs.cost == "spread")
  repeat
    local before = hyper.centre
    for _ = 1, MOVES_IN_STEP do hyper.move() end
  until (hyper.centre - before):norm():item() < SETTLED
  local erm = fourier.fitted(data, "erm")
  local functional = fourier.fitted(data, "frm")
  return {
    explicit = size(fourier.curve(hyper.centre) - functional), spiky = size(spiky) / size(stable),
    to_frm = size(stable - functional), to_erm = size(stable - erm),
  }
end

---@param run Run
local function setup(run)
  run.sweep = frm.sweep {
    name = "adaptations", seeds = SEEDS[run.knobs.size], trial = function(_, rng) return trial(run.knobs, rng) end,
  }
  run.data = fourier.sample(run.knobs, run.rng)
  run.hyper = fourier.start_hyper_model(run.data)
  run.stable, run.spiky = fourier.interpolate(run.data, run.knobs.spikes, run.knobs.cost == "spread")
end

return frm.scene {
  name = "adaptations",
  title = "How can we fit every point?",
  pace = 10,
  lesson = require "adaptations.lesson",
  knobs = {
    { name = "spikes", default = 0.1, min = 0.01, max = 10, log = true,
      help = "The huge model's extra waves are this strong, so a higher value makes spikes easier to form." },
    { name = "cost", label = "spike cost", default = "even", choices = { "even", "spread" },
      help = "A spike costs the same everywhere, or less where FRM finds that the curve bends easily." },
    { name = "points", default = 24, min = 16, max = 60, step = 4, help = "There are this many points to fit." },
    { name = "noise", default = 0.2, min = 0.05, max = 1, step = 0.05,
      help = "Each point's own weights differ from the true ones with this standard deviation." },
    { name = "point", label = "shown point", default = 0, min = 0, max = 60, view = true,
      help = "Only this point's curve is drawn, where 1 is the point furthest from the trend; 0 draws a dozen." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small size compares 100 draws, and the paper size 1,000." },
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
  caption = "FRM bends the curve for each point. A huge model grows a spike at each.",
  panes = {
    { name = "explicit", draw = panes.explicit,
      help = "Each point has its own curve, which passes through it and stays as near as it can to the central one." },
    { name = "implicit", draw = panes.implicit,
      help = "A model with 401 weights passes through every point, as a smooth part plus narrow spikes." },
    { name = "draws", draw = panes.draws,
      help = "Each dot is one data set; above the diagonal, the smooth part is nearer to ERM's curve than to FRM's." },
  },
}
