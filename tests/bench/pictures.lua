-- How quick and how light the house scene is with pictures, on Linux. From the project's folder, after ./run test:
--   LUA_PATH="$PWD/tests/?.lua" LUA_CPATH="$PWD/build/tests/?.so" FRMLAB="$PWD/build/frmlab" \
--     build/frmlab run tests/bench/pictures.lua
local core = require "frm.core"
local Pixels = require "tui.pixels"
local t = require "support.test"
local text = require "frm.base.text"

local STARTS, PRESSES, RUNS, IDLE_SECONDS = 10, 30, 3, 3
local SLOW_BYTES_A_SECOND = 125000 -- 1 Mbit/s
local LEAST_FRAMES = { kitty = 30, sixel = 15 }

local rows, missed = { { "", "median", "worst", "goal", "" } }, {}

-- `goal` is { most = }, { least = } or nothing.
local function report(name, samples, unit, goal)
  goal = goal or {}
  table.sort(samples)
  local worst = goal.least and samples[1] or samples[#samples]
  local met = worst >= (goal.least or 0) and worst <= (goal.most or math.huge)
  local limit = goal.least or goal.most
  rows[#rows + 1] = {
    ("%s, %s"):format(name, unit), ("%.1f"):format(samples[(#samples + 1) // 2]), ("%.1f"):format(worst),
    tostring(limit or ""), limit and (met and "met" or "MISSED") or "",
  }
  if not met then missed[#missed + 1] = name end
end

local function has_pictures(screen)
  screen:await("pictures", function() return screen.pictures_received > 0 end)
  return screen
end

local function measure_starts(has)
  local characters, pixels = {}, {}
  for i = 1, STARTS do
    local screen = Pixels.open { has = has }:shows("Parameter space", "Knobs", "q quit")
    characters[i] = 1000 * (core.clock() - screen.started)
    if has ~= "neither" then
      has_pictures(screen)
      pixels[i] = 1000 * (core.clock() - screen.started)
    end
    screen:press("q"):exits(0)
  end
  report(has .. ": first frame", characters, "ms")
  if pixels[1] then report(has .. ": first pixels", pixels, "ms") end
end

-- Strips go from the first pane to the last, and from top to bottom, so one that does not starts a frame.
local function count_frames(screen)
  local _, lower_row = screen:locate "╭ Training"
  local last = math.huge
  screen.frames = 0
  function screen.count_picture(_, place)
    local pane = place.row > lower_row and 3 or place.column > 60 and 2 or 1
    local rank = 1000 * (1000 * pane + place.row) + place.column
    if rank <= last then screen.frames = screen.frames + 1 end
    last = rank
  end
end

-- Lua's thread is the second to start. It makes every step's figures, even if their frame is dropped.
local function own_milliseconds(screen)
  local total, threads = screen:cpu_milliseconds()
  return total - threads[2]
end

-- At twice its usual pace the scene takes 50 steps a second. The 1,000 draws have finished before.
local function measure_frames(has)
  local screen = Pixels.open { "--speed", "2", has = has }:shows("done", "1,000 ")
  local rates, costs, sizes = {}, {}, {}
  count_frames(screen)
  for i = 1, RUNS do
    screen:press("w"):shows "running"
    screen:matches "step [1-9]"
    screen.frames, screen.received = 0, {}
    local started, cpu = core.clock(), own_milliseconds(screen)
    screen:await("the end", function(shown) -- reading the text after every few bytes would slow the terminal
      screen:watch(0.05)
      return shown:find "done"
    end)
    rates[i] = screen.frames / (core.clock() - started)
    costs[i] = (own_milliseconds(screen) - cpu) / screen.frames
    sizes[i] = #screen:bytes() / screen.frames / 1000
  end
  report(has .. ": frames", rates, "a second", { least = LEAST_FRAMES[has] })
  report(has .. ": CPU time of a frame, without Lua's", costs, "ms")
  report(has .. ": size of a frame", sizes, "kB")
  local before = screen:watch(0.5):cpu_milliseconds()
  local idle = screen:watch(IDLE_SECONDS):cpu_milliseconds() - before
  report(("%s: CPU time in %d s idle"):format(has, IDLE_SECONDS), { idle }, "ms", { most = 0 })
  report(has .. ": peak resident", { screen:peak_megabytes() }, "MB", { most = 60 })
  screen:press("q"):exits(0)
end

-- The key chooses another knob, so its answer waits only for the screen's thread and the terminal.
local function measure_keys(has, name, bytes_a_second)
  local screen = has_pictures(Pixels.open { has = has, bytes_a_second = bytes_a_second })
  local samples = {}
  for i = 1, PRESSES do
    if i % 10 == 1 then screen:press "r" end
    screen:watch(0.15 + 0.003 * (i % 13))
    local pressed = core.clock()
    screen:press(i % 2 == 1 and "down" or "up"):shows(i % 2 == 1 and "▸ offset noise" or "▸ slope noise")
    samples[i] = 1000 * (core.clock() - pressed)
  end
  report(("%s: a key while training, %s"):format(has, name), samples, "ms", { most = 50 })
  screen:press("q"):exits(0)
end

t.case("pictures meet their goals at 120x36", function()
  measure_starts "neither"
  for _, has in ipairs { "kitty", "sixel" } do
    measure_starts(has)
    measure_frames(has)
    measure_keys(has, "fast terminal")
    measure_keys(has, "1 Mbit/s", SLOW_BYTES_A_SECOND)
  end
  print(text.table(rows, "lrrrl"))
  t.equal(table.concat(missed, ", "), "")
end)

t.finish()
