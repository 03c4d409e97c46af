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
    return print(text.table(tree.map(scene.bundled(), function(name)
      return { name, scene.load((scene.find(name)), {}).title or "" }
    end), "ll"))
  end
  local defined = scene.load((scene.find(target)), {})
  if not defined then return core.fail(target .. " defines no scene") end
  print(core.printable(defined.name .. ": " .. (defined.title or "")))
  for _, knob in ipairs(defined.knobs) do
    print(core.printable(("\n  %s=%s  (%s)%s"):format(knob.name, knobs.format(knob.default), knobs.range(knob),
      knob.help and "\n      " .. knob.help or ""), true):sub(2))
  end
end

return list
