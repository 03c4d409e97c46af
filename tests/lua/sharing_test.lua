-- Plots as text, pages of panels, handouts, animations, frmlab new and the reference.
local core = require "frm.core"
local frm = require "frm"
local scene = require "frm.scene"
local shell = require "support.shell"
local t = require "support.test"

local function plotted(code, locale)
  local status, output, errors = shell.run(code, "env", "LC_ALL=" .. (locale or "C.UTF-8"), shell.frmlab, "repl")
  assert(status == 0, errors)
  return output
end

local function rows_with(output, mark)
  local found = {}
  for line in output:gmatch "[^\n]+" do found[#found + 1] = line:find(mark, 1, true) and line or nil end
  return found
end

t.case("frm.plot puts points where they belong, in Unicode or ASCII, without escapes in a pipe", function()
  local code = 'frm.plot({ 0, 10, 5 }, { kind = "points", title = "Three\\27", height = 14, width = 40 })'
  local rows = rows_with(plotted(code), "●")
  t.equal(#rows, 3)
  for i, tick in ipairs { "10┤", "5┤", "0┤" } do t.contains(rows[i], tick) end
  t.lacks(plotted(code), "\27")
  t.equal(plotted(code, "C"):find "[\128-\255]", nil)
  t.contains(plotted 'frm.plot(frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }))', "income", "foodexp")
  t.fails(function() frm.plot(frm.sin) end, "needs its inputs")
  t.fails(function() frm.plot({ 1, 2 }, { 1, 2, 3 }) end, "[2]", "[3, 1]")
  t.fails(function() frm.plot({ 1, 2 }, { width = 3 }) end, "from 20 by 6")
end)

t.case("a log axis draws what it can and counts all else but gaps; flat and vast ranges draw; so in gnuplot", function()
  local mixed = frm.figure { title = "T", y = { log = true },
    { kind = "points", x = frm.range(7), y = { 1, 0, -1, 100, 0 / 0, 1 / 0, 10 }, marker = "plus" } }
  local shown = core.figure_text({ mixed }, { width = 50, height = 12 })
  t.contains(shown, "T: 3 left out")
  t.equal(select(2, shown:gsub(" %+", "")), 3)
  local page = { mixed }
  for _, y in ipairs { { 5, 5, 5 }, { -1e308, 1e308, 0 }, { 0, 0, 0 } } do
    page[#page + 1] = frm.figure { { kind = "points", x = { 1, 2, 3 }, y = y, marker = "plus" } }
    t.equal(select(2, core.figure_text({ page[#page] }, {}):gsub(" %+", "")), 3)
  end
  local folder = shell.folder()
  for ending, magic in pairs { svg = "3 left out", pdf = "%PDF", png = "PNG" } do
    t.contains(shell.read(frm.panels(page):save(folder .. "/page." .. ending)), magic)
  end
end)

t.case("one spike among many points stays in sight", function()
  local function top_row(y)
    return core.figure_text({ frm.figure { y = { min = 0, max = 1 }, { kind = "line", x = frm.range(#y), y = y } } },
      { width = 40, height = 10 }):match "\n([^\n]*)"
  end
  local spike = frm.range(200000):eq(123457)
  t.between(#top_row(spike) - #top_row(spike * 0), 10, 200)
end)

t.case("every bundled scene has a title and an introduction", function()
  for _, name in ipairs(scene.bundled()) do
    local defined = scene.load((scene.find(name)), {})
    t.between(#defined.title, 10, 70)
    assert(defined.lesson[1], name .. " has no lesson")
  end
  scene.latest = nil
end)

t.case("a mistake in a lesson names its step", function()
  local function define(step)
    frm.scene { name = "x", knobs = { { name = "rate", default = 1, max = 2 } }, lesson = { "Hi", step } }
  end
  t.fails(function() define { text = "", knobs = { rat = 1 } } end, "step 2", "did you mean 'rate'")
  t.fails(function() define { text = "", knobs = { rate = 3 } } end, "step 2", "up to 2")
  t.fails(function() define { text = "", pane = "data" } end, "step 2", "pane")
  t.fails(function() define {} end, "text is missing")
end)

local function run_in(folder, ...)
  return shell.run("", "env", "-C", folder, shell.frmlab, ...)
end

t.case("frmlab new writes a scene that runs, teaches and moves, and never overwrites", function()
  local folder = shell.folder()
  t.equal(run_in(folder, "new", 'my "own" %1'), 0)
  local file = 'my "own" %1.lua'
  local found = frm.json.decode((select(2, run_in(folder, "run", file, "noise=0", "--json"))))
  t.equal(found.scene, 'my "own" %1')
  t.close(found.results.erm, 4 * 0.2 ^ 2 / 5 + 0.1 ^ 2, 0.5, 0) -- the noise left in the mean of five readings
  t.contains(select(3, run_in(folder, "new", file)), "exists already")
  t.equal(run_in(folder, "run", file, "--handout", "--gif", "--steps", "3", "--format", "svg"), 0)
  local page = shell.read(folder .. "/figures/my__own___1-lesson.md")
  t.contains(page, "## Step 2", "    y = slope_i * x", " noise=1.5\n")
  t.contains(shell.read(folder .. "/figures/" .. page:match "%]%((.-)%)"), "h(readings)")
  local film = shell.read(folder .. "/figures/my__own___1.gif")
  t.equal(film:sub(1, 6), "GIF89a")
  t.equal(select(2, film:gsub("\x21\xF9\x04...\xFF\x00\x2C", "")), 4) -- steps 0 to 3
end)

t.case("a damaged or foreign state is refused by name", function()
  for content, cause in pairs {
    ["{"] = "line 1", ['{"rows": 3}'] = "not a saved state", ['{"frmlab_state": 3}'] = "newer frmlab",
    ['{"frmlab_state": "1"}'] = "must be a whole number",
    ['{"frmlab_state": 1, "scene": "house", "seed": 1, "knobs": {}, "frames": {"a": {"x": {"min": "b"}}}}'] =
      "min must be",
  } do
    t.contains(select(3, shell.call("run", shell.write("old.json", content))), "old.json", cause)
  end
end)

t.case("the reference, at the command line and as a manual page", function()
  t.contains(shell.succeed("reference", "fit:interval"), "fit:interval(x, level, options)", "Example:")
  t.contains(shell.succeed("reference", "nn"), "frm.nn.mlp")
  t.contains(select(3, shell.call("reference", "frm.fitt")), "did you mean")
  t.contains(shell.succeed("reference", "--man"), ".SH frm.bounds", "\\fBtokenizer:encode\\fR(entries, length)")
  local library = frm.json.decode((shell.succeed("reference", "--luarc")))["workspace.library"][1]
  t.contains(shell.read(library .. "/frm/init.lua"), "---@class frm")
end)

t.finish()
