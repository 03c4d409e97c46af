-- The comparison over many seeds: its sweep, its panes, and the paper's claims.
local frm = require "frm"
local learning = require "mountain-car.learning"
local plane = require "mountain-car.plane"

local claims = frm.experiment.claims

local GRID = { sampling = { "uniform", "episodes" }, layout = { "uniform", "dense" }, method = learning.METHODS }
local SIZES = {
  small = { seeds = 3 },
  -- The best rates are close to unstable ones, which a search on few seeds would not tell apart.
  paper = { seeds = 20, search = { seeds = 10, rates = (2 ^ frm.range(5, 11)):totable() } },
}
local REPORT_NAMES = { erm = "ERM", frm = "FRM", semi = "semi-gradient" }

local comparison = { GRID = GRID }

---@param run Run
function comparison.setup(run)
  local size = SIZES[run.knobs.size]
  run.tuning = frm.experiment.tuning {
    name = "mountain-car", seeds = size.seeds, search = size.search, grid = GRID, trial = learning.trial,
    stored = function(point) return learning.stored_rate(point, point.method) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@param layout string
---@param title string
---@return Figure
function comparison.draw_errors(run, layout, title)
  local steps = learning.CHECKED_STEPS
  local figure = frm.figure {
    title = title, note = "sampling: " .. run.knobs.sampling,
    x = { label = "training step", min = 0, max = steps:max():item() }, y = { label = "RMS error", min = 0 },
  }
  for _, method in ipairs(GRID.method) do
    local point = { sampling = run.knobs.sampling, layout = layout, method = method }
    local errors = frm.lists.map(steps:totable(), function(step)
      return run.sweep:mean(learning.error_at(step), point)
    end)
    claims.draw(figure, steps, errors, learning.STYLES[method])
  end
  return frm.panes.progress(figure, run.tuning)
end

---@param title string
---@param values Tensor
---@return Figure
local function draw_values(title, values)
  return frm.figure {
    title = title, note = ("%.0f (dark) to %.1f"):format(values:min():item(), values:max():item()),
    x = "position", y = "velocity", { kind = "image", x = plane.POSITIONS, y = plane.VELOCITIES, z = values },
  }
end

---@param run Run
---@return Figure
function comparison.draw_truth(run)
  return draw_values("True value", plane.true_values(run))
end

---@param run Run
---@return Figure
function comparison.draw_learned(run)
  local point = { sampling = run.knobs.sampling, layout = run.knobs.layout, method = run.knobs.method }
  local title = ("Learned by %s, %s features"):format(learning.STYLES[point.method].label, point.layout)
  local weights = run.sweep:values("weights", point)[1]
  if weights then return draw_values(title, plane.learned_values(run, frm.tensor(weights, "f32"))) end
  local figure = draw_values(title, plane.learned_values(run, run.live.learners[point.method].weights))
  figure.note = "the live run's"
  return figure
end

---@param run Run
---@return table[] rows of the grid, each with its `error` and `rate`
function comparison.measurements(run)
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
function comparison.report(run)
  local rows = { { "states", "features", "method", "rate", "RMSE", "diverged" } }
  for _, row in ipairs(comparison.measurements(run)) do
    local error = claims.describe(frm.lists.merge(row.error, { diverged = 0 })) -- the count has its own column
    local diverged = ("%d of %d"):format(row.error.diverged or 0, run.sweep.seeds)
    table.insert(rows, { row.sampling, row.layout, REPORT_NAMES[row.method], row.rate, error, diverged })
  end
  return frm.text.table(rows, "lllrl") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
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

return comparison
