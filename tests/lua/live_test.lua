-- A scene's live run: it is there to be watched, and costs nothing where no figure is drawn.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local SCENE = [[
local frm = require "frm"
return frm.scene {
  name = "watched",
  knobs = { { name = "digit", default = 3, live = true }, { name = "rows", default = 5 } },
  setup = function(run)
    run.sweep = frm.sweep { name = "means", seeds = 2, trial = function(_, rng)
      return { mean = rng:normal(run.knobs.rows):mean():item() }
    end }
  end,
  live = function()
    return { count = 0, step = function(self)
      self.count = self.count + 1
      return self.count == 7
    end }
  end,
  work = function(run) return run.sweep:advance() end,
  results = function(run) return { count = run.live and run.live.count or "none" } end,
  panes = { { name = "count", draw = function(run)
    return frm.figure { { kind = "points", x = { 0 }, y = { run.live.count } } }
  end } },
}
]]

t.case("a live run is made only when figures are drawn", function()
  local path = shell.write("watched.lua", SCENE)
  local function count(...) return frm.json.decode((shell.succeed("run", path, "--json", ...))).results.count end
  t.equal(count(), "none")
  t.equal(count("--out", shell.folder()), 7)
end)

t.case("a knob of the live run leaves a journal in use, and another knob does not", function()
  local path = shell.write("watched.lua", SCENE)
  local journal = shell.folder()
  local function notices(word) return select(2, shell.succeed("run", path, word, "--journal", journal)) end
  notices "digit=3"
  t.contains(notices "digit=4", "2 of 2 trials are in the journal")
  t.equal(notices("rows=6"):find "are in the journal", nil)
end)

t.case("a scene cannot have both kinds of step", function()
  t.fails(function() frm.scene { name = "both", step = print, live = print } end, "either step or live")
end)

t.finish()
