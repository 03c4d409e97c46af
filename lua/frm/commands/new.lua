-- frmlab new
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local parse_request = require "frm.commands.request"
local text = require "frm.base.text"

local new = {}

---@param ... string
function new.main(...)
  local path = parse_request(...).operands[1]:gsub("%.lua$", "") .. ".lua"
  local name = path:match "([^/]*)%.lua$"
  if name == "" or core.printable(path) ~= path then check.misuse "new needs a plain name, such as: frmlab new mine" end
  if core.path_kind(path) then check.fail("%s exists already; choose another name", path) end
  local template = files.read(core.root .. "/scenes/templates/new.lua")
  core.write_file(path, (template:gsub('name = "new"', function() return ("name = %q"):format(name) end)))
  print(("wrote %s. Open it with: frmlab %s\nThere, E edits it, and saving reruns it."):format(path,
    text.shell_word(path)))
end

return new
