-- frm.panes: the parts that scenes share. docs/scenes.md shows them at work.
local check = require "frm.base.check"
local draws = require "frm.scene.panes.draws"
local edits = require "frm.scene.panes.edits"
local image_source = require "frm.scene.panes.image_source"
local line_class = require "frm.scene.panes.line_class"
local parts = require "frm.scene.panes.parts"
local pictures = require "frm.scene.panes.pictures"
local plane = require "frm.scene.panes.plane"
local quadratic = require "frm.scene.panes.quadratic"
local regions = require "frm.scene.panes.regions"
local progress = require "frm.experiment.progress"
local side_by_side = require "frm.scene.panes.side_by_side"
local tables = require "frm.scene.panes.tables"

---@class frm.panes: frm.panes.parts, frm.panes.fitting
local panes = check.merge(parts.public, side_by_side.public)

panes.apply_edits = edits.apply
panes.draws = draws.figure
panes.draws_notes = draws.notes
panes.draws_results = draws.results
panes.edit_keys = edits.keys
panes.edit_knobs = edits.knobs
panes.edit_point = edits.point
panes.image_source = image_source.find
panes.line_class = line_class.new
panes.pictures = pictures.figure
panes.plane = plane
panes.progress = progress.note
panes.quadratic_scene = quadratic.scene
panes.read_model = tables.read_model
panes.read_table = tables.read
panes.regions = regions.figure
panes.select_row = edits.select
panes.selected_row = edits.selected_row
panes.table_knobs = tables.knobs
panes.table_settings = tables.settings

return panes
