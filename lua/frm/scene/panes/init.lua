-- frm.panes: the parts that scenes share. docs/scenes.md shows them at work.
local check = require "frm.base.check"
local draws = require "frm.scene.panes.draws"
local parts = require "frm.scene.panes.parts"
local pictures = require "frm.scene.panes.pictures"
local plane = require "frm.scene.panes.plane"
local regions = require "frm.scene.panes.regions"
local side_by_side = require "frm.scene.panes.side_by_side"
local tables = require "frm.scene.panes.tables"

---@class frm.panes: frm.panes.parts, frm.panes.fitting
local panes = check.merge(parts.public, side_by_side.public)

panes.draws = draws.figure
panes.draws_notes = draws.notes
panes.draws_results = draws.results
panes.pictures = pictures.figure
panes.plane = plane
panes.read_model = tables.read_model
panes.read_table = tables.read
panes.regions = regions.figure
panes.table_knobs = tables.knobs
panes.table_settings = tables.settings

return panes
