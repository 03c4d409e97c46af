-- frmlab merge: `run`, with every trial taken from journals.
local origin = require "frm.experiment.sweep.origin"
local run = require "frm.commands.run"

local merge = {}

---@param ... string
function merge.main(...)
  origin.merging = true
  run.main(...)
end

return merge
