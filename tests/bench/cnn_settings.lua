-- Searches the settings that the FRM paper leaves unsaid for those nearest to the ERM row of its table 1. It never runs
-- FRM, and scores on validation images.
--   LUA_PATH="$PWD/scenes/?.lua" frmlab run tests/bench/cnn_settings.lua
local frm = require "frm"
local task = require "cnn.task"

local PAPER = { train_negatives = 0.283, test_positives = 0.130, test_negatives = 0.278 }
local FITTED = 0.0005 -- the paper's training error on the positives rounds to 0
local SHOWN = 8
local RATES = { [150] = 0.01, [500] = 0.003 } -- by the steps
local GRID = {
  noise = { 0.02, 0.2, 1 }, width = { 4, 16 }, pooling = { 1, 2 }, steps = { 150, 500 }, scale = { 0.4, 0.55, 0.75, 1 },
}

local source = frm.panes.image_source "cifar10"
source.require_files()
local images = { task.images(source, 1), task.images(source, 2) }

local function trial(point, rng)
  task.SETTINGS.tried = frm.lists.merge(task.SETTINGS.base, point)
  local problem = task.problem(images[point.pooling], { setting = "tried", searching = true }, rng)
  local training = task.training(problem, "erm", RATES[point.steps])
  repeat until training:advance()
  local squares, errors = (training:model()(problem.x) - problem.y):square(), {}
  for name, counted in pairs { positives = problem.y:gt(0), negatives = problem.y:lt(0) } do
    errors["train_" .. name] = (squares * counted):slice(1, 1, task.LABELS):mean():item()
    errors["test_" .. name] = (squares * counted):slice(1, task.LABELS + 1):mean():item()
  end
  errors.zero = task.error_of_zero(problem)
  return errors
end

local sweep = frm.sweep { name = "cnn settings", seeds = 20, grid = GRID, trial = trial }:run()

local points = { {} }
for _, name in ipairs(frm.lists.keys(GRID)) do
  local longer = {}
  for _, point in ipairs(points) do
    for _, value in ipairs(GRID[name]) do table.insert(longer, frm.lists.merge(point, { [name] = value })) end
  end
  points = longer
end

local distances = {}
for _, point in ipairs(points) do
  local squares = sweep:mean("train_positives", point).mean < FITTED and 0 or math.huge
  for field, figure in pairs(PAPER) do squares = squares + math.log(sweep:mean(field, point).mean / figure) ^ 2 end
  distances[point] = math.sqrt(squares / 3)
end
table.sort(points, function(a, b) return distances[a] < distances[b] end)

local FIELDS = { "train_positives", "train_negatives", "test_positives", "test_negatives", "zero" }
local rows = { { "setting", "RMS log ratio", table.unpack(FIELDS) } }
for place = 1, SHOWN do
  local point = points[place]
  local means = frm.lists.map(FIELDS, function(field) return ("%.3f"):format(sweep:mean(field, point).mean) end)
  local words = frm.lists.map(frm.lists.keys(point), function(name) return ("%s=%g"):format(name, point[name]) end)
  table.insert(rows, { table.concat(words, " "), ("%.2f"):format(distances[point]), table.unpack(means) })
end
print(frm.text.table(rows))
