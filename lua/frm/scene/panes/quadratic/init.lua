-- frm.panes.quadratic_scene: all that the scenes autoencoder and masked have in common.
local bounds = require "frm.regularize.bounds"
local check = require "frm.base.check"
local figures = require "frm.scene.panes.quadratic.figures"
local Live = require "frm.scene.panes.quadratic.live"
local new_study = require "frm.scene.panes.quadratic.study"
local scene = require "frm.scene"
local text = require "frm.base.text"

local quadratic = {}

---@class QuadraticTask
---@field name string
---@field title? string
---@field caption? string
---@field lesson? any[]
---@field models fun(setting: { d: integer, r: integer }, rng: Rng): Pair, Regularizer
---@field pretrain? table options of frm.pretrain
---@field with_sum? boolean as frm.data.quadratic takes it
---@field lemma? 6|7 the one whose curve is drawn beside the savings
---@field paper_runs? integer on the map, at size=paper
---@field rates? table<string, table<string, number>> by arm and case; without them, every size searches
---@field live_rates? table<integer, table<string, number>> by the number of labels, and then by arm

local WHERE = "frm.panes.quadratic_scene"
local RULES = {
  name = "string!", title = "string", caption = "string", lesson = "table", models = "function!", pretrain = "table",
  with_sum = "boolean", lemma = { 6, 7 }, paper_runs = "count", rates = "table", live_rates = "table",
}
local GROWTHS = {
  { name = "the saving grows with r: at 40, over that at 20", of = "r", from = 20, to = 40, above = 1 },
  { name = "it barely changes with d: at 200, over that at 100", of = "d", from = 100, to = 200, below = 1.5 },
}
local KNOBS = {
  { name = "labels", default = 20, choices = Live.LABELS, live = true,
    help = "This many rows of the live run have a label y." },
  { name = "unlabelled", default = 10000, choices = { 10, 30, 100, 300, 1000, 3000, 10000 },
    help = "Pre-training sees this many rows, and none of their labels." },
  { name = "shift", default = 0, min = 0, max = 1, step = 0.1,
    help = "In the unlabelled rows, this share of the directions that matter is swapped for others." },
  { name = "start", default = "usual", choices = { "usual", "fixed" },
    help = "The starting weights of h are smaller with more inputs, as usual, or always of their size for 100." },
  { name = "savings", default = 300, choices = { 300, 10000 },
    help = "The comparison measures its savings, and its map of runs, at this number of labels." },
  { name = "show", default = "run", choices = { "run", "comparison" }, view = true,
    help = "The panes show one small run as it trains, or the comparison of many runs with 100 inputs." },
  { name = "size", default = "small", choices = { "small", "paper" },
    help = "The small comparison has 4 draws and stored learning rates. The paper's has 10, and searches for rates." },
}

---@param run Run
---@return boolean
local function shows_run(run)
  return run.knobs.show == "run"
end

---@param run Run
---@return boolean
local function shows_comparison(run)
  return not shows_run(run)
end

---@param number? 6|7
---@return table? theory for study:draw_saving
local function lemma_curve(number)
  if not number then return nil end
  return {
    label = ("Lemma %d, scaled"):format(number),
    predict = function(setting) return bounds["lemma" .. number]({ d = setting.d, r = setting.r, eps = 1 }).saving end,
  }
end

---@param task QuadraticTask
---@return Pane[]
local function panes_of(task)
  local lemma = lemma_curve(task.lemma)
  return {
    { name = "subspace", draw = figures.subspace, shown = shows_run,
      help = "Each arrow is a direction that h keeps, at its angle to the true ones that y depends on; the note "
        .. "counts those within 45 degrees." },
    { name = "training", draw = figures.training, shown = shows_run,
      help = "The same model learns from the same labels twice: from a random start, and after pre-training." },
    { name = "guesses", draw = figures.guesses, shown = shows_run,
      help = "The regularizer guesses each row's first input from what h keeps; a right guess lies on the line, and "
        .. "the error is a share of that input's variance." },
    { name = "error", draw = function(run) return run.study:draw_errors() end,
      help = "With 100 inputs of which 30 directions matter, this is the mean final error at each number of labels." },
    { name = "runs", draw = function(run) return run.study:draw_runs() end, shown = shows_comparison,
      help = "Each point is one trained model, and models that predict alike lie close together." },
    { name = "saving-r", draw = function(run) return run.study:draw_saving("r", lemma) end, shown = shows_comparison,
      help = "This is how much error pre-training saves as more directions matter." },
    { name = "saving-d", draw = function(run) return run.study:draw_saving("d", lemma) end, shown = shows_comparison,
      help = "This is how much error pre-training saves as the rows get more inputs." },
  }
end

---@param live QuadraticLive
---@return string
local function describe(live)
  if live.trial.is_pretraining then return "Pre-training h without labels." end
  local errors = live.errors
  return ("Error: %s end to end, %s regularized.")
    :format(text.number(errors.end_to_end, 2), text.number(errors.regularized, 2))
end

---@param run Run
---@return string[]
local function notes(run)
  local lines = run.study:notes()
  if run.live and shows_run(run) then table.insert(lines, 1, describe(run.live)) end
  return lines
end

---@param run Run
local function switch_panes(run)
  run:set("show", shows_run(run) and "comparison" or "run")
end

---A scene that tries a regularizer on frm.data.quadratic, as `autoencoder` and `masked` do: one small run to watch,
---and a frm.experiment.study behind it. h must begin with a dense layer without a bias, and the first output of the
---regularizer's g must guess the first input. scenes/autoencoder/task.lua is a full example.
---
---    frm.panes.quadratic_scene { name = "mine", models = function(setting)
---      local h = frm.nn.dense(setting.d, setting.r, { bias = false })
---      local f = frm.nn.sequential { frm.square, frm.nn.dense(setting.r, 1) }
---      return { h = h, f = f }, frm.regularizers.denoising(frm.nn.dense(setting.r, setting.d))
---    end }
---@param definition QuadraticTask
---@return Scene
function quadratic.scene(definition)
  local task = check.options(WHERE, definition, RULES) --[[@as QuadraticTask]]
  return scene.public.scene {
    name = task.name, title = task.title, caption = task.caption, lesson = task.lesson,
    knobs = KNOBS,
    panes = panes_of(task),
    keys = { { key = "d", help = "the comparison over many draws, or the live run", hint = "compare",
      action = switch_panes } },
    pace = 12,
    setup = function(run) run.study = new_study(task, run.knobs) end,
    live = function(run) return Live.new(run, task) end,
    work = function(run) return run.study:advance() end,
    notes = notes,
    results = function(run) return run.study:results() end,
    report = function(run) return run.study:report() end,
    claims = function(run) return run.study:claims(GROWTHS) end,
  }
end

return quadratic
