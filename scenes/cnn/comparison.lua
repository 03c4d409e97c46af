-- The comparison over many seeds: its sweep, its pane, and the paper's claims.
local frm = require "frm"
local task = require "cnn.task"

local claims = frm.experiment.claims

local ORDER = { "erm", "erm-all", "frm", "frm-negatives", "frm-printed" }
local STYLES = task.STYLES
local SIZES = {
  small = { seeds = 30, settings = { "base" } },
  paper = {
    seeds = 60, settings = { "base", "anchors", "wide" },
    search = { seeds = 10, rates = { 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03 } },
  },
  matched = {
    seeds = 60, settings = { "matched" }, pooling = 1,
    search = { seeds = 20, rates = { 0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3 } },
  },
}
local MARK_SPACING = 0.14

local comparison = {}

---@param run Run
function comparison.setup(run)
  local size = SIZES[run.knobs.size]
  run.source = frm.panes.image_source "cifar10"
  run.images = run:keep("images", { run.source.name }, function() return task.images(run.source) end)
  local compared = size.pooling and task.images(run.source, size.pooling) or run.images
  run.tuning = frm.experiment.tuning {
    name = "cnn", seeds = size.seeds, search = size.search, grid = { setting = size.settings, method = ORDER },
    inputs = run.source.name,
    stored = function(point) return task.RATES[point.method] end,
    stored_for = { data = "cifar10" },
    settings = { data = run.source.name },
    trial = function(point, rng) return task.trial(compared, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@return Figure
function comparison.draw_errors(run)
  local settings = run.sweep.grid.setting
  local figure = frm.figure {
    title = "Test error", note = "95% intervals", y = { label = "mean over the seeds", min = 0 },
    x = { label = "setting", names = settings, min = 0.5, max = #settings + 0.5 },
  }
  for i, method in ipairs(ORDER) do
    local errors = frm.lists.map(settings, function(setting)
      return run.sweep:mean("error", { setting = setting, method = method })
    end)
    local offset = (i - (#ORDER + 1) / 2) * MARK_SPACING
    claims.mark(figure, frm.range(#settings) + offset, errors, STYLES[method])
  end
  return frm.panes.progress(figure, run.tuning)
end

---@param run Run
---@return table[] rows of the grid, each with its errors
local function measurements(run)
  run.source.require_files()
  local rows = {}
  for _, setting in ipairs(run.sweep.grid.setting) do
    for _, method in ipairs(ORDER) do
      local point = { setting = setting, method = method }
      table.insert(rows, frm.lists.merge(point, {
        rate = run.tuning:describe(point),
        train = run.sweep:mean("train", point),
        test = run.sweep:mean("error", point),
        ratio = run.sweep:ratio("error", point, { method = "erm-all" }),
      }))
    end
  end
  return rows
end

---@param run Run
---@return table
function comparison.results(run)
  return { data = run.source.name, errors = measurements(run) }
end

---@param run Run
---@return string
function comparison.report(run)
  local rows = { { run.source.name, "", "rate", "train", "test", "over ERM on all labels" } }
  for _, row in ipairs(measurements(run)) do
    table.insert(rows, {
      row.method == ORDER[1] and row.setting or "",
      STYLES[row.method].label,
      row.rate,
      ("%.3f"):format(row.train.mean),
      claims.describe(row.test),
      row.method == "erm-all" and "" or claims.describe(row.ratio),
    })
  end
  local zero = claims.describe(run.sweep:mean("zero", { setting = run.sweep.grid.setting[1], method = "erm" }))
  return ("%s\nAlways predicting 0 scores %s.\n%s"):format(frm.text.table(rows, "llrrll"), zero, run.tuning:method())
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  run.source.require_files()
  local function ratio(setting, method, other)
    return run.sweep:ratio("error", { setting = setting, method = method }, { method = other })
  end
  local by_loss = ratio(run.sweep.grid.setting[1], "frm", "frm-negatives")
  local found = { claims.at_most("FRM's test error over that after the other loss", 0.66, by_loss) }
  for _, setting in ipairs(run.sweep.grid.setting) do
    for _, method in ipairs { "frm", "frm-printed" } do
      local name = ("%s: %s over ERM"):format(setting, STYLES[method].label)
      table.insert(found, claims.at_most(name, 0.65, ratio(setting, method, "erm")))
    end
  end
  return found
end

return comparison
