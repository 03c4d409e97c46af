-- The FRM paper's picture of houses, on real sales: each neighbourhood has its own line, drawn around a shared one.
--
-- neighbourhoods/sales.lua has the table, lines.lua fits it in four ways, and study.lua tests those on unseen sales.
local frm = require "frm"
local lines = require "neighbourhoods.lines"
local line_panes = require "neighbourhoods.line_panes"
local sales = require "neighbourhoods.sales"
local scores = require "neighbourhoods.scores"
local Study = require "neighbourhoods.study"

local STILL_STEPS = 10 -- to see where the lines start
local MOVING_STEPS = 50

---@param run Run
local function setup(run)
  local knobs = run.knobs
  run.known, run.unseen = sales.choose_known(sales.shuffled(run.rng:child "shown"), knobs.known)
  run.lines = lines.fit(run.known)
  run.moved = 0
  run.study = run:keep("study", { run.seed, knobs.rounds }, function()
    return Study.new(run.rng:child "study", knobs.rounds)
  end)
end

---@param run Run
---@return boolean finished
local function step(run)
  if not run.knobs.shrink then return true end
  local time = math.max(run.step - STILL_STEPS, 0) / MOVING_STEPS
  run.moved = (1 - math.cos(math.pi * time)) / 2
  return time >= 1
end

---@param run Run
---@param key string
local function pick_next(run, key)
  local place = line_panes.picked(run) + (key == "s" and 1 or -1)
  run:set("picked", sales.NAMES[(place - 1) % #sales.NAMES + 1])
end

---@param view string
---@return fun(run: Run): boolean
local function scores_are(view)
  return function(run) return run.knobs.scores == view end
end

return frm.scene {
  name = "neighbourhoods",
  title = "Should each neighbourhood have its own line?",
  caption = "Grouped FRM (functional risk minimization) pulls each neighbourhood's line towards a shared one.",
  lesson = require "neighbourhoods.lesson",
  knobs = {
    { name = "known", label = "sales known", default = "5", choices = sales.AMOUNTS, instant = true,
      help = "The lines are fitted to at most this many sales of each neighbourhood, chosen at random." },
    { name = "picked", default = "auto", choices = { "auto", table.unpack(sales.NAMES) }, view = true,
      help = "The panes pick out this neighbourhood; auto takes the one of over 40 sales whose slope moves most." },
    { name = "shrink", default = true,
      help = "If this is on, the lines move from each neighbourhood's own least squares to grouped FRM's." },
    { name = "scores", default = "known", choices = { "known", "new", "hidden" }, view = true,
      help = "The test errors are for known neighbourhoods, or also for new ones, or they are hidden." },
    { name = "rounds", default = 1, min = 1, max = 20,
      help = "Every sale is held out and predicted this many times, with other sales known each time." },
  },
  setup = setup,
  step = step,
  work = function(run) return run.study:advance() end,
  notes = scores.notes,
  results = scores.results,
  report = scores.report,
  claims = scores.claims,
  panes = {
    { name = "sales", draw = line_panes.draw_sales,
      help = "These are real sales in Ames, Iowa, with one neighbourhood's known and unseen ones picked out." },
    { name = "cloud", draw = line_panes.draw_cloud, point = line_panes.pick_nearest,
      help = "Each point is one neighbourhood's line, placed by its slope and its price for 1,500 square feet." },
    { name = "errors", draw = scores.draw_errors, shown = scores_are "known",
      help = "Each curve is one method's typical miss (its root mean squared error) on sales that it never saw." },
    { name = "new", draw = scores.draw_new, shown = scores_are "new",
      help = "A method beats one line for all if its whole 95% interval lies below 1." },
  },
  keys = {
    { key = "s S", help = "pick the next or the previous neighbourhood", hint = "pick", action = pick_next },
    { key = "v", help = "errors in known neighbourhoods, or in new ones", hint = "view",
      action = function(run) run:set("scores", run.knobs.scores == "known" and "new" or "known") end },
  },
}
