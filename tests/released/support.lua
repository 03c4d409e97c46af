-- The record of release 0.1.0, and how today's program is held against it.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local released = { FOLDER = "tests/released/0.1.0" }

released.record = frm.json.decode(shell.read(released.FOLDER .. "/surface.json"))

-- Later versions may add keys, but never take one away or change its type.
function released.keeps(today, before)
  for key, kind in pairs(before) do t.equal(key .. ": " .. tostring(today[key]), key .. ": " .. tostring(kind)) end
end

function released.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

return released
