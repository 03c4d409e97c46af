-- How a scene finds the files that it requires.
--
-- A user's file gets Lua's own `require`, which also looks beside it. A bundled scene gets one that looks in scenes/
-- first, and has a cache of its own. So house/descent.lua may exist in both places, and each scene sees its own.
local core = require "frm.core"

local modules = { BUNDLED_FOLDER = core.root .. "/scenes/" }

local bundled_cache = {} ---@type table<string, any>
local users_template ---@type string? the entry of package.path for the folder of the user's file

---@param name string such as "house.descent"
---@return string? path
local function find_bundled(name)
  local is_in_a_folder = name:find(".", 1, true)
  if not is_in_a_folder then return nil end
  return (package.searchpath(name, modules.BUNDLED_FOLDER .. "?.lua"))
end

local bundled_globals = setmetatable({}, { __index = _G, __newindex = _G })

---Only text is accepted: a precompiled chunk can crash the interpreter.
---@param path string
---@param globals table
---@return function
local function compile(path, globals)
  local chunk, problem = loadfile(path, "t", globals)
  if not chunk then error(problem, 0) end
  return chunk
end

---`require` as a bundled scene sees it.
---@param name string
---@return any
function modules.require_bundled(name)
  if bundled_cache[name] then return bundled_cache[name] end
  local path = find_bundled(name)
  if not path then return (require(name)) end
  bundled_cache[name] = compile(path, bundled_globals)(name, path)
  return bundled_cache[name]
end

rawset(bundled_globals, "require", modules.require_bundled)

-- The last resort of Lua's `require`, so that a scene's file still runs if it is copied without its folder.
table.insert(package.searchers, function(name)
  local path = find_bundled(name)
  if path then return modules.require_bundled, path end
end)

---@param name string of a module that has been loaded
---@return boolean
local function is_from_users_folder(name)
  local path = users_template and package.searchpath(name, users_template)
  return path ~= nil and path == package.searchpath(name, package.path)
end

---Undoes what the user's last file did to `require`, so that the next one gets its own modules, as they are now.
function modules.forget()
  for name, module in pairs(package.loaded) do
    local is_borrowed = module == bundled_cache[name]
    if type(name) == "string" and (is_borrowed or is_from_users_folder(name)) then package.loaded[name] = nil end
  end
  if not users_template then return end
  local first, last = package.path:find(";" .. users_template, 1, true)
  if first then package.path = package.path:sub(1, first - 1) .. package.path:sub(last + 1) end
  users_template = nil
end

---@param path string a scene or a script
---@return function chunk that finds the modules beside the file
function modules.compile(path)
  local is_bundled = path:sub(1, #modules.BUNDLED_FOLDER) == modules.BUNDLED_FOLDER
  if is_bundled then return compile(path, bundled_globals) end
  local chunk = compile(path, _G)
  modules.forget()
  local template = (path:match "^(.*)/" or ".") .. "/?.lua"
  local is_searched_already = (";" .. package.path .. ";"):find(";" .. template .. ";", 1, true)
  if not is_searched_already then
    package.path = package.path .. ";" .. template
    users_template = template
  end
  return chunk
end

return modules
