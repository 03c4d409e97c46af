do
local frm = require "frm"

local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}
local data = frm.dataset { x = { 50, 80, 120, 200 }, y = { 190, 300, 390, 580 } }
print(frm.fit(line, data, { risk = "frm" }))
end
