-- Columns that are nearly dependent as a whole, as those of a small network's Jacobian are.
local analyse = require "frm.analysis"
local core = require "frm.core"
local errors = require "frm.base.errors"
local frm = require "frm"
local methods = require "frm.analysis.methods"
local t = require "support.test"
local Training = require "frm.fit.training"

local function wave(seed, rows, reach)
  local rng = frm.rng(seed)
  local x = rng:uniform({ rows, 1 }, 0, reach)
  return frm.dataset { x = x, y = x:sin() + x * rng:normal { rows, 1 } * 0.1 }
end

t.case("leverages sum to the rank, in one block of the inverse or several", function()
  local x = frm.linspace(0, 1, 90):unsqueeze(2)
  local bends = (x * frm.linspace(0.5, 3, 12) + frm.linspace(-1, 1, 12)):tanh()
  for _, design in ipairs { bends, frm.concat({ frm.rng(1):normal { 90, 60 }, bends }, 2) } do
    local root = core.op.whitener(design)
    local rank = root:diagonal():ne(0):sum():item()
    t.close(design:matmul(root):square():sum(), rank, 1e-3, 0)
  end
end)

t.case("a small network is fitted three ways, with leverages that sum to the rank", function()
  local labels = {}
  for i = 1, 19 do labels[i] = "w" .. i end
  for seed, data in pairs { [1] = wave(1, 30, 4), [7] = wave(7, 30, 100) } do
    local form = { model = frm.nn.mlp { 1, 6, 1, seed = seed }, labels = labels }
    for _, fitted in pairs(methods.all(form, data, {})) do
      local _, design = methods.linearize(form, fitted.coefficients, data.x)
      t.equal(fitted.failure, nil)
      t.close(design:matmul(fitted.plain.root):square():sum(), fitted.plain.rank, 0.05, 0)
    end
  end
end)

t.case("terms that cancel to within rounding are no exact fit", function()
  local x = frm.linspace(1300, 1360, 30)
  local data = frm.dataset { x = x, y = 50 / (1 + ((x - 1332) / 4) ^ 2) + 10 }
  local fit = frm.fit(frm.nn.mlp { 1, 6, 1, seed = 6 }, data, { quiet = true })
  local rounding = fit.params[2].weight:abs():max():item() * 1e-16
  assert(not fit.converged or rounding < 1e-3, "converged, with outputs that rounding blurs")
end)

t.case("a method that fails keeps the coefficients of least squares, and the others are reported", function()
  local new = Training.new
  local _ <close> = setmetatable({}, { __close = function() Training.new = new end })
  function Training.new(problem, ...)
    if problem.options.risk == "frm" then errors.raise("singular", "the matrix is singular") end
    return new(problem, ...)
  end
  local form = { model = frm.formula "a * sin(b * x)", labels = { "a", "b" } }
  local analysis = analyse(form, wave(1, 30, 4), { folds = 3, repeats = 1 })
  t.contains(table.concat(analysis.notes, "\n"), "FRM could not be fitted")
  t.equal(analysis.estimates.frm.converged, false)
  t.equal(analysis.estimates.frm.coefficients, analysis.estimates.erm.coefficients)
  t.equal(analysis.estimates.adaptive.converged, true)
  t.close(analysis.estimates.erm.coefficients, { 1, 1 }, 0.2)
end)

t.finish()
