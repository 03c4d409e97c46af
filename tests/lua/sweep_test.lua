-- Sweeps: summaries in this process; workers, journals and shards through the program.
local core = require "frm.core"
local frm = require "frm"
local Journal = require "frm.experiment.sweep.journal"
local origin = require "frm.experiment.sweep.origin"
local shell = require "support.shell"
local t = require "support.test"

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

-- Each trial adds a byte to FILE.count. While FILE.stop exists, the trial of seed 4 kills its process.
local SCRIPT = [[
local frm = require "frm"
local path = debug.getinfo(1, "S").source:sub(2)
print "before"
local first = frm.sweep { name = "first", seeds = 6, grid = { width = { 1, 2 } }, trial = function(point, rng)
  if point.seed == 4 and io.open(path .. ".stop") then os.execute "kill -KILL $PPID" end
  io.open(path .. ".count", "a"):write("x"):close()
  print "within"
  return { value = rng:normal():item() * point.width + frm.nn.dense(1, 1).params.weight:item() }
end }:run()
local values = first:values("value", { width = 2 })
]]
local ONE_STAGE = SCRIPT .. "return values"
local TWO_STAGES = SCRIPT .. [[
return frm.sweep { name = "second", seeds = 6, trial = function(point, rng)
  return { value = values[point.seed] + rng:normal():item() }
end }:run():values "value"]]

local function values_in(output)
  local values = frm.json.decode(output:match "%b[]")
  t.equal(#values, 6)
  return frm.json.encode(values)
end

local function run(path, ...)
  return values_in(shell.succeed("run", path, "--json", ...))
end

-- Since the last call.
local function trials_run(path)
  local count = core.path_kind(path .. ".count") and #shell.read(path .. ".count") or 0
  os.remove(path .. ".count")
  return count
end

t.case("summaries match Student's sleep data, whose paired interval is 0.700 to 2.460", function()
  local GAINS = {
    a = { 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0 },
    b = { 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4 },
  }
  local sweep = frm.sweep { seeds = 10, grid = { drug = { "a", "b" } }, trial = function(point)
    local gain = GAINS[point.drug][point.seed]
    return { gain = gain, tripled = 3 * gain }
  end }:run()
  local difference, mean = sweep:difference("gain", { drug = "b" }, { drug = "a" }), sweep:mean("gain", { drug = "a" })
  t.close({ difference.mean, difference.low, difference.high }, { 1.58, 0.7001142, 2.4598858 }, 1e-6)
  t.close({ mean.mean, mean.low, mean.high }, { 0.75, -0.5297804, 2.0297804 }, 1e-6)
  local exact = sweep:ratio({ "tripled", "gain" }, { drug = "b" })
  t.close({ exact.mean, exact.low, exact.high }, { 3, 3, 3 })
  t.fails(function() sweep:mean("gain", { drug = "c" }) end, "drug must be one of")
end)

t.case("a ratio's interval covers the truth about 95 times in 100", function()
  local sweep = frm.sweep { seeds = 30, grid = { copy = frm.range(400):totable() }, trial = function(point, rng)
    local draws = rng:child(point.copy):uniform({ 3 }):totable()
    return { top = 2 * (draws[1] + draws[2]), bottom = draws[1] + draws[3] }
  end }:run()
  local covered = 0
  for _, copy in ipairs(sweep.grid.copy) do
    local ratio = sweep:ratio({ "top", "bottom" }, { copy = copy })
    covered = covered + (ratio.low < 2 and 2 < ratio.high and 1 or 0)
  end
  t.between(covered / 400, 0.92, 0.98)
end)

t.case("one seed has one stream at every point", function()
  local sweep = frm.sweep { seeds = 2, grid = { side = { 1, 2 } }, trial = function(_, rng)
    return { draw = rng:normal():item() }
  end }:run()
  local draws = sweep:values("draw", { side = 1 })
  t.close(sweep:values("draw", { side = 2 }), draws, 0)
  assert(draws[1] ~= draws[2])
end)

t.case("best passes over a value that diverged on any seed, and says when it is at an end", function()
  local sweep = frm.sweep { seeds = 3, grid = { rate = { 1, 2, 4 } }, trial = function(point)
    return { risky = point.rate == 4 and point.seed == 2 and 0 / 0 or 1 / point.rate, steady = 1 / point.rate }
  end }:run()
  t.equal(("%s %s"):format(sweep:best("risky", "rate")), "2 false")
  t.equal(("%s %s"):format(sweep:best("steady", "rate")), "4 true")
end)

t.case("a pane that waits counts the trials, and calls none of them left out", function()
  local tuning = frm.experiment.tuning {
    name = "waiting", seeds = 2, grid = { rows = { 10, 100 } }, search = { seeds = 1, rates = { 1, 2, 3 } },
    trial = function(point) return { error = point.seed / point.rows } end,
  }
  local function drawn()
    local figure = frm.figure { title = "Errors", note = "its own", x = { log = true }, y = { log = true } }
    local means = { tuning.sweep:mean("error", { rows = 10 }), tuning.sweep:mean("error", { rows = 100 }) }
    frm.experiment.claims.mark(figure, { 10, 100 }, means, {})
    return core.figure_text({ frm.panes.progress(figure, tuning) }, { width = 60, height = 12 })
  end
  t.contains(drawn(), "Errors: 0 of 10 trials")
  repeat tuning:advance() until tuning.sweep.done == 1
  t.contains(drawn(), "Errors: 7 of 10 trials")
  tuning:run()
  t.contains(drawn(), "its own")
  t.fails(function() frm.panes.progress(frm.figure {}, {}) end, "a sweep, a tuning or a study")
end)

t.case("results are the same for any number of jobs, and each trial runs once", function()
  local path = shell.write("stages.lua", TWO_STAGES)
  local expected = run(path, "--jobs", "1")
  for _, jobs in ipairs { "2", "5" } do t.equal(run(path, "--jobs", jobs), expected) end
  t.equal(trials_run(path), 36)
  assert(run(path, "--seed", "2") ~= expected)
end)

for _, jobs in ipairs { "1", "2" } do
  t.case("a killed sweep resumes, with --jobs " .. jobs, function()
    local path = shell.write("killed.lua", ONE_STAGE)
    local expected = run(path)
    trials_run(path)
    assert(io.open(path .. ".stop", "w")):close()
    assert(shell.call("run", path, "--jobs", jobs) ~= 0)
    t.between(trials_run(path), 3, 6)
    os.remove(path .. ".stop")
    t.equal(run(path, "--jobs", jobs), expected)
    t.between(trials_run(path), 6, jobs == "1" and 6 or 9)
  end)
end

t.case("a line that was cut short runs again, once", function()
  local path, folder = shell.write("torn.lua", ONE_STAGE), shell.folder()
  local expected = run(path, "--journal", folder)
  trials_run(path)
  t.equal(shell.run("", "sh", "-c", 'truncate --size -9 "$1"/*.jsonl', "sh", folder), 0)
  for _, count in ipairs { 1, 0 } do
    t.equal(run(path, "--journal", folder), expected)
    t.equal(trials_run(path), count)
  end
end)

t.case("a journal from other code, knobs or seeds is never used", function()
  local path, folder = shell.write("edited.lua", ONE_STAGE), shell.folder()
  for _, word in ipairs { "--seed=1", "--seed=2", "width=3" } do
    run(path, "--journal", folder, word)
    t.equal(trials_run(path), 12)
  end
  assert(io.open(path, "a")):write(" -- edited"):close()
  local status, _, errors = shell.call("merge", path, "--journal", folder)
  t.equal(status, 1)
  t.contains(errors, "lacks 12 of its 12 trials", "3 journals from other code")
end)

t.case("shards under GNU parallel merge into what one run gives", function()
  local path, folder = shell.write("shards.lua", TWO_STAGES), shell.folder()
  local function round(...)
    local status, _, errors = shell.run("", "env", "PARALLEL_HOME=" .. shell.folder(), "parallel", "--quote",
      shell.frmlab, "run", path, "--journal", folder, "--shard", "{}/3", ":::", ...)
    assert(status == 0, errors)
  end
  round("1", "3")
  t.contains(select(3, shell.call("merge", path, "--journal", folder)), "lacks 4 of", "width=2 seed=1")
  round "2"
  round("1", "2", "3")
  local merged = values_in(shell.succeed("merge", path, "--journal", folder, "--json"))
  t.equal(trials_run(path), 12)
  t.equal(merged, run(path))
end)

t.case("a trial's error names its line and its point, from a worker too", function()
  local path = shell.write("fails.lua", [[
require("frm").sweep { seeds = 3, trial = function(point)
  return { value = point.seed == 2 and point.absent.field }
end }:run()]])
  for _, jobs in ipairs { "1", "2" } do
    local status, _, errors = shell.call("run", path, "--jobs", jobs, "--journal", shell.folder())
    t.equal(status, 1)
    t.contains(errors, "fails.lua:2:", "in the trial seed=2")
  end
  t.contains(select(3, shell.call("run", path, "--shard", "4/3", "--journal", "x")), "--shard takes K/N")
  t.contains(select(3, shell.call("run", path, "--shard", "1/3")), "needs --journal")
end)

t.case("a scene's own modules are part of the fingerprint, even before they are loaded", function()
  local path = shell.write("late.lua", [[
return require("frm").sweep { name = "late", seeds = 6, trial = function() return require "late.part" end }
  :run():values "value"]])
  local journals = shell.folder()
  local folder = frm.files.make_folder((path:gsub("%.lua$", "")))
  for value, jobs in ipairs { "1", "2" } do
    frm.files.save(folder .. "/part.lua", ("return { value = %d }"):format(value))
    t.equal(frm.json.decode(run(path, "--journal", journals, "--jobs", jobs))[1], value)
  end
end)

local function read_sample(name, identity, from, to)
  local bytes = shell.read("tests/formats/" .. name):gsub(from or "^", to or "")
  origin.journal = shell.write(name, bytes):match "^(.*)/"
  return Journal.new("journal", identity):read()
end

t.case("journals of versions 1 and 2 open, and one of a later version is refused", function()
  local identity = { first_release = "1", fingerprint = "2", build = "b" }
  for _, name in ipairs { "journal-1.jsonl", "journal-2.jsonl" } do
    t.equal(read_sample(name, identity).results["risk=frm seed=2"].error, 0.25)
  end
  t.fails(function() read_sample("journal-2.jsonl", identity, '"version": 2', '"version": 99') end, "version 99")
end)

t.case("another release's journal is used, but not one from an edited library of this release", function()
  local identity = { fingerprint = "2", build = "edited" }
  local other = read_sample("journal-2.jsonl", identity, "0%.2%.0", "0.0.9")
  assert(other.releases["0.0.9"] and other.results["risk=erm seed=2"].diverged)
  local edited = read_sample("journal-2.jsonl", identity, "0%.2%.0", frm.version)
  t.equal(next(edited.results), nil)
  t.equal(edited.left_out, 1)
end)

t.case("unwanted trials are not run, and a comparison uses the seeds that both sides have", function()
  local sweep = frm.sweep({
    seeds = 4, grid = { cost = { 1, 100 } },
    wanted = function(point) return point.cost == 1 or point.seed <= 2 end,
    trial = function(point) return { value = point.cost * point.seed } end,
  }):run()
  t.equal(sweep.total, 6)
  local difference = sweep:difference("value", { cost = 100 }, { cost = 1 })
  t.close({ difference.count, difference.mean, difference.diverged or 0 }, { 2, 99 * 1.5, 0 }, 1e-12)
end)

t.finish()
