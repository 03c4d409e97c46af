-- frm.panes: the parts that scenes share. docs/scenes.md shows them at work.
local pictures = require "frm.scene.panes.pictures"
local plane = require "frm.scene.panes.plane"

return {
  pictures = pictures.figure,
  plane = plane,
}
