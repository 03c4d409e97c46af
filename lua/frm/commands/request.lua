-- The command line as src/cli/ hands it over: pairs of an option's name and its value.
local check = require "frm.base.check"
local export = require "frm.figure.export"
local random = require "frm.tensor.random"

---@class Request
---@field operands string[]
---@field seed integer
---@field seeded? boolean --seed was given
---@field steps? integer
---@field out? string
---@field format? string
---@field force? boolean
---@field json? boolean
---@field x? string
---@field y? string
---@field cv? integer
---@field repeats? integer
---@field model? string
---@field start? string
---@field save? string
---@field method? string
---@field level? string
---@field [string] any the other flags

---@param ... string
---@return Request
return function(...)
  local words = { ... }
  local request = { operands = {}, seed = 1 } ---@type table<string, any>
  for i = 1, #words, 2 do
    local name, value = words[i], words[i + 1]
    if name == "" then
      table.insert(request.operands, value)
    elseif check.index_of({ "seed", "steps", "cv", "repeats", "jobs" }, name) then
      request[name] = value:find "^%d+$" and math.tointeger(tonumber(value))
        or check.misuse("--%s takes a whole number, 0 or more, not '%s'", name, value)
      request.seeded = request.seeded or name == "seed"
    elseif name == "speed" then
      request.speed = tonumber(value) or 0
      if request.speed < 1 / 16 or request.speed > 16 then
        check.misuse("--speed takes a number from 0.0625 to 16, not '%s'", value)
      end
    else
      request[name] = value == "" or value
    end
  end
  if request.format and not check.index_of(export.FORMATS, request.format) then
    check.misuse("%s", check.unknown("format", request.format, export.FORMATS))
  end
  random.restart(request.seed)
  return request
end
