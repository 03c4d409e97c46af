-- What `frmlab fit` says about tables whose truth is known. The tests run a few, and tests/bench/verdicts.lua many.
local analyze = require "frm.analysis"
local classify = require "frm.analysis.classes"
local frm = require "frm"
local inference = require "frm.analysis.inference"
local methods = require "frm.analysis.methods"
local saved_series = require "frm.analysis.saved_series"

local simulated = {}

local function line_of(columns)
  local labels = { "(intercept)" }
  for j = 1, columns do labels[j + 1] = "x" .. j end
  return { intercept = true, labels = labels }
end

-- The share of tables with equal normal noise on which the verdict is not ERM.
function simulated.false_verdicts(rows, columns, tables, rng)
  local wrong = 0
  for number = 1, tables do
    local own = rng:child(number)
    local x = own:normal { rows, columns }
    if number % 2 == 0 then x = (x / 2):exp() end
    local data = frm.dataset { x = x, y = x:sum(2) + own:normal { rows } }
    if analyze(line_of(columns), data, {}).verdict.method ~= "erm" then wrong = wrong + 1 end
  end
  return wrong / tables
end

-- The same for two classes that follow logistic regression exactly.
function simulated.false_class_verdicts(rows, columns, tables, rng)
  local wrong = 0
  for number = 1, tables do
    local own = rng:child(number)
    local x = own:normal { rows, columns }
    local data = frm.dataset { x = x, y = own:uniform({ rows }):lt(x:sum(2):sigmoid()) + 1 }
    data.classes = { "no", "yes" }
    if classify(line_of(columns), data, {}).verdict.method ~= "erm" then wrong = wrong + 1 end
  end
  return wrong / tables
end

local function correlated_noise(rng, rows, memory)
  local values = rng:normal({ rows }):totable()
  if memory < 1 then values[1] = values[1] / math.sqrt(1 - memory ^ 2) end
  for i = 2, rows do values[i] = values[i] + memory * values[i - 1] end
  return frm.tensor(values)
end

-- A line in time is fitted to `rows`, and predicts the next quarter as many. Returns how often ERM's 95% interval
-- held the slope, and its 90% intervals the later rows. `bend` curves the true trend.
function simulated.series(case, draws, rng)
  local rows, all = case.rows, case.rows * 5 // 4
  local time = frm.range(all) / rows
  local slope_held, rows_held = 0, 0
  for number = 1, draws do
    local y = 3 * time + (case.bend or 0) * time ^ 2 + correlated_noise(rng:child(number), all, case.memory)
    local data = frm.dataset { x = time:slice(1, 1, rows), y = y:slice(1, 1, rows) }
    if not case.unordered then data.time = time:slice(1, 1, rows) end
    local analysis = analyze(line_of(1), data, { folds = 0 })
    local slope = inference.coefficients(analysis, "erm")[2]
    if slope.low <= 3 and 3 <= slope.high then slope_held = slope_held + 1 end
    local later, later_y = time:slice(1, rows + 1), y:slice(1, rows + 1)
    local erm = analysis.estimates.erm
    local low, high = methods.interval(erm, methods.predict(analysis.form, erm, later:unsqueeze(2)), 0.9)
    if analysis.series then low, high = saved_series.widen(analysis.series, "erm", later, low, high) end
    rows_held = rows_held + (later_y:ge(low) * later_y:le(high)):mean():item()
  end
  return slope_held / draws, rows_held / draws
end

return simulated
