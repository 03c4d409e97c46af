-- ERM, FRM and adaptive FRM on the houses: each one's exact fit, and a descent to it that can be watched.
local Descent = require "house.descent"
local frm = require "frm"
local line_noise = require "house.line_noise"
local market = require "house.market"

local methods = {}

---ERM is FRM with only the offset adapting.
---@param knobs table
---@param risk string
---@return FitOptions
function methods.options(knobs, risk)
  if risk == "erm" then return { risk = "frm", adapt = "offset", quiet = true } end
  if knobs.adapt == "both" then return { risk = risk, quiet = true } end
  return { risk = risk, adapt = knobs.adapt, quiet = true }
end

---@param run Run
---@param data Dataset
---@return table<string, Fit> fits
---@return table<string, Descent> descents
local function fit_all(run, data)
  local pivot = run.truth and 0 or run.mean_x
  local fits = {}
  local descents = {}
  for _, risk in ipairs(run.risks) do
    local fitter = run:keep(risk, { run.knobs.adapt }, function()
      return frm.fitter(market.line, methods.options(run.knobs, risk))
    end)
    fits[risk] = fitter(data)
    descents[risk] = Descent.new(data, fits[risk].weights, run.start, pivot)
  end
  return fits, descents
end

local squared_error = frm.compile(function(model, x, y) return frm.mse(model(x), y) end)

---@param run Run
local function record_errors(run)
  for _, risk in ipairs(run.risks) do
    local model = market.line:with(run.tested[risk]:params())
    local train = squared_error(model, run.train.x, run.train.y):item()
    local test = squared_error(model, run.test.x, run.test.y):item()
    run.curves:record(risk, run.step, train, test)
  end
end

---The curves follow `run.tested`. For a table, those are other descents, which never see the test rows.
---@param run Run
function methods.begin(run)
  run.fits, run.descents = fit_all(run, run.data)
  run.fit = run.fits.frm
  run.tested = run.descents
  if not run.truth then run.tested = select(2, fit_all(run, run.train)) end
  run.curves = frm.panes.curves()
  record_errors(run)
end

---@param run Run
---@return boolean converged
function methods.step(run)
  local converged = true
  for _, risk in ipairs(run.risks) do
    if not run.descents[risk]:step() then converged = false end
    if run.tested ~= run.descents and not run.tested[risk]:step() then converged = false end
  end
  record_errors(run)
  return converged
end

---@param run Run
---@return string risk the one whose contours are drawn
function methods.in_focus(run)
  if run.fits[run.knobs.contour] then return run.knobs.contour end
  return "frm"
end

---@param run Run
---@param risk string
---@return Tensor covariance of a house's offset and slope, under the method's assumption
function methods.assumed_noise(run, risk)
  if risk == "adaptive" then return line_noise.of_adaptive(run.fits.adaptive, run.fit, run.knobs.adapt) end
  if risk == "erm" then return line_noise.of_frm(run.fits.erm, "offset") end
  return line_noise.of_frm(run.fits.frm, run.knobs.adapt)
end

---@param run Run
---@param risk string
---@param row integer
---@return { slope: Tensor, offset: Tensor } params the nearest line through that house
function methods.adaptation(run, risk, row)
  local noise = methods.assumed_noise(run, risk)
  return line_noise.adaptation(run.fits[risk], noise, run.data.x[row]:item(), run.data.y[row]:item())
end

return methods
