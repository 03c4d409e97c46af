-- Table 1 of the FRM paper: a small CNN learns from eight images, each labelled by weights of its own.
local frm = require "frm"
local task = require "cnn.task"

local claims = frm.experiment.claims

local ORDER = { "erm", "erm-all", "frm", "frm-negatives", "frm-printed" }
local STYLES = {
  erm = { label = "ERM", color = "erm" },
  ["erm-all"] = { label = "ERM, all labels", color = "dim" },
  frm = { label = "FRM", color = "frm" },
  ["frm-negatives"] = { label = "FRM, other loss", color = "accent" },
  ["frm-printed"] = { label = "FRM, Eq. 9", color = "adaptive" },
}
local SIZES = {
  small = { seeds = 30, settings = { "base" } },
  paper = {
    seeds = 60, settings = { "base", "anchors", "wide" },
    search = { seeds = 10, rates = { 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03 } },
  },
}
local STORED = { erm = 0.01, ["erm-all"] = 3e-4, frm = 3e-4, ["frm-negatives"] = 3e-4, ["frm-printed"] = 1e-4 }
local MARK_SPACING = 0.14

---@param run Run
local function setup(run)
  local size = SIZES[run.knobs.size]
  run.images = task.images()
  run.tuning = frm.experiment.tuning {
    name = "cnn", seeds = size.seeds, search = size.search, grid = { setting = size.settings, method = ORDER },
    inputs = run.images.source,
    stored = function(point) return STORED[point.method] end,
    stored_for = { data = "cifar10" },
    settings = { data = run.images.source },
    trial = function(point, rng) return task.trial(run.images, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@return Figure
local function draw_images(run)
  local samples = run.images.samples
  local rows = { samples:slice(1, 1, 4), samples:slice(1, 5) }
  return frm.panes.pictures({ title = "Eight images", note = run.images.source }, rows)
end

---@param run Run
---@return Figure
local function draw_errors(run)
  local settings = run.sweep.grid.setting
  local figure = frm.figure {
    title = "Test error", note = "95% intervals", y = { label = "on positive labels", min = 0 },
    x = { label = "setting", names = settings, min = 0.5, max = #settings + 0.5 },
  }
  for i, method in ipairs(ORDER) do
    local errors = frm.lists.map(settings, function(setting)
      return run.sweep:mean("error", { setting = setting, method = method })
    end)
    local offset = (i - (#ORDER + 1) / 2) * MARK_SPACING
    claims.mark(figure, frm.range(#settings) + offset, errors, STYLES[method])
  end
  return figure
end

---@param run Run
---@return table[] rows of the grid, each with its errors
local function measurements(run)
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
---@return string
local function report(run)
  local rows = { { run.images.source, "", "rate", "train", "test", "over ERM on all labels" } }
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
  local zero = claims.describe(run.sweep:mean("zero", { setting = "base", method = "erm" }))
  return ("%s\nAlways predicting 0 scores %s.\n%s"):format(frm.text.table(rows, "llrrll"), zero, run.tuning:method())
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local function ratio(setting, method, other)
    return run.sweep:ratio("error", { setting = setting, method = method }, { method = other })
  end
  local found = {
    claims.at_most("FRM's test error over that after the other loss", 0.66, ratio("base", "frm", "frm-negatives")),
  }
  for _, setting in ipairs(run.sweep.grid.setting) do
    for _, method in ipairs { "frm", "frm-printed" } do
      local name = ("%s: %s over ERM"):format(setting, STYLES[method].label)
      table.insert(found, claims.at_most(name, 0.65, ratio(setting, method, "erm")))
    end
  end
  return found
end

return frm.scene {
  name = "cnn",
  title = "a small CNN with eight labels (table 1)",
  caption =
    "Lower is better. ERM ignores the negative labels; FRM fits all eight, and the loss shapes only its metric.",
  lesson = { [[
    A small convolutional network learns from eight images, each labelled by weights of its own. The paper reports
    that FRM has a third less error. Under our settings it has more; the marks show every variant that we tried.]] },
  knobs = {
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "30 seeds at stored rates, or a search and 60, also with 256 anchors and with 8 channels" },
  },
  setup = setup,
  work = function(run) return run.tuning:advance() end,
  notes = function(run) return { run.tuning:progress(), run.tuning:method() } end,
  results = function(run) return { data = run.images.source, errors = measurements(run) } end,
  report = report,
  claims = measure_claims,
  panes = { { name = "images", draw = draw_images }, { name = "errors", draw = draw_errors } },
}
