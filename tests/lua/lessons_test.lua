-- Walks every step of every bundled lesson, and checks its words against the run. To walk one scene, or your own file,
-- at any seeds, and to read what each step says:
--
--   LESSON=house SEEDS="1 2 3" LUA_PATH="$PWD/tests/?.lua" build/frmlab run tests/lua/lessons_test.lua
local frm = require "frm"
local lesson = require "frm.scene.lesson"
local lessons = require "support.lessons"
local scene = require "frm.scene"
local t = require "support.test"

local ONLY = os.getenv "LESSON"

local function print_step(session)
  local words = lesson.words(session)
  print(("  %d. %s"):format(session.place, words.text))
  if words.answer then print("     Answer: " .. words.choices[words.answer]) end
  if words.because then print("     Because: " .. words.because) end
end

-- Otherwise a margin, a band or a flat line could take such an axis past 100%.
local function check_share_axes(session)
  for _, pane in ipairs(session.scene.panes) do
    local figure = session:draw(pane)
    for _, axis in ipairs { figure.x, figure.y } do
      local is_share = axis.label and (axis.label:find "^%%" or axis.label:find "%f[%a]share%f[%A]")
      local has_limits = axis.within or (axis.min and axis.max)
      assert(has_limits or not is_share, ("the axis '%s' of the pane %s needs `within`"):format(axis.label, pane.name))
    end
  end
end

for _, name in ipairs(ONLY and { ONLY } or scene.bundled()) do
  for seed in (os.getenv "SEEDS" or "1"):gmatch "%d+" do
    t.case(("the lesson of %s is true at seed %s"):format(name, seed), function()
      local started = os.clock()
      local defined = scene.load((scene.find(name)), {})
      scene.latest = nil -- or frmlab would go on to run it, as the test's own
      local faults, session = lessons.walk(defined, tonumber(seed), ONLY and print_step)
      if ONLY then print(("  %.1f s of CPU"):format(os.clock() - started)) end
      if faults[1] and lessons.lacks_data(faults, session) then return print("skipped, for lack of data: " .. name) end
      if faults[1] then error("\n" .. table.concat(faults, "\n"), 0) end
      check_share_axes(session)
    end)
  end
end
if ONLY then return t.finish() end

-- A count that rises to `goal`, and is doubled by background work.
local function counting(step)
  local function line(run)
    return frm.figure { { kind = "line", x = { 0, 1 }, y = { 0, run.step }, label = "count" } }
  end
  local defined = frm.scene {
    name = "counting", lesson = { "Hello.", step },
    knobs = { { name = "goal", default = 3, max = 9 }, { name = "secret", default = 0, shown = false } },
    step = function(run) return run.step >= run.knobs.goal + run.knobs.secret end,
    work = function(run)
      run.doubled = 2 * run.step
      return true
    end,
    panes = {
      { name = "line", draw = line },
      { name = "away", draw = line, shown = function() return false end },
      { name = "blank", draw = function() return frm.figure {} end },
    },
  }
  scene.latest = nil
  return defined
end

local function faults_of(step)
  step.text = step.text or "Look."
  return table.concat(lessons.walk(counting(step)), "\n")
end

local function reaches(count)
  return function(run) return run.doubled and run.doubled >= 2 * count end
end

t.case("the walker passes true steps, and waits for their background work", function()
  t.equal(faults_of { pane = "line", knobs = { goal = 5 }, holds = reaches(5) }, "")
  t.equal(faults_of { task = { done = reaches(7), solution = { goal = 7 } } }, "")
  local question = { choices = { "Yes", "No" }, answer = 1, knobs = { goal = 8 } }
  t.equal(faults_of { hide = { "count" }, ask = question, holds = reaches(8) }, "")
end)

t.case("the walker finds each kind of fault", function()
  local function nothing() end
  for expected, step in pairs {
    ["holds is false"] = { holds = reaches(4) },
    ["holds is nil"] = { holds = nothing },
    ["'away' is not shown"] = { pane = "away" },
    ["'blank' is empty"] = { pane = "blank" },
    ["pane 'blank'"] = { pane = "line", beside = "blank" },
    ["pane 'away'"] = { pane = "line", ask = { choices = { "a", "b" }, answer = 1, pane = "away" } },
    ["hides 'cuont'"] = { hide = { "cuont" } },
    ["text takes 7 rows"] = { text = ("word "):rep(95) },
    ["must return a string"] = { text = function(run) return run.finished and "Done." or nil end, replay = true },
    ["never gets an answer"] = { ask = { choices = { "a", "b" }, answer = nothing } },
    ["from 1 to 2, not 3"] = { ask = { choices = { "a", "b" }, answer = function() return 3 end } },
    ["true at the start"] = { task = { done = reaches(3), solution = { goal = 4 } } },
    ["false with the solution"] = { task = { done = reaches(7), solution = { goal = 6 } } },
    ["has no solution"] = { task = { done = reaches(7) } },
    ["not among the knobs"] = { task = { done = reaches(7), solution = { secret = 4 } } },
  } do
    t.contains(faults_of(step), "step 2: ", expected)
  end
end)

t.case("a teacher's mistake in a question or a task is named, with its step", function()
  local two = { "Yes", "No" }
  for expected, step in pairs {
    ["text must be a string, or a function"] = { text = 3 },
    ["holds must be a function"] = { holds = true },
    ["ask: give 2 to 4 choices, not 1"] = { ask = { choices = { "Yes" }, answer = 1 } },
    ["ask: choice 2 must be a string"] = { ask = { choices = { "Yes", 2 }, answer = 1 } },
    ["ask: answer is missing"] = { ask = { choices = two } },
    ["the number of a choice, from 1 to 2, not a string"] = { ask = { choices = two, answer = "Yes" } },
    ["did you mean 'because'"] = { ask = { choices = two, answer = 1, becuase = "" } },
    ["ask: unknown pane 'lin'"] = { ask = { choices = two, answer = 1, pane = "lin" } },
    ["give pane too"] = { beside = "line" },
    ["task: done is missing"] = { task = {} },
    ["solution: unknown knob 'gaol'"] = { task = { done = print, solution = { gaol = 1 } } },
    ["give each knob by its name"] = { task = { done = print, solution = { 1 } } },
    ["either ask or task"] = { ask = { choices = two, answer = 1 }, task = { done = print } },
  } do
    t.fails(function() faults_of(step) end, "lesson, step 2", expected)
  end
end)

t.finish()
