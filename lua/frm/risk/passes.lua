-- Memory for passes over many rows. A compiled function keeps what it needs for as long as it lives, and the collector
-- lets garbage pile up. So a long pass, beside which compiling takes no time, leaves nothing behind.
local core = require "frm.core"
local trace = require "frm.tensor.trace"

local passes = {}

local GARBAGE_SHARE, LEAST_GARBAGE = 1 / 16, 4e6 -- of the memory in use, and in bytes

---@param fn function
---@return function tidy the same, which first collects any garbage that earlier calls have left
local function tidily(fn)
  local in_use = core.memory()
  return function(...)
    if core.memory() > in_use * (1 + GARBAGE_SHARE) + LEAST_GARBAGE then
      collectgarbage()
      in_use = core.memory()
    end
    return fn(...)
  end
end

---@generic T
---@param subject Parametric keeps the compiled function of a short pass, under its name
---@param pass { name: string, is_long: boolean, of_part: function }
---@param run fun(of_part: function): T gets it compiled
---@return T
function passes.make(subject, pass, run)
  local is_long = pass.is_long or subject.is_large
  if not is_long then return run(subject:compiled(pass.name, pass.of_part)) end
  collectgarbage()
  local result = run(tidily(trace.public.compile(pass.of_part)))
  collectgarbage()
  return result
end

return passes
