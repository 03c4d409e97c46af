-- Figure 8 of the FRM paper: a linear value function, learned from temporal differences by SGD.
local car = require "mountain-car.car"
local claims = require "frm.experiment.claims"
local frm = require "frm"
local plane = require "frm.scene.panes.plane"
local text = require "frm.base.text"
local Tuning = require "frm.experiment.tuning"

local TRANSITIONS, TEST_STATES, STEPS, CHECKS, MAP_CELLS = 20000, 5000, 10000, 20, 48
local GRID = {
  sampling = { "uniform", "episodes" }, layout = { "uniform", "dense" }, method = { "erm", "frm", "semi" },
}
local STYLES = {
  erm = { color = "erm", label = "ERM" }, frm = { color = "frm", label = "FRM" },
  semi = { color = "accent", label = "semi-gradient" },
}
local SIZES = {
  small = { seeds = 3 },
  -- The best rates are close to unstable ones, which a search on few seeds would not tell apart.
  paper = { seeds = 20, search = { seeds = 10, rates = (2 ^ frm.range(5, 11)):totable() } },
}
local STORED = { -- by sampling and layout
  uniform = { uniform = { erm = 256, frm = 1024, semi = 64 }, dense = { erm = 256, frm = 512, semi = 32 } },
  episodes = { uniform = { erm = 512, frm = 128, semi = 64 }, dense = { erm = 256, frm = 128, semi = 128 } },
}

local value = frm.nn.dense(225, 1, { init = "zeros", bias = false, dtype = "f32" })

-- Its x is the features of a state, then those of the next, through which no gradient flows.
local semi_gradient = frm.model {
  params = value.params, dtype = "f32",
  forward = function(p, x)
    return x:slice(2, 1, 225):matmul(p.weight) - x:slice(2, 226):matmul(p.weight):stop_gradient()
  end,
}

---V(s) - gamma V(s') should be the reward, -1. That is a linear regression, which FRM weighs.
---@param point { sampling: string, layout: string, method: string }
---@param rng Rng
---@return Model
---@return Dataset
local function pose(point, rng)
  local features, following = car.transitions(car.states(rng, TRANSITIONS, point.sampling), point.layout)
  local rewards = frm.full({ TRANSITIONS, 1 }, -1, "f32")
  if point.method == "semi" then
    return semi_gradient, frm.dataset { x = frm.concat({ features, following }, 2), y = rewards }
  end
  local data = frm.dataset { x = features - following, y = rewards }
  if point.method == "erm" then return value, data end
  local weights = frm.fit(value, data, { risk = "frm", damping = 0.001, quiet = true }).weights
  local roots = assert(weights):sqrt():unsqueeze(2):astype "f32"
  return value, frm.dataset { x = data.x * roots, y = data.y * roots }
end

---@param point table
---@param rng Rng
---@return table result the root mean squared `error`, the same at each check by its number, and the `weights`
local function trial(point, rng)
  local model, data = pose(point, rng:child "train")
  local unseen = car.states(rng:child "test", TEST_STATES, point.sampling)
  local test, result = { x = car.features(unseen, point.layout), y = car.values(unseen) }, {}
  local fit = frm.fit(model, data, {
    optimizer = "sgd", momentum = 0, rate = point.rate, batch = 256, steps = STEPS, every = STEPS // CHECKS,
    quiet = true, callback = function(check)
      result.error = (test.x:matmul(check.model.params.weight) - test.y):square():mean():sqrt():item()
      result[("at %d"):format(check.step)] = result.error
    end,
  })
  result.weights = point.seed == 1 and not point.searching and fit.params.weight:totable() or nil
  return result
end

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.tuning = Tuning.new {
    name = "mountain-car", seeds = size.seeds, search = size.search, grid = GRID, trial = trial,
    stored = function(point) return STORED[point.sampling][point.layout][point.method] end,
  }
  run.sweep = run.tuning.sweep
end

---@param layout string
---@return Pane
local function curves(layout)
  return { name = layout, draw = function(run)
    local figure = frm.figure {
      title = layout == "dense" and "Dense in the middle" or "Uniform features", note = run.knobs.sampling .. " states",
      x = "step", y = { label = "RMSE", min = 0 },
    }
    local steps = frm.range(CHECKS) * (STEPS // CHECKS)
    for _, method in ipairs(GRID.method) do
      local errors = {}
      for i, step in ipairs(steps:totable()) do
        errors[i] =
          run.sweep:mean(("at %d"):format(step), { sampling = run.knobs.sampling, layout = layout, method = method })
      end
      claims.draw(figure, steps, errors, STYLES[method])
    end
    return figure
  end }
end

local POSITIONS = frm.linspace(car.LEFT, car.GOAL - 0.01, MAP_CELLS)
local VELOCITIES = frm.linspace(-car.FASTEST, car.FASTEST, MAP_CELLS)
local PLANE = plane(POSITIONS, VELOCITIES)
local TRUTH = car.values(PLANE)

---@param title string
---@param values? Tensor
---@return Figure
local function map(title, values)
  local figure = frm.figure { title = title, x = "position", y = "velocity" }
  if not values then return figure end
  figure.note = ("%.0f (dark) to %.1f"):format(values:min():item(), values:max():item())
  return figure:add { kind = "image", x = POSITIONS, y = VELOCITIES, z = values:reshape { MAP_CELLS, MAP_CELLS } }
end

---@param run Run
---@return Figure
local function learned_map(run)
  local point = { sampling = run.knobs.sampling, layout = run.knobs.layout, method = run.knobs.method }
  local weights = run.sweep:values("weights", point)[1]
  return map(("Learned by %s, %s features"):format(STYLES[point.method].label, point.layout),
    weights and car.features(PLANE, point.layout):matmul(frm.tensor(weights, "f32")))
end

---@param run Run
---@return table[] rows of the grid, each with its `error`
local function results(run)
  local rows = {}
  for _, sampling in ipairs(GRID.sampling) do
    for _, layout in ipairs(GRID.layout) do
      for _, method in ipairs(GRID.method) do
        local point = { sampling = sampling, layout = layout, method = method }
        point.error, point.rate = run.sweep:mean("error", point), run.tuning:describe(point)
        rows[#rows + 1] = point
      end
    end
  end
  return rows
end

---@param run Run
---@return string
local function report(run)
  local rows = { { "states", "features", "method", "rate", "RMSE", "diverged" } }
  for i, row in ipairs(results(run)) do
    rows[i + 1] = {
      row.sampling, row.layout, STYLES[row.method].label, row.rate, claims.describe(row.error),
      ("%d of %d"):format(run.sweep.seeds - row.error.count, run.sweep.seeds),
    }
  end
  return text.table(rows, "lllrl") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local function claim(name, most, rival, sampling, layout)
    local point = { sampling = sampling, layout = layout, method = "frm" }
    local found = claims.at_most(name, most, run.sweep:ratio("error", point, { method = rival }))
    found.holds = found.holds and run.sweep:mean("error", point).count == run.sweep.seeds -- none diverged
    return found
  end
  return {
    claim("Uniform features: FRM's RMSE over ERM's", 1, "erm", "uniform", "uniform"),
    claim("Dense features", 0.8, "erm", "uniform", "dense"),
    claim("Dense features, states from episodes", 0.8, "erm", "episodes", "dense"),
    claim("Dense features, against semi-gradient TD", 0.8, "semi", "uniform", "dense"),
  }
end

return frm.scene {
  name = "mountain-car", title = "value estimation by temporal differences (figure 8)",
  lesson = { [[
    A car must rock back and forth to climb a hill. We estimate how long that takes from each state, by making
    neighbouring estimates agree. FRM beats ERM on that loss, but ordinary TD learning beats both.]] },
  knobs = {
    { name = "sampling", default = "uniform", choices = GRID.sampling, view = true,
      help = "states drawn independently, or met in episodes" },
    { name = "method", default = "frm", choices = GRID.method, view = true, help = "whose value map is shown" },
    { name = "layout", default = "dense", choices = GRID.layout, view = true, help = "that map's features" },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "3 seeds at stored rates, or a search and 20" },
  },
  setup = setup, results = function(run) return { errors = results(run) } end, report = report, claims = measure_claims,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  caption = "ERM and FRM follow the residual's whole gradient; ordinary TD is semi-gradient. Bands are 95% intervals.",
  panes = {
    curves "uniform", curves "dense", { name = "truth", draw = function() return map("True value", TRUTH) end },
    { name = "learned", draw = learned_map },
  },
}
