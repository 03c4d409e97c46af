-- How quick and how light the explorer is, on Linux. From the project's folder, after ./run test:
--   LUA_PATH="$PWD/tests/?.lua" LUA_CPATH="$PWD/build/tests/?.so" FRMLAB="$PWD/build/frmlab" \
--     build/frmlab run tests/bench/explorer.lua
local core = require "frm.core"
local t = require "support.test"
local Terminal = require "tui.terminal"
local text = require "frm.base.text"

local STARTS, PRESSES, IDLE_SECONDS = 20, 50, 3

local rows, missed = { { "", "median", "worst", "goal", "" } }, {}

local function report(name, samples, unit, goal)
  table.sort(samples)
  local function shown(value) return ("%.1f %s"):format(value, unit) end
  local worst = samples[#samples]
  local met = worst < goal or worst == 0
  rows[#rows + 1] = {
    name, shown(samples[(#samples + 1) // 2]), shown(worst), goal == 0 and "none" or ("under %d %s"):format(goal, unit),
    met and "met" or "MISSED",
  }
  if not met then missed[#missed + 1] = name end
end

local function first_frames(options)
  local samples = {}
  for i = 1, STARTS do
    local screen = Terminal.open(options):shows("Parameter space", "Knobs", "q quit")
    samples[i] = 1000 * (core.clock() - screen.started)
    screen:press("q"):exits(0)
  end
  return samples
end

-- A new seed is the dearest key: it draws houses, fits them and starts the descent and the 1,000 draws again.
local function answers(screen)
  local samples = {}
  for seed = 2, PRESSES + 1 do
    screen:watch(0.2 + 0.003 * (seed % 13))
    local pressed = core.clock()
    screen:press("r"):shows(("seed %d "):format(seed), "running")
    samples[#samples + 1] = 1000 * (core.clock() - pressed)
  end
  return samples
end

local function measure(name, options)
  report(name .. ": first frame", first_frames(options), "ms", 40)
  local screen = Terminal.open(options):shows "running"
  report(name .. ": key while training", answers(screen), "ms", 50)
  screen:shows("done", "1,000 "):watch(0.5)
  local before = screen:cpu_milliseconds()
  screen:watch(IDLE_SECONDS)
  report(("%s: CPU in %d s idle"):format(name, IDLE_SECONDS), { screen:cpu_milliseconds() - before }, "ms", 0)
  report(name .. ": peak resident", { screen:peak_megabytes() }, "MB", 60)
  screen:press("q"):exits(0)
end

t.case("the explorer meets its goals at 120x36", function()
  measure("houses", {})
  measure("Sacramento", { "house", "file=" .. Terminal.path "scenes/data/sacramento.csv", "x=sqft", "y=price" })
  print(text.table(rows, "lrrrl"))
  t.equal(table.concat(missed, ", "), "")
end)

t.finish()
