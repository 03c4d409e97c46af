-- frmlab reference
local check = require "frm.base.check"
local core = require "frm.core"
local help = require "frm.explorer.help"
local json = require "frm.base.json"
local parse_request = require "frm.commands.request"
local reference = require "frm.explorer.reference"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local command = {}

---@param ... string
function command.main(...)
  local request = parse_request(...)
  local name = request.operands[1]
  if name and (request.man or request.luarc) then check.misuse "--man and --luarc take no name" end
  if request.man then return io.write(reference.manual()) end
  if request.luarc then
    return print(json.encode {
      ["runtime.version"] = "Lua 5.4", ["workspace.library"] = { core.root .. "/lua" },
        ["workspace.checkThirdParty"] = false,
    })
  end
  local entries = reference.entries()
  if name and not (reference.lookup(name) or reference.lookup("frm." .. name)) then
    local names = tree.map(entries, function(entry)
      return name:find "^frm%." and entry.name or entry.name:gsub("^frm%.", "")
    end)
    check.misuse("%s", check.unknown("name", name, names))
  end
  if name and type(reference.lookup(name) or reference.lookup("frm." .. name)) ~= "table" then
    return print(help.about(name, reference.lookup))
  end
  local rows = {}
  for _, entry in ipairs(entries) do
    local summary = entry.summary:gsub("\n", " ")
    local wanted = not name or entry.section == name or entry.section == "frm." .. name
    rows[#rows + 1] = wanted and { entry.name, summary:match "^(.-%.) %u" or summary } or nil
  end
  print(text.table(rows, "ll"))
end

return command
