-- frmlab [SCENE|FILE.lua]: what happens before the screen opens.
local explorer = require "frm.explorer"
local parse_request = require "frm.commands.request"
local saved = require "frm.scene.saved"

local explore = {}

---@param ... string
function explore.main(...)
  local request = parse_request(...)
  local first = request.operands[1]
  local names_a_scene = first and not first:find "^[%w_]+="
  local target = names_a_scene and table.remove(request.operands, 1) or "house"
  explorer.prepare(request, saved.resolve(target, request))
end

return explore
