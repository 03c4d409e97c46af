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

---@return string settings for an editor's Lua language server
local function luarc()
  return json.encode {
    ["runtime.version"] = "Lua 5.4",
    ["workspace.library"] = { core.root .. "/lua" },
    ["workspace.checkThirdParty"] = false,
  }
end

---@param section? string by default all of them
---@return string table each function, with the first sentence of its help
local function index(section)
  local rows = {}
  for _, entry in ipairs(reference.entries()) do
    if not section or entry.section == section or entry.section == "frm." .. section then
      local summary = entry.summary:gsub("\n", " ")
      table.insert(rows, { entry.name, summary:match "^(.-%.) %u" or summary })
    end
  end
  return text.table(rows, "ll")
end

---@param name string
local function refuse_unknown(name)
  local has_prefix = name:find "^frm%."
  local names = tree.map(reference.entries(), function(entry)
    if has_prefix then return entry.name end
    return (entry.name:gsub("^frm%.", ""))
  end)
  check.misuse("%s", check.unknown("name", name, names))
end

---@param name string of a function or a section, with or without "frm."
---@return string
local function about(name)
  local found = reference.lookup(name) or reference.lookup("frm." .. name)
  if not found then refuse_unknown(name) end
  if type(found) == "table" then return index(name) end
  return help.about(name, reference.lookup)
end

---@param ... string
function command.main(...)
  local request = parse_request(...)
  local name = request.operands[1]
  if name and (request.man or request.luarc) then check.misuse "--man and --luarc take no name" end
  if request.man then
    io.write(reference.manual())
  elseif request.luarc then
    print(luarc())
  elseif name then
    print(about(name))
  else
    print(index())
  end
end

return command
