-- NIST's Statistical Reference Datasets, whose coefficients are certified.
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

local exp = frm.exp
local function rise(b, x) return b[1] * (1 - exp(-b[2] * x)) end
local function cubics(b, x)
  return (b[1] + b[2] * x + b[3] * x ^ 2 + b[4] * x ^ 3) / (1 + b[5] * x + b[6] * x ^ 2 + b[7] * x ^ 3)
end
local function wave(x, period, a, b)
  return a * frm.cos(2 * math.pi * x / period) + b * frm.sin(2 * math.pi * x / period)
end

for name, formula in pairs {
  BoxBOD = rise, Misra1a = rise, Hahn1 = cubics, Thurber = cubics,
  Chwirut2 = function(b, x) return exp(-b[1] * x) / (b[2] + b[3] * x) end,
  DanWood = function(b, x) return b[1] * x ^ b[2] end,
  ENSO = function(b, x)
    return b[1] + wave(x, 12, b[2], b[3]) + wave(x, b[4], b[5], b[6]) + wave(x, b[7], b[8], b[9])
  end,
  Gauss1 = function(b, x)
    return b[1] * exp(-b[2] * x) + b[3] * exp(-((x - b[4]) / b[5]) ^ 2) + b[6] * exp(-((x - b[7]) / b[8]) ^ 2)
  end,
  Kirby2 = function(b, x) return (b[1] + b[2] * x + b[3] * x ^ 2) / (1 + b[4] * x + b[5] * x ^ 2) end,
  Lanczos3 = function(b, x) return b[1] * exp(-b[2] * x) + b[3] * exp(-b[4] * x) + b[5] * exp(-b[6] * x) end,
  MGH09 = function(b, x) return b[1] * (x ^ 2 + x * b[2]) / (x ^ 2 + x * b[3] + b[4]) end,
  MGH17 = function(b, x) return b[1] + b[2] * exp(-x * b[4]) + b[3] * exp(-x * b[5]) end,
  Nelson = function(b, x) return b[1] - b[2] * x:column(1) * exp(-b[3] * x:column(2)) end,
  Rat43 = function(b, x) return b[1] / (1 + exp(b[2] - b[3] * x)) ^ (1 / b[4]) end,
} do
  t.case(name .. ", non-linear: 6 digits from the second start", function()
    local parameters, x, y = read("nonlinear/" .. name)
    local model = frm.model {
      params = { b = column(parameters, 2) }, forward = function(p, at) return formula(p.b, at) end,
    }
    local fit = frm.fit(model, frm.dataset { x = x, y = name == "Nelson" and y:log() or y })
    t.equal(fit.converged, true)
    t.close(fit.params.b, column(parameters, 3), 1e-6, 0)
  end)
end

t.finish()
