-- The coverage of 90% intervals in docs/intervals.md: LUA_PATH="$PWD/tests/?.lua" frmlab run tests/bench/coverage.lua
local coverage = require "support.coverage"
local frm = require "frm"

local TIMES_THE_TEST, SPLITS = 5, 5

for _, case in ipairs(coverage.CASES) do
  local draws = case.draws * TIMES_THE_TEST
  local share, standard_error = coverage.measure(case, draws)
  print(("%-50s %4d draws  %.1f%% +- %.1f"):format(case.name, draws, 100 * share, 100 * standard_error))
  io.stdout:flush()
end

local folder = os.getenv "FRMLAB_DATA"
if not folder then return end

local function standardized(values) return (values - values:mean(1)) / values:std(1) end

local concrete = frm.data.csv(folder .. "/tables/concrete.csv", { y = "compressive_strength" })
concrete = frm.dataset { x = standardized(concrete.x), y = standardized(concrete.y) }
for _, options in ipairs {
  { risk = "erm", quiet = true }, { risk = "frm", steps = 300, refresh = 100, quiet = true },
  { risk = "adaptive", steps = 300, refresh = 100, quiet = true },
} do
  local share = 0
  for seed = 1, SPLITS do
    local train, test = concrete:split(0.8, seed)
    local low, high = frm.fit(frm.nn.mlp { 8, 32, 32, 1, seed = seed }, train, options):interval(test.x)
    share = share + (test.y:ge(low) * test.y:le(high)):mean():item() / SPLITS
  end
  print(("concrete, a network, %-29s %4d splits %.1f%%"):format(options.risk, SPLITS, 100 * share))
end
