-- What both prompts do with a line: evaluate it, complete it, or explain a name.
local check = require "frm.base.check"
local core = require "frm.core"
local help = require "frm.explorer.help"
local locals = require "frm.explorer.locals"
local notice = require "frm.base.notice"
local show = require "frm.base.show"

---@class prompt
---@field scope? fun(): table? names that the prompt sees where no global has them
local prompt = {}

local pending = nil ---@type string?

local environment = setmetatable({}, {
  __newindex = _G,
  __index = function(_, name)
    if name == "__keep_locals" then return locals.keep end
    local scope = prompt.scope and prompt.scope()
    if _G[name] ~= nil or not scope then return _G[name] end
    return name == "run" and scope or rawget(scope, name)
  end,
})

---@param source string
---@return function? chunk
---@return string? problem
local function compile(source)
  local function try(text) return load(text, "=prompt", "t", environment) end
  local chunk, problem = try("return " .. source)
  if chunk then return chunk end
  local statements, statement_problem = try(source)
  if statements then return try(locals.with_keeping(source)) or statements end
  local is_unfinished_expression = problem:find "<eof>$" and not problem:find "'<eof>' expected"
  return nil, is_unfinished_expression and problem or statement_problem
end

---@param line string
---@return boolean unfinished it needs another line
function prompt.evaluate(line)
  local source = pending and pending .. "\n" .. line or line
  pending = nil
  local asked = source:match "^%s*%?%s*(.-)%s*$"
  local command, argument = source:match "^%s*(%a+)%f[%A][%s(]*[\"']?([%w_.:-]*)[\"']?[%s)]*$"
  local is_free = command and environment[command] == nil
  if is_free and command == "help" then asked = argument end
  if is_free and argument == "" and (command == "exit" or command == "quit") then os.exit(0) end
  if asked then
    print(help.about(asked, prompt.lookup))
    return false
  end
  local chunk, problem = compile(source)
  if not chunk then
    if not tostring(problem):find "<eof>$" then error(problem, 0) end
    pending = source
    return true
  end
  notice.each { help.misspelling(source, prompt.lookup) }
  local results = table.pack(chunk())
  for i = 1, results.n do results[i] = show(results[i]) end
  if results.n > 0 then print(table.concat(results, table.concat(results):find "\n" and "\n" or "\t")) end
  return false
end

function prompt.discard()
  pending = nil
end

---At the end of piped input, unfinished code is an error.
function prompt.finish()
  if pending then error(select(2, compile(pending)), 0) end
end

---Follows fields without calling any of the user's code.
---@param value any
---@return table[] tables that indexing it would search
local function tables_behind(value)
  if core.is_tensor(value) then return { core.tensor_methods } end
  local tables = {}
  while value ~= nil and #tables < 8 do
    if type(value) == "table" then tables[#tables + 1] = value end
    value = rawget(debug.getmetatable(value) or {}, "__index")
    if type(value) ~= "table" then break end
  end
  return tables
end

---@param path string such as "fit.params"
---@return any
function prompt.lookup(path)
  local value = environment[path:match "^[^.:]*"]
  for name in path:gmatch "[.:]([^.:]*)" do
    local found
    for _, fields in ipairs(tables_behind(value)) do
      if found == nil then found = rawget(fields, name) end
    end
    value = found
  end
  return value
end

---@param word string such as "frm.ta"
---@return string names one to a line
function prompt.complete(word)
  local path, separator, start = word:match "^(.*)([.:])([%w_]*)$"
  local scope = prompt.scope and prompt.scope()
  local tables = path and tables_behind(prompt.lookup(path)) or { _G, locals.kept, scope, scope and { run = scope } }
  local typed = start or word
  local names = {}
  for _, fields in ipairs(tables) do
    for name, value in next, fields do
      local is_name = type(name) == "string" and name:find "^%a[%w_]*$"
      local suits_separator = separator ~= ":" or type(value) == "function"
      if is_name and suits_separator and name:sub(1, #typed) == typed then
        names[path and path .. separator .. name or name] = true
      end
    end
  end
  return table.concat(check.sorted_keys(names), "\n")
end

return prompt
