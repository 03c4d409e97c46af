-- Theorem 1 of the regularization paper on a class small enough to see: lines in the plane, of which the
-- regularizer keeps those that pass through few points.
local counts = require "pruning.counts"
local frm = require "frm"
local panes = require "pruning.panes"

local LEVELS = counts.LEVELS
local TAUS = counts.TAUS
local LINES = 1968 -- in frm.panes.line_class

---A draw serves every tau, so the draws go on when tau is turned.
---@param run Run
local function setup(run)
  run.lines = run:keep("lines", { run.seed }, function() return frm.panes.line_class(run.rng) end)
  run.kept = run.lines.losses:le(frm.concat { { 1 }, TAUS }:unsqueeze(2)):astype "f32" -- the first row prunes nothing
  run.sizes = run.kept:sum(2):totable()
  run.needs = run:keep("needs", { run.seed, run.knobs.eps1 }, function() return {} end)
  run.level = 1
end

---@param run Run
---@return boolean finished
local function lower_tau(run)
  local function has_arrived() return run.level == LEVELS or TAUS[run.level + 1] < 0.9 * run.knobs.tau end
  if not has_arrived() then run.level = run.level + 1 end
  return has_arrived()
end

---@param run Run
---@return boolean finished
local function simulate(run)
  if #run.needs < counts.DRAWS then
    table.insert(run.needs, run.lines:labels_needed(run.kept, run.knobs.eps1, run.rng:child(#run.needs)))
  end
  return #run.needs == counts.DRAWS
end

---@param run Run
---@return string
local function report(run)
  local needed, plain = counts.needed(run)
  local function whole(value) return frm.text.count(math.ceil(value)) end
  local rows = {
    { "tau", "lines left", "labels needed", "Theorem 1", "its unlabelled rows" },
    { "none", whole(run.sizes[1]), ("%.0f"):format(plain), whole(counts.bound(run, 0).end_to_end), "" },
  }
  for _, level in ipairs { 1, 4, 8, 12, 16, 20, LEVELS } do
    local bound = counts.bound(run, level)
    table.insert(rows, {
      frm.text.number(TAUS[level], 2), whole(run.sizes[level + 1]), ("%.0f"):format(needed[level]),
      whole(bound.labelled), whole(bound.unlabelled),
    })
  end
  return frm.text.table(rows, "lrrrr")
end

---@param run Run
---@return table
local function results(run)
  local needed, plain = counts.needed(run)
  return {
    tau = TAUS, lines = { table.unpack(run.sizes, 2) }, simulated = needed, bound = counts.bounded(run),
    end_to_end = { lines = run.sizes[1], simulated = plain, bound = counts.bound(run, 0).end_to_end },
  }
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local needed, plain = counts.needed(run)
  local worst = (frm.tensor(needed) / counts.bounded(run)):max():item()
  local ratio = needed[LEVELS] / plain
  return {
    { name = "Theorem 1's labels suffice: the most needed, over its bound", paper = "at most 1", measured = worst,
      holds = worst <= 1 },
    { name = "pruning saves labels: those needed at the least tau, over those with none", paper = "no figure; below 1",
      measured = ratio, holds = ratio < 1 },
  }
end

---@param run Run
---@return string[]
local function notes(run)
  local needed, plain = counts.needed(run)
  local headline = "The simulation has not begun."
  if #run.needs > 0 then headline = ("simulated: %.0f labels, unpruned %.0f"):format(needed[run.level], plain) end
  return { headline, tostring(counts.bound(run, run.level)) .. "." }
end

---@param run Run
---@return string
local function caption(run)
  local tau = 100 * TAUS[run.level]
  local line = run.knobs.chosen
  if line == 0 then
    return ("Lines that pass near over %.1f%% of the points are ruled out without any label."):format(tau)
  end
  local verdict = run.kept[run.level + 1][line]:item() > 0 and "is kept" or "is ruled out"
  return ("The chosen line passes near %.1f%% of the points, so it %s. It gets %.1f%% of them wrong.")
    :format(100 * run.lines.losses[line]:item(), verdict, 100 * run.lines.errors:min(1)[line]:item())
end

return frm.scene {
  name = "pruning",
  title = "What can unlabelled points teach?",
  lesson = require "pruning.lesson",
  knobs = {
    { name = "tau", default = counts.LAST_TAU, min = counts.LAST_TAU, max = counts.FIRST_TAU, log = true,
      instant = true, help = "A line is kept if it passes near at most this share of the points." },
    { name = "eps1", label = "error allowed", default = 0.05, min = 0.02, max = 0.4, step = 0.01, instant = true,
      help = "Labels are drawn until no line that fits them gets more than this share of the points wrong." },
    { name = "delta", label = "chance to fail", default = 0.05, choices = { 0.01, 0.05, 0.1, 0.2 }, view = true,
      help = "The number of labels must be enough in all but this share of the draws." },
    { name = "chosen", default = 0, min = 0, max = LINES, view = true, shown = false,
      help = "The line with this number is marked, or none if it is 0." },
  },
  setup = setup,
  pace = 4,
  step = lower_tau,
  work = simulate,
  report = report,
  results = results,
  claims = measure_claims,
  notes = notes,
  caption = caption,
  panes = {
    { name = "data", draw = panes.draw_data,
      help = "These are some of the points, and up to 24 of the lines that have not been ruled out." },
    { name = "class", draw = panes.draw_class, point = panes.point_at_class,
      help = "Each dot stands for one line that is left, and a click on it shows that line among the points." },
    { name = "labels", draw = panes.draw_labels,
      help = "At each tau, this many labels rule out every bad line that is left, in simulation and by Theorem 1." },
  },
  keys = { { key = "s", help = "choose a line (or click its dot)", hint = "choose", action = panes.choose_next } },
}
