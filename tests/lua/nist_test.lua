-- The linear problems of NIST's Statistical Reference Datasets, whose coefficients are certified.
local frm = require "frm"
local methods = require "frm.analysis.methods"
local shell = require "support.shell"
local t = require "support.test"

local folder = t.data_or_skip "nist/Norris.dat":gsub("Norris.dat$", "")

local function numbers(line)
  local found = {}
  for word in line:gmatch "%S+" do found[#found + 1] = tonumber(word) end
  return found
end

-- The numbers on each parameter's line, and the data, whose first column is y.
local function read(name)
  local parameters, rows, inside = {}, {}, false
  for line in shell.read(folder .. name .. ".dat"):gmatch "[^\r\n]+" do
    if inside and line:find "%d" then rows[#rows + 1] = numbers(line) end
    if line:find "^%s+[Bb]%d+%s+=?%s+%-?%d" then parameters[#parameters + 1] = numbers(line) end
    inside = inside or line:find "^Data:%s+y%s+x" ~= nil
  end
  rows = frm.tensor(rows)
  return parameters, rows:slice(2, 2), rows:column(1)
end

local function column(rows, index)
  local values = {}
  for i, row in ipairs(rows) do values[i] = row[index] end
  return values
end

for name, digits in pairs {
  Norris = 11, Pontius = 11, NoInt1 = 14, NoInt2 = 14, Longley = 10, Filip = 7,
  Wampler1 = 8, Wampler2 = 11, Wampler3 = 8, Wampler4 = 7, Wampler5 = 5,
} do
  t.case(("%s, linear: %d digits"):format(name, digits), function()
    local parameters, x, y = read(name)
    local design = name == "Longley" and frm.concat({ frm.ones { #x, 1 }, x }, 2)
      or name:find "NoInt" and x or x ^ frm.range(0, #parameters - 1)
    local model = frm.model {
      params = { b = frm.zeros { #parameters, 1 } }, forward = function(p, at) return at:matmul(p.b) end,
    }
    local fit = frm.fit(model, frm.dataset { x = design, y = y })
    t.close(fit.params.b:flatten(), column(parameters, 1), 10 ^ -digits, 0)
    local intercept = not name:find "NoInt" -- and as `frmlab fit` does it
    local rows = frm.dataset { x = design:slice(2, intercept and 2 or 1), y = y }
    t.close(methods.all({ intercept = intercept }, rows, {}).erm.coefficients, column(parameters, 1), 10 ^ -digits, 0)
  end)
end

t.finish()
