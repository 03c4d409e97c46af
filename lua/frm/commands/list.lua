-- frmlab list
local core = require "frm.core"
local knobs = require "frm.scene.knobs"
local parse_request = require "frm.commands.request"
local scene = require "frm.scene"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local list = {}

---@param ... string
function list.main(...)
  local target = parse_request(...).operands[1]
  if not target then
    local rows = tree.map(scene.bundled(), function(name) return { name, scene.peek(name).title or "" } end)
    return print(text.table(rows, "ll"))
  end
  local defined = scene.load((scene.find(target)), {})
  if not defined then return core.fail(target .. " defines no scene") end
  print(core.printable(defined.name .. ": " .. (defined.title or "")))
  for _, knob in ipairs(defined.knobs) do
    local entry = ("  %s  (%s)"):format(knobs.word(knob, knob.default), knobs.range(knob))
    if knob.help then entry = entry .. "\n      " .. knob.help end
    print(core.printable(entry, true))
  end
end

return list
