-- The comparison over several seeds: its sweep, its pane, its report and its claim.
local frm = require "frm"
local task = require "resnet.task"

local claims = frm.experiment.claims

local comparison = {}

local SIZES = {
  small = { seeds = 3 },
  paper = { seeds = 10, search = { seeds = 2, rates = { 1e-4, 2e-4, 4e-4, 8e-4 } } },
}

---@param run Run
function comparison.setup(run)
  local size, network = SIZES[run.knobs.size], run.knobs.network
  run.tuning = frm.experiment.tuning {
    name = "resnet", seeds = size.seeds, search = size.search, grid = { risk = task.RISKS }, inputs = network,
    stored = function(point) return task.RATES[point.risk] end,
    stored_for = { network = task.NETWORK }, settings = run.knobs,
    trial = function(point, rng) return task.trial(network, point, rng) end,
  }
  run.sweep = run.tuning.sweep
end

---@param run Run
---@param risk string
---@return Summary percent
local function accuracy(run, risk)
  if not run.sweep then frm.fail("%s", run.missing) end
  return run.sweep:combine({ { "error", { risk = risk } } }, function(wrong) return 100 - wrong end)
end

---@param run Run
---@return Summary points of accuracy by which FRM leads, between runs that share their pictures
local function lead(run)
  if not run.sweep then frm.fail("%s", run.missing) end
  return run.sweep:difference("error", { risk = "erm" }, { risk = "frm" })
end

---@param run Run
---@return Figure
function comparison.draw(run)
  if not run.sweep then return frm.figure { title = "Test accuracy", { kind = "paragraph", text = run.missing } } end
  local figure = frm.figure {
    title = "Test accuracy", note = "95% intervals", y = { label = "% right", within = { 0, 100 } },
    x = { names = frm.lists.map(task.RISKS, frm.text.risk), min = 0.5, max = #task.RISKS + 0.5 },
  }
  for place, risk in ipairs(task.RISKS) do
    claims.mark(figure, { place }, { accuracy(run, risk) }, { color = risk, label = frm.text.risk(risk) })
  end
  return frm.panes.progress(figure, run.tuning)
end

---@param run Run
---@return table
function comparison.results(run)
  return { network = run.knobs.network, erm = accuracy(run, "erm"), frm = accuracy(run, "frm"), lead = lead(run) }
end

---@param run Run
---@return string
function comparison.report(run)
  local rows = { { "", "% of the test pictures named rightly", "rate" } }
  for _, risk in ipairs(task.RISKS) do
    local measured = claims.describe(accuracy(run, risk))
    table.insert(rows, { frm.text.risk(risk), measured, run.tuning:describe { risk = risk } })
  end
  return frm.text.table(rows, "llr") .. "\n" .. run.tuning:method()
end

---@param run Run
---@return Claim[]
function comparison.claims(run)
  return { claims.above("points of accuracy that FRM gains over ERM", 0, lead(run)) }
end

return comparison
