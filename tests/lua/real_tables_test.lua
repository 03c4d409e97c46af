local check_reference = require "support.reference"
local frm = require "frm"
local methods = require "frm.analysis.methods"
local shell = require "support.shell"
local t = require "support.test"

local LINE = { intercept = true }
local MOST_ROWS, FOLDS, REPEATS = 2000, 10, 3

check_reference(function(file) return file:find "^tables/" and t.data_or_skip(file) or nil end)

-- Guarded FRM's held-out squared error and interval score, each over ERM's.
local function ratios_on(data)
  local totals = { erm = 0, guarded = 0 }
  for round = 1, REPEATS do
    local rows = frm.rng(round):permutation(#data):slice(1, 1, math.min(#data, MOST_ROWS))
    for fold = 1, FOLDS do
      local first, last = (fold - 1) * #rows // FOLDS + 1, fold * #rows // FOLDS
      local train = data:take(frm.concat { rows:slice(1, 1, first - 1), rows:slice(1, last + 1) })
      local test = data:take(rows:slice(1, first, last))
      for risk, fitted in pairs(methods.all(LINE, train, { pooled = { "erm", "guarded" } })) do
        local predicted, y = methods.predict(LINE, fitted, test.x), test.y:flatten()
        local low, high = methods.interval(fitted, predicted, 0.9)
        local scores = high - low + 20 * ((low - y):maximum(0) + (y - high):maximum(0))
        totals[risk] = totals[risk] + frm.stack { (y - predicted.value):square():sum(), scores:sum() }
      end
    end
  end
  return totals.guarded / totals.erm
end

t.case("on twelve tables of up to 2,000 rows, guarded FRM predicts as well as ERM, with better intervals", function()
  local cases = frm.json.decode(shell.read "tests/lua/linear.json")
  table.remove(cases, 1) -- the second is the same table, with all its inputs
  local ratios = {}
  for i, case in ipairs(cases) do
    local names = {}
    for name in case.x:gmatch "[^,]+" do table.insert(names, name) end
    local path = case.file:find "^tables/" and t.data_or_skip(case.file) or frm.data.path(case.file)
    ratios[i] = ratios_on(frm.data.csv(path, { y = case.y, x = names, quiet = true }))
  end
  t.equal(#ratios, 12)
  local means, worst = frm.stack(ratios):log():mean(1):exp():totable(), frm.stack(ratios):max(1):totable()
  print(("      squared error %.4f, at worst %.4f; interval score %.4f"):format(means[1], worst[1], means[2]))
  t.between(means[1], 0.99, 1.01)
  t.between(worst[1], 0, 1.04)
  t.between(means[2], 0, 0.88)
end)

t.finish()
