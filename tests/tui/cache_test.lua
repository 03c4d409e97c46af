-- The explorer keeps finished trials, and never shows one whose inputs have changed.
local Cache = require "frm.experiment.sweep.cache"
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

-- Each trial adds a byte to `begun`. It then waits while `hold` is there: os.rename looks without reading.
local SCENE = [[
local frm = require "frm"
local runs = 0
return frm.scene {
  name = "kept", knobs = { { name = "factor", default = 1 }, { name = "shade", default = 1, live = true } },
  setup = function(run)
    runs = runs + 1
    run.sweep = frm.sweep { name = "kept", seeds = SEEDS, trial = function(point)
      local value = VALUE
      io.open("begun", "a"):write("x"):close()
      while os.rename("hold", "hold") do end
      return { value = value * run.knobs.factor * point.seed }
    end }
  end,
  work = function(run) return run.sweep:advance() end,
  panes = { { name = "empty", draw = function() return frm.figure {} end } },
  notes = function(run)
    return { ("run %d has %d, mean %g."):format(runs, run.sweep.done, run.sweep:mean("value").mean) }
  end,
}]]
local FROM_TABLE = 'frm.data.csv("data.csv", { y = "y" }).y:sum():item()'

local function save(folder, name, content)
  frm.files.save(folder .. "/" .. name, content)
end

-- The mean over its three seeds is twice the value.
local function new_folder(value, seeds)
  local folder = shell.folder()
  save(folder, "kept.lua", (SCENE:gsub("%u+", { VALUE = value or "10", SEEDS = seeds or "3" })))
  save(folder, "data.csv", "x,y\n1,4\n2,6\n")
  save(folder, "begun", "")
  return folder
end

local function open(folder, ...)
  return Terminal.open { folder = folder, "kept.lua", ... }
end

local function begun(folder)
  return #shell.read(folder .. "/begun")
end

local function quit(screen)
  screen:press("q"):exits(0)
end

-- Returns how many trials had to be run.
local function visit(folder, mean, ...)
  local before = begun(folder)
  quit(open(folder, ...):shows("has 3, mean " .. mean .. ".", "done"))
  return begun(folder) - before
end

local function cached_files(folder)
  local trials = folder .. "/.cache/frmlab/trials/"
  return frm.lists.map(frm.files.list(trials), function(name) return trials .. name end)
end

t.case("a second visit runs no trial, unless the knobs, the seed or the code are others", function()
  local folder = new_folder()
  t.equal(visit(folder, 20), 3)
  t.equal(visit(folder, 20, "shade=2"), 0)
  t.equal(visit(folder, 40, "factor=2"), 3)
  t.equal(visit(folder, 20, "--seed", "2"), 3)
  t.equal(visit(folder, 20, "--no-cache"), 3)
  save(folder, "kept.lua", (shell.read(folder .. "/kept.lua"):gsub("= 10", "= 11")))
  t.equal(visit(folder, 22, "--no-cache"), 3)
  t.equal(visit(folder, 22), 3)
end)

t.case("a knob that is turned back finds its trials, and a rewind sees an edited table", function()
  local folder = new_folder(FROM_TABLE)
  local screen = open(folder):shows "run 1 has 3, mean 20."
  screen:press("right"):shows "run 2 has 3, mean 40."
  screen:press("left"):shows "run 3 has 3, mean 20."
  t.equal(begun(folder), 6)
  save(folder, "data.csv", "x,y\n1,4\n2,7\n")
  quit(screen:press("w"):shows "run 4 has 3, mean 22.")
  t.equal(visit(folder, 22), 0)
end)

for way, value in pairs {
  ["io.lines"] = 'tonumber(io.lines "number.lua"():match "%d+")',
  require = 'require "number"',
  ["a program"] = 'tonumber(io.popen "cat number.lua":read "a":match "%d+")',
} do
  t.case("trials run again after a change in what they read through " .. way, function()
    local folder = new_folder(value)
    save(folder, "number.lua", "return 10")
    visit(folder, 20)
    save(folder, "number.lua", "return 12")
    t.equal(visit(folder, 24), 3)
  end)
end

t.case("a sweep depends on the files that an earlier one has read", function()
  local folder = new_folder 'run.first:mean("sum").mean'
  local scene = shell.read(folder .. "/kept.lua"):gsub("return run.sweep", "return run.first:advance() and run.sweep")
  local first = "run.first = frm.sweep { trial = function() return { sum = " .. FROM_TABLE .. " } end }\n"
  save(folder, "kept.lua", (scene:gsub("run.sweep = ", first .. "%0")))
  t.equal(visit(folder, 20), 3)
  t.equal(visit(folder, 20), 0)
  save(folder, "data.csv", "x,y\n1,4\n2,7\n")
  t.equal(visit(folder, 22), 3)
end)

local function hold_one_trial(folder, ...)
  save(folder, "hold", "")
  local screen = open(folder, ...)
  screen:await("the trial", function() return begun(folder) == 1 end)
  return screen
end

t.case("a trial in progress outlasts a rewind and a live knob, even without the cache", function()
  local folder = new_folder("10", "1")
  local screen = hold_one_trial(folder, "--no-cache")
  screen:press("w"):shows("run 2 has 0"):press("down", "right"):shows "run 3 has 0"
  os.remove(folder .. "/hold")
  quit(screen:shows "run 3 has 1, mean 10.")
  t.equal(begun(folder), 1)
  t.equal(#cached_files(folder), 0)
end)

t.case("a trial in progress is dropped if its table was edited before the rewind", function()
  local folder = new_folder(FROM_TABLE, "1")
  local screen = hold_one_trial(folder)
  save(folder, "data.csv", "x,y\n1,4\n2,7\n")
  screen:press("w"):shows "run 2 has 0"
  os.remove(folder .. "/hold")
  quit(screen:shows "run 2 has 1, mean 11.")
end)

t.case("workers have a lower priority than the explorer", function()
  local function niceness(stat) return tonumber(stat:match("%) " .. ("%S+ "):rep(16) .. "(%S+)")) end
  local folder = new_folder('io.open("stat", "w"):write(io.open "/proc/self/stat":read "a"):close() and 10', "1")
  quit(open(folder):shows "has 1")
  t.equal(niceness(shell.read(folder .. "/stat")), math.min(niceness(shell.read "/proc/self/stat") + 5, 19))
end)

t.case("two explorers fill one cache, and only its damaged lines run again", function()
  local folder = new_folder()
  for _, screen in ipairs { open(folder), open(folder) } do quit(screen:shows "has 3, mean 20.") end
  t.equal(visit(folder, 20), 0)
  local path = cached_files(folder)[1]
  frm.files.save(path, (shell.read(path):gsub('"value": 30', '"value": 90')))
  t.equal(visit(folder, 20), 1)
  frm.files.save(path, "\0\255{[")
  t.equal(visit(folder, 20), 3)
  t.equal(visit(folder, 20), 0)
end)

t.case("a cache that cannot be written gets a note, and the sweep still runs", function()
  local folder = new_folder()
  save(folder, ".cache", "a file in the way")
  quit(open(folder):shows("has 3, mean 20.", "trials are not kept for your next visit"))
end)

t.case("the oldest files go when the cache is full, and nothing else does", function()
  local folder = new_folder()
  local trials = frm.files.make_folder(folder .. "/.cache/frmlab/trials")
  local fill = [[cd "$0" && truncate -s 30M old-1.1.jsonl new-2.2.jsonl notes && touch -d 2001-01-01 old-* notes]]
  t.equal(shell.run("", "sh", "-c", fill, trials), 0)
  visit(folder, 20)
  t.equal(core.path_kind(trials .. "/old-1.1.jsonl"), nil)
  t.equal(#cached_files(folder), 3)
end)

t.case("the stored sample opens", function()
  local cache = Cache.new("cache", "2")
  cache.folder = shell.folder()
  local lines = {}
  for line in io.lines "tests/formats/cache-2.jsonl" do table.insert(lines, Cache.decode(line)) end
  t.equal(lines[1].version, 2)
  save(cache.folder, "cache-2.1.jsonl", shell.read "tests/formats/cache-2.jsonl")
  t.equal(cache:trials()["risk=frm seed=2"].error, 0.25)
end)

t.finish()
