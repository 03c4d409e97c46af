-- Noticing that a scene's file, or a module of the user's that it requires, has been saved.
local core = require "frm.core"
local files = require "frm.base.files"

---@class Watch
---@field opening Opening
---@field private contents table<string, string|false> by path
---@field private modules string[]
---@field private before table<string, boolean> modules that were loaded earlier
---@field private due number
local Watch = { SECONDS = 0.25 }
Watch.__index = Watch

local LIBRARY = core.root .. "/lua/"

---@param path string
---@return string|false
local function read(path)
  return files.bytes(path) or false
end

---Call it before the file is run.
---@param opening Opening
---@return Watch
function Watch.new(opening)
  local before = {}
  for name in pairs(package.loaded) do before[name] = true end
  return setmetatable({
    opening = opening,
    contents = { [opening.path] = read(opening.path) },
    modules = {},
    before = before,
    due = 0,
  }, Watch)
end

---@param failure? string may name a module that failed to load
function Watch:add_modules(failure)
  for name in pairs(package.loaded) do
    local is_new = not self.before[name] and type(name) == "string"
    local path = is_new and package.searchpath(name, package.path)
    self.before[name] = true
    if path and path:sub(1, #LIBRARY) ~= LIBRARY then
      self.contents[path] = read(path)
      table.insert(self.modules, name)
    end
  end
  for path in (failure or ""):gmatch "([^%s']+%.lua):%d+:" do
    self.contents[path] = self.contents[path] or read(path)
  end
end

---An editor may remove or empty a file on its way to saving it, so that does not count.
---@return boolean saved if so, the modules will be loaded afresh
function Watch:poll()
  if core.clock() < self.due then return false end
  self.due = core.clock() + Watch.SECONDS
  for path, content in pairs(self.contents) do
    local now = read(path)
    local is_whole = now and now ~= ""
    if is_whole and now ~= content then
      for _, name in ipairs(self.modules) do package.loaded[name] = nil end
      return true
    end
  end
  return false
end

return Watch
