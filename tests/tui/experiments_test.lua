-- The scenes of both papers on a real screen, and images in it.
local catalogue = require "frm.data.catalogue"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local TITLES = {
  losses = "Gaussian", projection = "Parameter space", universal = "Target density", linear = "One data set",
  adaptations = "ERM with a huge model", classify = "FRM's regions", ["mountain-car"] = "Value maps",
  autoencoder = "Directions", masked = "Guessing input 1", pruning = "Labels needed", bounds = "Worst error",
  regularizers = "What the units read", combined = "With the regularizer", paraphrase = "it says",
  fashion = "Removing noise",
}
if catalogue.locate "fashion" then
  TITLES.edges, TITLES.cnn, TITLES.vae = "Repairing", "Filters", "Images and copies"
end

local DATA = { FRMLAB_DATA = os.getenv "FRMLAB_DATA", XDG_DATA_HOME = os.getenv "XDG_DATA_HOME" }

for name, title in pairs(TITLES) do
  Terminal.case(name .. " draws at once", { name, env = DATA }, function(screen) screen:shows(title) end)
end

Terminal.case("d shows the comparison in place of the live run", { "mountain-car" }, function(screen)
  screen:shows("moves to go"):press("d"):shows("Dense features"):hides("Value maps"):press("d"):shows "Value maps"
end)

Terminal.case("a scene without background work is done after its last step", { "losses" }, function(screen)
  screen:shows("500 thousand draws", "done")
end)

Terminal.case("pre-training at the prompt shows its curve", { "house", "seeds=10" }, function(screen)
  screen:open_prompt():enter("frm.pretrain(frm.nn.dense(1, 1), frm.regularizers.lp(), { 1, 2 }).steps + 7")
    :shows("1007", "pre-training")
end)

local SWEEPING = [[
local frm = require "frm"
return frm.scene {
  name = "sweeping", knobs = { { name = "factor", default = 1 } },
  setup = function(run)
    run.sweep = frm.sweep { seeds = 4, trial = function(point) return { value = point.seed * run.knobs.factor } end }
  end,
  work = function(run) return run.sweep:advance() end,
  panes = { { name = "empty", draw = function() return frm.figure {} end } },
  notes = function(run) return { ("%s, mean %g."):format(run.sweep:progress(), run.sweep:mean("value").mean) } end,
}]]

Terminal.case("workers get the knobs, and start again when one turns", function()
  return { shell.write("sweeping.lua", SWEEPING) }
end, function(screen)
  screen:shows("4 of 4 trials, mean 2.5.", "done"):press("right"):shows "4 of 4 trials, mean 5."
end)

local PICTURE = [[
local frm = require "frm"
return frm.scene { name = "picture", panes = { { name = "only", draw = function()
  return frm.figure { x = { names = { "`id`", 'a"b' } }, y = { names = {} },
    { kind = "image", x = { 1, 2 }, y = { 1, 2 }, z = frm.tensor { { 1, 0, 0 }, { 0, 0, 1 } }:broadcast { 2, 2, 3 } } }
end } } }]]

Terminal.case("an image keeps its colours, and an axis its names", function()
  return { shell.write("picture.lua", PICTURE), "--format", "svg" }
end, function(screen)
  screen:shows("`id`", 'a"b'):press("e"):shows "wrote figures/picture.svg"
  t.contains(screen:bytes(), "48;5;196m", "48;5;21m")
  t.contains(shell.read(screen.folder .. "/figures/picture.svg"), "`id`")
  t.contains(shell.read(screen.folder .. "/figures/picture.csv"), "1,image,,2,2,1\n")
  t.fails(function() frm.figure { { kind = "image", x = { 1 }, y = { 1 }, z = frm.ones { 1, 1, 2 } } } end, "[1, 1, 2]")
end)

t.finish()
