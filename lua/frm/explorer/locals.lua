-- Lua forgets a line's locals when the line ends. At the prompt they last, as globals. Each is still the variable
-- itself and no copy, so the functions of that line and the lines that follow see each other's changes.
local locals = {}

---@type table<string, function> for each name, a closure whose only upvalue is the variable
locals.kept = {}

local Globals = {}

---@param name any
---@return any
function Globals.__index(_, name)
  local reader = locals.kept[name]
  if reader then return reader() end
end

---@param globals table
---@param name any
---@param value any
function Globals.__newindex(globals, name, value)
  local reader = locals.kept[name]
  if reader then
    debug.setupvalue(reader, 1, value)
  else
    rawset(globals, name, value)
  end
end

---@param readers table<string, function> for every name of a line, `function() return name end`
function locals.keep(readers)
  if not getmetatable(_G) then setmetatable(_G, Globals) end
  local can_share = getmetatable(_G) == Globals -- unless the user has set a metatable of their own
  for name, reader in pairs(readers) do
    local upvalue = debug.getupvalue(reader, 1) -- _ENV for a global, and nil for a constant
    if upvalue == name and can_share then
      locals.kept[name] = reader
      rawset(_G, name, nil)
    elseif upvalue ~= "_ENV" then
      locals.kept[name] = nil
      rawset(_G, name, reader())
    end
  end
end

---@param source string statements
---@return string source that ends by calling the global __keep_locals, which must be locals.keep
function locals.with_keeping(source)
  if not source:find "%f[%w_]local%f[^%w_]" then return source end
  local seen = { _ENV = true }
  local readers = {}
  for name in source:gmatch "[%a_][%w_]*" do
    local is_new_name = not seen[name] and load("local " .. name) -- a keyword would not compile
    if is_new_name then table.insert(readers, ("%s = function() return %s end"):format(name, name)) end
    seen[name] = true
  end
  return ("%s\n;__keep_locals { %s }"):format(source, table.concat(readers, ", "))
end

return locals
