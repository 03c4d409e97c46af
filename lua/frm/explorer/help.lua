-- ?name at the prompt. The text is the comment above the function in its source, so it cannot drift.
local check = require "frm.base.check"
local core = require "frm.core"
local glossary = require "frm.explorer.glossary"
local show = require "frm.base.show"

local help = {}

-- Where the functions written in C are given their comments.
local C_FUNCTIONS = { "tensor/create", "tensor/inspect", "tensor/math", "tensor/linalg" }

help.OVERVIEW = [[
Type Lua. An expression prints its value, and Tab completes names. Try ?frm.fit for help on one.
  models      frm.model  frm.linear  frm.formula  frm.nn.mlp  frm.save  frm.load
  fitting     frm.fit  frm.objective  frm.exact_risk  frm.compare  frm.sweep  frm.explore
  your own    frm.risk  frm.optimizer  frm.error_kind
  unlabelled  frm.regularizer  frm.regularizers  frm.pretrain  frm.bounds  frm.space
  data        frm.dataset  frm.data.csv  frm.data.fgm  frm.data.images  frm.rng
  tensors     frm.tensor  frm.matmul  frm.where  frm.grad  frm.hessian  frm.compile
  pictures    frm.plot  frm.figure  frm.panels  frm.scene
Words are explained too, as in ?ERM, ?FRM or ?spread; ?words lists them.
In the explorer, Esc leaves the prompt. Type exit to quit frmlab.]]

---@param path string
---@return string[]
local function lines_of(path)
  local lines = {}
  local file = io.open(path)
  if not file then return lines end
  for line in file:lines() do lines[#lines + 1] = line end
  file:close()
  return lines
end

---@param fn function
---@param name string its last part
---@return string[]? lines of the source
---@return integer line that defines it
local function find_definition(fn, name)
  local wrapped = debug.getinfo(fn, "S").what == "C" and select(2, debug.getupvalue(fn, 1))
  local source = debug.getinfo(type(wrapped) == "function" and wrapped or fn, "S")
  if source.source:find "^@" then return lines_of(source.source:sub(2)), source.linedefined end
  for _, module in ipairs(source.what == "C" and C_FUNCTIONS or {}) do
    local lines = lines_of(("%s/lua/frm/%s.lua"):format(core.root, module))
    for number, line in ipairs(lines) do
      local named = line:match "^M%.([%w_]+) =" == name
      if named and require("frm." .. module:gsub("/", "."))[name] == fn then return lines, number end
    end
  end
  return nil, 0
end

---@class HelpEntry
---@field parameters string
---@field summary string
---@field details string[]
---@field example string

---@param fn function
---@param name string its last part
---@return HelpEntry?
function help.entry(fn, name)
  local lines, at = find_definition(fn, name)
  if not lines or not lines[at] then return nil end
  local first = at
  while first > 1 and lines[first - 1]:find "^%s*%-%-" do first = first - 1 end
  local summary = {}
  local details = {}
  local example = {}
  local parameters = lines[at]:match "%((.-)%)"
  for number = first, at - 1 do
    local line = lines[number]:match "^%s*%-%-+(.*)"
    local parameter, remark = line:gsub("%b{}", "table"):match "^@param ([%w_]+)%?? %S+ (.+)"
    local signature = line:match "^@type (.*)"
    if signature then
      parameters = ({ Unary = "x", Binary = "a, b" })[signature] or signature:match "%((.-)%)":gsub("%??: [^,]*", "")
    elseif parameter then
      details[#details + 1] = ("  %s: %s"):format(parameter, remark)
    elseif line:find "^    " then
      example[#example + 1] = line:sub(3)
    elseif line:find "^%s*[^@%s]" then
      summary[#summary + 1] = line:match "^%s*(.*)"
    end
  end
  parameters = (parameters or ""):gsub("^self%f[^%w_],? ?", "") -- a method's caller writes it before the colon
  return {
    parameters = parameters, summary = table.concat(summary, "\n"), details = details,
    example = table.concat(example, "\n"),
  }
end

---@param name string such as "frm.fit", "fit" or "fit:predict"
---@param lookup fun(path: string): any
---@return string
local function about_value(name, lookup)
  local value = lookup(name)
  local last = name:match "[^.:]*$"
  if type(value) ~= "function" and type(lookup("frm." .. name)) == "function" then
    name = "frm." .. name
    value = lookup(name)
  end
  if value == nil then
    local holder = lookup(name:match "^(.*)[.:]" or "frm")
    local names = type(holder) == "table" and check.sorted_keys(holder) or {}
    if last == name then table.move(glossary.words(), 1, #glossary.words(), #names + 1, names) end
    return check.unknown("name", last, names)
  end
  local entry = type(value) == "function" and help.entry(value, last)
  if not entry then
    return ("%s is %s"):format(name, type(value) == "function" and "a function without help" or show(value))
  end
  local parts = { ("%s(%s)"):format(name, entry.parameters), entry.summary, table.unpack(entry.details) }
  if entry.example ~= "" then parts[#parts + 1] = "Example:\n" .. entry.example end
  return core.printable(table.concat(parts, "\n"), true)
end

---@param name string a word of the glossary, or a value's name
---@param lookup fun(path: string): any
---@return string
function help.about(name, lookup)
  if name == "" or name == "frm" then return help.OVERVIEW end
  if name == "words" and lookup(name) == nil then
    return "Type ? before any of these: " .. table.concat(glossary.words(), ", ")
  end
  local meaning = glossary.meaning(name)
  if not meaning then return about_value(name, lookup) end
  local names_a_value = lookup(name) ~= nil or type(lookup("frm." .. name)) == "function"
  if names_a_value then return meaning .. "\n\n" .. about_value(name, lookup) end
  return meaning
end

---@param source string a line for the prompt
---@param lookup fun(path: string): any
---@return string? hint if the line reads a name of frm that is nearly one of its own
function help.misspelling(source, lookup)
  for path, name, rest in source:gmatch "%f[%w_.\"'](frm[%w_.]-)%.([%w_]+)%f[^%w_.]()" do
    local holder = lookup(path)
    local is_assigned = source:find("^%s*=[^=]", rest --[[@as integer]]) or source:find "function%s+frm%."
    local is_missing = type(holder) == "table" and rawget(holder, name) == nil and not is_assigned
    local nearest = is_missing and core.nearest(name, check.sorted_keys(holder))
    if nearest then return ("there is no %s.%s; did you mean %s.%s?"):format(path, name, path, nearest) end
  end
end

return help
