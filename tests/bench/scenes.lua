-- How long each bundled scene takes to fill its panes, with an empty cache, and whether they then move. From the
-- project's folder, after ./run test, and with the names of some scenes at the end if you want only those:
--   LUA_PATH="$PWD/tests/?.lua" LUA_CPATH="$PWD/build/tests/?.so" FRMLAB="$PWD/build/frmlab" \
--     build/frmlab run tests/bench/scenes.lua
local core = require "frm.core"
local read_panes = require "tui.read_panes"
local scene = require "frm.scene"
local t = require "support.test"
local Terminal = require "tui.terminal"
local text = require "frm.base.text"

local STARTS = 5
local GOAL_SECONDS, GOAL_SECONDS_WITH_DATA = 1, 3
local PATIENCE_SECONDS = 20 -- for a full picture
local MOTION_SECONDS = 2 -- for a change in it
local LOADS_DATA = { cnn = true, edges = true, fashion = true, paraphrase = true, resnet = true, vae = true }

local home = os.getenv "HOME"
local DATA = {
  FRMLAB_DATA = os.getenv "FRMLAB_DATA", XDG_DATA_HOME = os.getenv "XDG_DATA_HOME" or home and home .. "/.local/share",
}

local function titles_where(panes, is_wanted)
  local titles = {}
  for _, pane in ipairs(panes) do
    if is_wanted(pane) then table.insert(titles, pane.title) end
  end
  return titles
end

local function is_waiting(pane) return pane.marks == "" and pane.counts_trials end
local function is_empty(pane) return pane.marks == "" and not pane.counts_trials end

local function all_marks(panes)
  local marks = {}
  for i, pane in ipairs(panes) do marks[i] = pane.inside end
  return table.concat(marks)
end

-- Gives the panes as they last were, and whether they met the condition in time. The bottom line is drawn last.
local function await_panes(screen, seconds, condition)
  local deadline = core.clock() + seconds
  local panes = {}
  while core.clock() < deadline and not screen.pty:status() do
    if screen:receive(0.02) and screen:text():find "q quit" then
      panes = read_panes(screen:text())
      if #panes > 0 and condition(panes) then return panes, true end
    end
  end
  return panes, false
end

-- Each start has a home folder of its own, so its cache is empty.
local function start(name)
  local screen = Terminal.open { name, env = DATA }
  local panes, is_full = await_panes(screen, PATIENCE_SECONDS, function(shown)
    return #titles_where(shown, is_empty) == 0
  end)
  local found = { seconds = core.clock() - screen.started }
  if screen.pty:status() then return { problem = "it ended: " .. screen:text():match "%S[^\n]*":gsub("%s+$", "") } end
  found.cpu_seconds = screen:cpu_milliseconds() / 1000
  if screen:text():match "^[^\n]*":find "error%s*$" then
    found.problem = "it shows an error"
  elseif is_full then
    local first = all_marks(panes)
    found.waiting = titles_where(panes, is_waiting)
    found.moves = select(2, await_panes(screen, MOTION_SECONDS, function(later) return all_marks(later) ~= first end))
  else
    found.problem = "still empty: " .. table.concat(titles_where(panes, is_empty), ", ")
  end
  screen:press("q"):exits(0)
  return found
end

-- Gives a row of the table, and whether every start met the goal.
local function measure(name)
  local goal = LOADS_DATA[name] and GOAL_SECONDS_WITH_DATA or GOAL_SECONDS
  local starts = {}
  local moves = true
  for i = 1, STARTS do
    starts[i] = start(name)
    if starts[i].problem then return { name, "", "", "", goal .. " s", "", "MISSED", starts[i].problem }, false end
    moves = moves and starts[i].moves
  end
  table.sort(starts, function(a, b) return a.seconds < b.seconds end)
  local median = starts[(STARTS + 1) // 2]
  local worst = starts[STARTS]
  local met = worst.seconds < goal and moves
  local function shown(seconds) return ("%.2f s"):format(seconds) end
  return {
    name, shown(median.seconds), shown(worst.seconds), shown(median.cpu_seconds), goal .. " s", moves and "yes" or "no",
    met and "met" or "MISSED", table.concat(median.waiting, ", "),
  }, met
end

local names = arg[1] and { table.unpack(arg) } or scene.bundled()

t.case("each scene fills its panes in time at 120x36, and then moves", function()
  local rows = { { "scene", "median", "worst", "CPU", "goal", "moves", "", "panes that only count their trials" } }
  local missed = {}
  for _, name in ipairs(names) do
    local row, met = measure(name)
    table.insert(rows, row)
    if not met then table.insert(missed, name) end
  end
  print(text.table(rows, "lrrrrlll"))
  t.equal(table.concat(missed, ", "), "")
end)

t.finish()
