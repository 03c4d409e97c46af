-- The text of model terms, such as "log(price) ~ area * zone", as a tree. The grammar is that of R's expressions.
-- Nothing here is run as Lua, so terms from a stranger's file can only compute.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local syntax = {}

local LONGEST = 4000 -- bytes
local DEEPEST = 50
local SHOWN_AROUND = 35 -- characters on each side of a fault

local PRECEDENCES = {
  ["<"] = 1, ["<="] = 1, [">"] = 1, [">="] = 1, ["=="] = 1, ["!="] = 1, ["+"] = 2, ["-"] = 2, ["*"] = 3, ["/"] = 3,
  ["%in%"] = 4, [":"] = 5, ["^"] = 7,
}
local LOOSEST, SIGN = 1, 6
local OPERATORS = { "%*%*", "%%in%%", "[<>=!]=", "[-+*/:^<>]" }
local NUMBERS = { "%d+%.?%d*[eE][+-]?%d+", "%.%d+[eE][+-]?%d+", "%d+%.?%d*", "%.%d+" }
local NAME = "[%a_.\128-\255][%w_.\128-\255]*"
local TIGHT = { [":"] = true, ["^"] = true } -- written without spaces

---@class TermNode its operands or arguments are its numbered entries
---@field kind "number"|"text"|"name"|"dot"|"call"|"operator"|"brackets"
---@field name? string of a column, a function or an operator
---@field value? any of a number or a text
---@field keyword? string the name that it has as an argument
---@field backquoted? boolean
---@field source string all the terms
---@field at integer its first byte there, or that of its operator
---@field [integer] TermNode

---@param place { source: string, at: integer }
---@return string lines the terms, and a mark under the place
function syntax.marked(place)
  local before = core.printable((place.source:sub(1, place.at - 1):gsub("%s", " ")))
  local after = core.printable((place.source:sub(place.at):gsub("%s", " ")))
  if utf8.len(before) > SHOWN_AROUND then before = "..." .. before:sub(utf8.offset(before, -SHOWN_AROUND)) end
  if utf8.len(after) > SHOWN_AROUND then after = after:sub(1, utf8.offset(after, SHOWN_AROUND + 1) - 1) .. "..." end
  return ("  %s%s\n  %s^"):format(before, after, (" "):rep(core.width(before)))
end

---@param place { source: string, at: integer }
---@param format string
---@param ... any
function syntax.fail(place, format, ...)
  check.fail("%s\n%s", core.printable(format:format(...)), syntax.marked(place))
end

---@class TermParser
---@field source string
---@field at integer
---@field depth integer
local Parser = {}
Parser.__index = Parser

---@param patterns string[]
---@return string? token the next one, if it fits any of them
function Parser:peek(patterns)
  self.at = self.source:find("%S", self.at) or #self.source + 1
  for _, pattern in ipairs(patterns) do
    local token = self.source:match("^" .. pattern, self.at)
    if token then return token end
  end
end

---@param ... string patterns
---@return string? token which it has now passed
function Parser:take(...)
  local token = self:peek { ... }
  if token then self.at = self.at + #token end
  return token
end

---@param wanted string
function Parser:refuse(wanted)
  if self:peek { "|" } then
    syntax.fail(self, "terms such as (1 | school) are not written here; leave that term out, and name the column "
      .. "with --group (option group)")
  end
  if self:peek { "[`'\"]" } and not self:peek { "%b``", "%b''", '%b""' } then
    syntax.fail(self, "this quotation mark is never closed")
  end
  local hint = self:peek { "[%w_\128-\255]" } and "; put a name with spaces or signs in backquotes, as in `lot area`"
  syntax.fail(self, "the terms need %s here%s", wanted, hint or "")
end

---@param call TermNode whose opening bracket has been passed
function Parser:arguments(call)
  repeat
    local keyword = self:peek { NAME .. "%s*=%f[^=]" } and self:take(NAME)
    if keyword then self:take "=" end
    local argument = self:expression(LOOSEST)
    argument.keyword = keyword
    table.insert(call, argument)
  until not self:take ","
  if not self:take "%)" then self:refuse "a closing bracket" end
end

---@return TermNode
function Parser:atom()
  self:peek {}
  local node = { source = self.source, at = self.at }
  if self:take "%(" then
    node.kind, node[1] = "brackets", self:expression(LOOSEST)
    if not self:take "%)" then self:refuse "a closing bracket" end
  elseif self:peek(NUMBERS) then
    node.kind, node.value = "number", tonumber(self:take(table.unpack(NUMBERS))) + 0.0
    if node.value == math.huge then syntax.fail(node, "this number is too large") end
  elseif self:peek { "%b''", '%b""' } then
    node.kind, node.value = "text", self:take("%b''", '%b""'):sub(2, -2)
  elseif self:peek { "%b``" } then
    node.kind, node.name, node.backquoted = "name", self:take "%b``":sub(2, -2), true
  else
    node.name = self:take(NAME) or self:refuse "a column, a number or an opening bracket"
    node.kind = node.name == "." and "dot" or self:take "%(" and "call" or "name"
    if node.kind == "call" then self:arguments(node) end
  end
  return node
end

---@return TermNode
function Parser:signed()
  local sign = self:take "[-+]"
  if not sign then return self:atom() end
  local node = { kind = "operator", name = sign, source = self.source, at = self.at - 1 }
  node[1] = self:expression(SIGN)
  return node
end

---@param loosest integer the lowest precedence that it may take in
---@return TermNode
function Parser:expression(loosest)
  self.depth = self.depth + 1
  if self.depth > DEEPEST then syntax.fail(self, "the terms are nested more than %d deep", DEEPEST) end
  local left = self:signed()
  while true do
    local token = self:peek(OPERATORS)
    local name = token == "**" and "^" or token
    if not name or PRECEDENCES[name] < loosest then break end
    left = { kind = "operator", name = name, source = self.source, at = self.at, left }
    self.at = self.at + #token
    left[2] = self:expression(name == "^" and SIGN or PRECEDENCES[name] + 1) -- powers group from the right
  end
  self.depth = self.depth - 1
  return left
end

---@param source string
---@return TermNode left of the ~
---@return TermNode right
function syntax.parse(source)
  if #source > LONGEST then check.fail("the terms may be up to %s long", text.count(LONGEST, "byte")) end
  if not source:find "~" then
    check.fail("'%s' has no ~; terms look like 'price ~ area + zone', in quotes", core.printable(source))
  end
  local parser = setmetatable({ source = source, at = 1, depth = 0 }, Parser)
  if parser:peek { "~" } then parser:refuse "the column to predict" end
  local left = parser:expression(LOOSEST)
  if not parser:take "~" then parser:refuse "a ~" end
  local right = parser:expression(LOOSEST)
  if not parser:take "$" then parser:refuse "an operator such as +" end
  return left, right
end

---@param node TermNode
---@return string
local function spell_argument(node)
  return (node.keyword and node.keyword .. " = " or "") .. syntax.spell(node)
end

---@param node TermNode
---@return string text the same however it was spaced
function syntax.spell(node)
  if node.kind == "number" then return node.name or text.exact(node.value) end
  if node.kind == "text" then return '"' .. node.value .. '"' end
  if node.kind == "dot" then return "." end
  if node.kind == "name" then return node.name:find("^" .. NAME .. "$") and node.name or "`" .. node.name .. "`" end
  local parts = tree.map(node, spell_argument)
  if node.kind ~= "operator" then return ("%s(%s)"):format(node.name or "", table.concat(parts, ", ")) end
  if #parts == 1 then return node.name .. parts[1] end
  return table.concat(parts, TIGHT[node.name] and node.name or " " .. node.name .. " ")
end

local TRUTHS = { TRUE = true, T = true, True = true, FALSE = false, F = false, False = false }

---@param node TermNode
---@return boolean? truth nil unless it is written as one
function syntax.truth(node)
  if node.kind == "name" then return TRUTHS[node.name] end
end

---@param node TermNode
---@param found? TermNode[]
---@return TermNode[] mentions of columns in it, from left to right
function syntax.mentions(node, found)
  found = found or {}
  if node.kind == "name" then table.insert(found, node) end
  for i, child in ipairs(node) do
    local is_setting = node.kind == "call" and i > 1 -- such as raw = TRUE
    if not is_setting then syntax.mentions(child, found) end
  end
  return found
end

---A call's arguments, which may be given by position or by name.
---@param call TermNode
---@param keywords string[] of those after the first, in order
---@return table<string, TermNode> settings
function syntax.settings(call, keywords)
  local settings = {}
  if call[1].keyword and call[1].keyword ~= "x" then
    syntax.fail(call[1], "%s() takes its column first, without a name", call.name)
  end
  for i = 2, #call do
    local keyword = call[i].keyword or keywords[i - 1]
    if not check.index_of(keywords, keyword) or settings[keyword] then
      syntax.fail(call[i], "%s() takes one column%s", call.name,
        keywords[1] and ", and then at most " .. text.list(keywords) or ", and nothing more")
    end
    settings[keyword] = call[i]
  end
  return settings
end

return syntax
