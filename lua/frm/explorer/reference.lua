-- Every documented function and method, from the comments that ?name shows and that editors read.
local check = require "frm.base.check"
local classes = require "frm.classes"
local frm = require "frm"
local help = require "frm.explorer.help"

local reference = {}

---@class ReferenceEntry: HelpEntry
---@field name string such as "frm.nn.mlp" or "fit:predict"
---@field section string

---@param entries ReferenceEntry[]
---@param functions table
---@param section string
---@param separator string
local function collect(entries, functions, section, separator)
  local names = check.sorted_keys(functions)
  for _, name in ipairs(names) do
    local entry = type(functions[name]) == "function" and not name:find "^__" and help.entry(functions[name], name)
    if entry and (separator == "." or entry.summary ~= "") then
      local parameters = entry.parameters:gsub("^self,? ?", "")
      entries[#entries + 1] = check.merge(entry, { name = section .. separator .. name, section = section,
        parameters = parameters })
    end
  end
  if separator ~= "." then return end
  for _, name in ipairs(names) do
    if type(functions[name]) == "table" then collect(entries, functions[name], section .. "." .. name, ".") end
  end
end

---@return ReferenceEntry[]
function reference.entries()
  local entries = {}
  collect(entries, frm, "frm", ".")
  for _, name in ipairs(check.sorted_keys(classes)) do collect(entries, classes[name], name, ":") end
  return entries
end

---@param path string such as "frm.nn.mlp" or "fit:predict"
---@return any
function reference.lookup(path)
  local class, method = path:match "^([%w_]+):(.*)$"
  if class then return (classes[class] or {})[method] end
  local value = { frm = frm } ---@type any
  for name in path:gmatch "[^.]+" do value = type(value) == "table" and value[name] or nil end
  return value
end

local ROFF = { ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ["`"] = "\\(ga", ["^"] = "\\(ha", ["~"] = "\\(ti" }

---@param words string
---@return string roff
local function escaped(words)
  local roff = words:gsub(utf8.charpattern, function(letter)
    return ROFF[letter] or #letter > 1 and ("\\[u%04X]"):format(utf8.codepoint(letter))
  end)
  return (("\n" .. roff):gsub("\n%.", "\n\\&."):sub(2))
end

---@return string page for man
function reference.manual()
  local lines = {
    '.TH FRMLAB\\-LUA 3 "" frmlab "Lua Library"', ".SH NAME", "frmlab\\-lua \\- the Lua module frm", ".SH DESCRIPTION",
    "A function of a tensor is also its method: frm.exp(x) is x:exp(). Indices start at 1.", ".ad l", ".nh",
  }
  local section
  for _, entry in ipairs(reference.entries()) do
    if entry.section ~= section then
      section = entry.section
      table.insert(lines, ".SH " .. section)
    end
    lines[#lines + 1] = (".TP\n\\fB%s\\fR(%s)\n%s"):format(entry.name, escaped(entry.parameters),
      escaped(entry.summary))
    for _, detail in ipairs(entry.details) do lines[#lines + 1] = ".br\n" .. escaped(detail:sub(3)) end
    if entry.example ~= "" then table.insert(lines, (".IP\n.EX\n%s\n.EE"):format(escaped(entry.example))) end
  end
  return table.concat(lines, "\n") .. "\n.SH SEE ALSO\n.BR frmlab (1)\n"
end

return reference
