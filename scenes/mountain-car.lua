-- Figure 8 of the FRM paper: a linear value function, learned from temporal differences by SGD.
local car = require "mountain-car.car"
local frm = require "frm"
local learning = require "mountain-car.learning"

local claims = frm.experiment.claims

local GRID = {
  sampling = { "uniform", "episodes" },
  layout = { "uniform", "dense" },
  method = { "erm", "frm", "semi" },
}
local STYLES = {
  erm = { color = "erm", label = "ERM" },
  frm = { color = "frm", label = "FRM" },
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

local MAP_CELLS = 48
local POSITIONS = frm.linspace(car.LEFT, car.GOAL - 0.01, MAP_CELLS)
local VELOCITIES = frm.linspace(-car.FASTEST, car.FASTEST, MAP_CELLS)
local PLANE = frm.panes.plane(POSITIONS, VELOCITIES)
local TRUTH = car.values(PLANE)

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.tuning = frm.experiment.tuning {
    name = "mountain-car", seeds = size.seeds, search = size.search, grid = GRID, trial = learning.trial,
    stored = function(point) return STORED[point.sampling][point.layout][point.method] end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@param layout string
---@param title string
---@return Figure
local function draw_errors(run, layout, title)
  local figure = frm.figure {
    title = title, note = run.knobs.sampling .. " states", x = "step", y = { label = "RMSE", min = 0 },
  }
  for _, method in ipairs(GRID.method) do
    local point = { sampling = run.knobs.sampling, layout = layout, method = method }
    local errors = frm.lists.map(learning.CHECKED_STEPS:totable(), function(step)
      return run.sweep:mean(learning.error_at(step), point)
    end)
    claims.draw(figure, learning.CHECKED_STEPS, errors, STYLES[method])
  end
  return figure
end

---@param title string
---@param values? Tensor
---@return Figure
local function draw_values(title, values)
  local figure = frm.figure { title = title, x = "position", y = "velocity" }
  if not values then return figure end
  figure.note = ("%.0f (dark) to %.1f"):format(values:min():item(), values:max():item())
  return figure:add { kind = "image", x = POSITIONS, y = VELOCITIES, z = values:reshape { MAP_CELLS, MAP_CELLS } }
end

---@param run Run
---@return Figure
local function draw_learned(run)
  local point = { sampling = run.knobs.sampling, layout = run.knobs.layout, method = run.knobs.method }
  local title = ("Learned by %s, %s features"):format(STYLES[point.method].label, point.layout)
  local weights = run.sweep:values("weights", point)[1]
  return draw_values(title, weights and car.features(PLANE, point.layout):matmul(frm.tensor(weights, "f32")))
end

---@param run Run
---@return table[] rows of the grid, each with its `error` and `rate`
local function measurements(run)
  local rows = {}
  for _, sampling in ipairs(GRID.sampling) do
    for _, layout in ipairs(GRID.layout) do
      for _, method in ipairs(GRID.method) do
        local point = { sampling = sampling, layout = layout, method = method }
        local found = { error = run.sweep:mean("error", point), rate = run.tuning:describe(point) }
        table.insert(rows, frm.lists.merge(point, found))
      end
    end
  end
  return rows
end

---@param run Run
---@return string
local function report(run)
  local rows = { { "states", "features", "method", "rate", "RMSE", "diverged" } }
  for _, row in ipairs(measurements(run)) do
    local error = claims.describe(frm.lists.merge(row.error, { diverged = 0 })) -- the count has its own column
    local diverged = ("%d of %d"):format(row.error.diverged or 0, run.sweep.seeds)
    table.insert(rows, { row.sampling, row.layout, STYLES[row.method].label, row.rate, error, diverged })
  end
  return frm.text.table(rows, "lllrl") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local function over(rival, sampling, layout)
    return run.sweep:ratio("error", { sampling = sampling, layout = layout, method = "frm" }, { method = rival })
  end
  return {
    claims.at_most("Uniform features: FRM's RMSE over ERM's", 1, over("erm", "uniform", "uniform")),
    claims.at_most("Dense features", 0.8, over("erm", "uniform", "dense")),
    claims.at_most("Dense features, states from episodes", 0.8, over("erm", "episodes", "dense")),
    claims.at_most("Dense features, against semi-gradient TD", 0.8, over("semi", "uniform", "dense")),
  }
end

return frm.scene {
  name = "mountain-car",
  title = "value estimation by temporal differences (figure 8)",
  caption = "ERM and FRM follow the residual's whole gradient; ordinary TD is semi-gradient. Bands are 95% intervals.",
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
  setup = setup,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  results = function(run) return { errors = measurements(run) } end,
  report = report,
  claims = measure_claims,
  panes = {
    { name = "uniform", draw = function(run) return draw_errors(run, "uniform", "Uniform features") end },
    { name = "dense", draw = function(run) return draw_errors(run, "dense", "Dense in the middle") end },
    { name = "truth", draw = function() return draw_values("True value", TRUTH) end },
    { name = "learned", draw = draw_learned },
  },
}
