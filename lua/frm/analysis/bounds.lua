-- The flag --bounds, such as a=0:1,b=0:, and the notes on parameters that end on one.
local check = require "frm.base.check"
local core = require "frm.core"
local formula = require "frm.model.formula"
local methods = require "frm.analysis.methods"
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

---@param form Form
---@param estimates table<string, TableEstimate>
---@return string[] notes one for each parameter that some method left on a bound
function bounds.notes(form, estimates)
  local notes = {}
  for j, label in ipairs(form.bounds and form.labels or {}) do
    local stopped = {}
    for _, risk in ipairs(methods.RISKS) do
      local on_bound = estimates[risk].on_bound
      if on_bound and on_bound[j]:item() == 1 then table.insert(stopped, text.risk(risk)) end
    end
    if #stopped > 0 then
      table.insert(notes, ("%s ended on its bound%s, where it has no standard error, and the others' take it as fixed")
        :format(label, #stopped < #methods.RISKS and " under " .. text.list(stopped) or ""))
    end
  end
  return notes
end

return bounds
