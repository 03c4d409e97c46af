-- The flag --bounds, such as a=0:1,b=0:
local check = require "frm.base.check"
local core = require "frm.core"
local formula = require "frm.model.formula"
local text = require "frm.base.text"

local bounds = {}

local INFINITIES = { inf = math.huge, ["+inf"] = math.huge, ["-inf"] = -math.huge }

---@param typed? string
---@param unlimited number
---@return number? limit nil if it is no number
local function read_end(typed, unlimited)
  if typed == "" then return unlimited end
  return typed and (tonumber(typed) or INFINITIES[typed:lower()])
end

---@param request Request
---@param parameters string[] the formula's
---@return table<string, number[]> bounds as frm.fit takes them
function bounds.read(request, parameters)
  local found, start = {}, formula.parse_start(request.start or "") or {}
  for entry in (tostring(request.bounds) .. ","):gmatch "([^,]*)," do
    local name, first, second = entry:match "^%s*(.-)%s*=%s*([^:%s]*)%s*:%s*(%S*)%s*$"
    local low, high = read_end(first, -math.huge), read_end(second, math.huge)
    if not (low and high) then
      check.misuse("--bounds takes NAME=LOW:HIGH with commas between, such as a=0:1,b=0: where b has no upper limit, "
        .. "not '%s'", core.printable(entry))
    end
    if not check.index_of(parameters, name) then
      check.misuse("--bounds: %s", check.unknown("parameter", name, parameters))
    end
    local shown = core.printable(name)
    if found[name] then check.misuse("--bounds names %s twice", shown) end
    if low >= high then
      check.misuse("--bounds: the lower limit of %s must be below the upper; to fix it, write its value in the formula",
        shown)
    end
    if start[name] and (start[name] < low or start[name] > high) then
      check.misuse("--start puts %s at %s, outside its bounds", shown, text.exact(start[name]))
    end
    found[name] = { low, high }
  end
  return found
end

return bounds
