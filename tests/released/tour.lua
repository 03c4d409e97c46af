-- Takes a scene's file through all that it offers, and prints the keys of its results and the names of its claims.
--   frmlab run tests/released/tour.lua FILE [KNOB=VALUE...]
local experiment = require "support.experiment"
local frm = require "frm"
local surface = require "released.surface"

_G.print = function() end -- what the keys say is not part of the record

local session = experiment.open(...)
local defined, run = session.scene, session.run
if run.study then -- its length is the library's choice, and no part of the scene's file
  run.study.definition.fit.steps = 200
  run.study.definition.pretrain.steps = 200
end
if run.sweep or run.study then experiment.stand_in(run) end
session:play()

local seen = {
  results = surface.keys(frm.json.decode(frm.json.encode(defined.results and defined.results(run) or {}))),
  claims = {},
}
for _, claim in ipairs(defined.claims and defined.claims(run) or {}) do seen.claims[claim.name] = true end
for _, describe in ipairs { "report", "notes", "caption" } do
  assert(type(defined[describe]) ~= "function" or #defined[describe](run) > 0, describe)
end
for _, pane in ipairs(defined.panes) do assert(#tostring(session:draw(pane)) > 0, pane.name) end
for _, key in ipairs(defined.keys) do key.action(run, key.key:match "%S+") end
io.write(frm.json.encode(seen))
