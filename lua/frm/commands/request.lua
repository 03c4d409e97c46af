-- The command line as src/cli/ hands it over: pairs of an option's name and its value.
local check = require "frm.base.check"
local export = require "frm.figure.export"
local files = require "frm.base.files"
local origin = require "frm.experiment.sweep.origin"
local page_flags = require "frm.commands.page_flags"
local random = require "frm.tensor.random"

---@class Request
---@field operands string[]
---@field seed integer
---@field seeded? boolean --seed was given
---@field steps? integer
---@field out? string
---@field format? string
---@field page Page
---@field force? boolean
---@field json? boolean
---@field x? string
---@field y? string
---@field group? string
---@field weights? string
---@field time? string
---@field regression? boolean
---@field bounds? string
---@field network? string
---@field keep? string
---@field full? boolean
---@field cv? integer
---@field repeats? integer
---@field model? string
---@field start? string
---@field save? string
---@field method? string
---@field level? string
---@field [string] any the other flags

local SLOWEST = 1 / 16
local FASTEST = 16

---@param value string
---@param name string
---@return integer
local function read_whole_number(value, name)
  local number = value:find "^%d+$" and math.tointeger(tonumber(value))
  if not number then check.misuse("--%s takes a whole number, 0 or more, not '%s'", name, value) end
  return number --[[@as integer]]
end

---@param value string
---@return number
local function read_speed(value)
  local speed = tonumber(value) or 0
  if speed < SLOWEST or speed > FASTEST then
    check.misuse("--speed takes a number from %g to %g, not '%s'", SLOWEST, FASTEST, value)
  end
  return speed
end

---@param value string
---@return string
local function read_format(value)
  if not check.index_of(export.FORMATS, value) then
    check.misuse("%s", check.unknown("format", value, export.FORMATS))
  end
  return value
end

---@type table<string, fun(value: string, name: string): any>
local READERS = {
  cv = read_whole_number,
  format = read_format,
  jobs = read_whole_number,
  repeats = read_whole_number,
  seed = read_whole_number,
  speed = read_speed,
  steps = read_whole_number,
}

---The work may take hours, so a folder that cannot take its results is refused first.
---@param request Request
local function try_folders(request)
  local exports = request.out or request.handout or request.gif
  if exports then files.require_writable_folder(request.out or export.DEFAULT_FOLDER) end
  local adds_to_journal = request.journal and not origin.merging
  if adds_to_journal then files.require_writable_folder(request.journal) end
end

---Also restarts the random streams at the request's seed.
---@param ... string
---@return Request
return function(...)
  local words = { ... }
  local request = { operands = {}, seed = 1 } ---@type table<string, any>
  for i = 1, #words, 2 do
    local name = words[i]
    local value = words[i + 1]
    if name == "" then
      table.insert(request.operands, value)
    elseif READERS[name] then
      request[name] = READERS[name](value, name)
    elseif value == "" then
      request[name] = true
    else
      request[name] = value
    end
    if name == "seed" then request.seeded = true end
  end
  if request.html and request.format == "pdf" then
    check.misuse "--html takes its pictures as png or svg, not pdf; print the page from a browser to get a PDF"
  end
  request.page = page_flags.read(words, request.format)
  if not request.worker then try_folders(request) end
  random.restart(request.seed)
  return request
end
