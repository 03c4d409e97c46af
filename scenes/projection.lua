-- Figure 5 of the FRM paper: rows' parameters come from an odd-shaped P. Of the bell-like Q, one for each
-- centre, Eq. 6 picks P's projection. Eq. 7 estimates that from rows alone, and Eq. 9 approximates Eq. 7.
local frm = require "frm"
local Live = require "projection.live"
local panes = require "projection.panes"
local problem = require "projection.problem"
local Search = require "projection.search"

local claims = frm.experiment.claims

local CRESCENT = problem.CRESCENT
local START = { b = 0.5, c = 0.5, stride = 0.25 }
local SEARCH_STEPS = 30
local SEEDS = { small = 10, paper = 100 }
local CLOSE = 0.1 -- of the distance from P's functions to the projection; the paper gives no figure

---@param posed Projection
---@param rng Rng
---@return table<string, number> distances
local function trial(posed, rng)
  local data = posed.source:sample(rng)
  local found = {}
  for risk in pairs(Search.RISKS) do
    local search = Search.new(risk, posed.model, data, START)
    for _ = 1, SEARCH_STEPS do search:advance() end
    found[risk] = search.model
  end
  return problem.distances(posed, found.exact, found.taylor, frm.fit(posed.model, data).model)
end

---The sweep always uses the crescent, which it poses only when it has a trial to run.
---@param run Run
local function setup(run)
  local posed
  run.sweep = frm.sweep {
    name = "projection", seeds = SEEDS[run.knobs.size],
    trial = function(_, rng)
      posed = posed or problem.pose(run.knobs, CRESCENT)
      return trial(posed, rng)
    end,
  }
end

---@param run Run
---@return string[]
local function notes(run)
  if not run.live then return { run.sweep:progress() } end
  local distances = run.live.distances
  return {
    ("Taylor and exact are %.2f apart."):format(distances.gap),
    ("From the target, exact is %.2f, Taylor %.2f and ERM %.2f, where a typical row's own function is 1.")
      :format(distances.exact, distances.taylor, distances.erm),
    run.sweep:progress(),
  }
end

---@param name string
---@param help string
---@return Knob
local function tail_knob(name, help)
  local largest = panes.LARGEST_TAIL
  return { name = name, default = CRESCENT[name], min = -largest, max = largest, step = 0.25, live = true, help = help }
end

return frm.scene {
  name = "projection",
  title = "What if the noise is not a bell?",
  caption = "FRM fits a bell to a cloud of any shape. Drag the cloud's tail to reshape it.",
  lesson = require "projection.lesson",
  knobs = {
    { name = "bend", default = CRESCENT.bend, min = -2, max = 2, step = 0.25, live = true,
      help = "This bends the cloud of parameters one way or the other." },
    { name = "spread", default = 0.4, min = 0.1, max = 1, step = 0.1,
      help = "This is the size of the cloud, or how much the parameters differ from row to row." },
    { name = "model", default = "curve", choices = { "curve", "line" },
      help = "Each row follows the curve exp(b x) + c, or the line b x + c." },
    { name = "lopsided", default = CRESCENT.lopsided, min = 1, max = 5, step = 0.5, live = true,
      help = "At 1 the parameters lie evenly along the cloud, and higher values crowd them at its head." },
    tail_knob("tail_b", "This moves the cloud's tail to the left or the right."),
    tail_knob("tail_c", "This moves the cloud's tail up or down."),
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The comparison on the crescent has 10 draws of 200 rows, or 100 at the paper's size." },
  },
  setup = setup,
  live = Live.new,
  pace = 5,
  work = function(run) return run.sweep:advance() end,
  notes = notes,
  results = function(run)
    local function mean(field) return run.sweep:mean(field).mean end
    return { from_projection = { exact = mean "exact", taylor = mean "taylor", erm = mean "erm" }, gap = mean "gap" }
  end,
  claims = function(run)
    return {
      claims.below("Eq. 9 ends near Eq. 7: distance, over P's spread", CLOSE, run.sweep:mean "gap"),
      claims.below("Eq. 7 ends nearer the projection than ERM: ratio", 1, run.sweep:ratio { "exact", "erm" }),
    }
  end,
  panes = {
    { name = "parameters", draw = panes.draw_parameters, point = panes.point_at_parameters,
      help = "The dots are rows' own parameters, the shading is the exact method's bell, and the ellipse is the Taylor "
        .. "form's." },
    { name = "rows", draw = panes.draw_rows,
      help = "The methods see only these rows, and each predicts with the function at the centre of its bell." },
    { name = "risks", draw = panes.draw_risks,
      help = "Each method looks for the lowest point of its own risk, which is shown here along b." },
    { name = "draws", draw = panes.draw_draws,
      help = "On the original crescent, this is each method's mean distance from the target, with its 95% interval." },
  },
}
