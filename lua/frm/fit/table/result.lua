-- What frm.fit returns under guarded FRM, and for rows with weights: the same estimate that `frmlab fit` makes.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local forms = require "frm.fit.table.forms"
local grouped_errors = require "frm.fit.table.grouped_errors"
local groups = require "frm.data.groups"
local model = require "frm.model"
local Parametric = require "frm.model.parametric"
local pooled = require "frm.fit.table.pooled"
local precision = require "frm.fit.precision"
local risks = require "frm.risk"
local setup = require "frm.risk.setup"
local shares = require "frm.risk.shares"
local text = require "frm.base.text"

---@class TableFit
---@field model Model the fitted one, in f64
---@field params table
---@field data Dataset
---@field risk string
---@field error number the mean squared error on those rows, with their weights
---@field noise number the variance of a row whose spread is 1, and whose weight is the mean one
---@field shares? table<string, number> adaptive and guarded FRM: of the noise, by part
---@field trust? number guarded FRM: 0 is least squares, and 1 the fully weighted fit
---@field rank integer
---@field converged boolean
---@field notes string[]
---@field package form Form
---@field package estimate TableEstimate
---@field package calibrated? TableEstimate kept from the first interval
local TableFit = { __name = "table_fit" }
TableFit.__index = TableFit

local result = { methods = TableFit }

local OPTIONS = { risk = true, steps = true, bounds = true, seed = true, quiet = true }
local DEFAULT_LEVEL = 0.9
local MOST_PARAMETERS = 256 -- for a model that is not linear

---@param where string
---@param subject Model
---@param risk Risk
---@param options FitOptions
---@return string kind of fit, for errors
local function require_plain(where, subject, risk, options)
  local kind = risk.blends and "guarded FRM" or "a fit with weights"
  if not risk.blends and not (check.index_of(pooled.RISKS, risk.name) and risk == risks.public.risk(risk.name)) then
    check.fail("%s: the risk '%s' cannot use the dataset's weights; the built-in risks can", where, risk.name)
  end
  if options.loss == "cross_entropy" then check.fail("%s: %s predicts a quantity, not a class", where, kind) end
  for _, name in ipairs(check.sorted_keys(options)) do
    if not OPTIONS[name] then check.fail("%s: the option %s does not apply to %s", where, name, kind) end
  end
  model.check(where, subject)
  return kind
end

---@param form Form
---@param rows Dataset
---@param kind string
local function require_suitable(form, rows, kind)
  local subject = forms.parametric(form)
  local where, batch = subject.where, { x = rows.x, y = rows.y }
  local facts = subject:inspect(batch)
  if rows.y:size() ~= #rows or facts.outputs ~= 1 then
    check.fail("%s: %s predicts one number for each row", where, kind)
  end
  if pooled.can_fit_the_noise(form, rows) or (subject.size > MOST_PARAMETERS and not facts.linear) then
    check.fail("%s: %s needs a linear model, or one of at most %d parameters with ten rows for each. This one has %s "
      .. "and %s", where, kind, MOST_PARAMETERS, text.count(subject.size, "parameter"), text.count(#rows, "row"))
  end
  if facts.random then check.fail("%s: %s needs a model without dropout or other chance", where, kind) end
  subject:require_separate_rows(batch)
end

---@param estimates table<string, TableEstimate>
---@param name string of the risk
---@return string[] notes
local function notes_of(estimates, name)
  local fitted, notes = estimates[name], {}
  notes[#notes + 1] = estimates.erm.solver_note
  notes[#notes + 1] = fitted.ending and "the fit did not converge: " .. fitted.ending
  notes[#notes + 1] = fitted.failure and "the fit stays with least squares, because " .. fitted.failure
  notes[#notes + 1] = fitted.note
  return notes
end

---@param where string
---@param subject Model
---@param risk Risk
---@param options FitOptions
---@return fun(data: Dataset): TableFit
function result.fitter(where, subject, risk, options)
  local kind = require_plain(where, subject, risk, options)
  local name = risk.blends and "guarded" or risk.name
  local in_f64 = model.public.model {
    params = subject.params, forward = subject.forward, labels = subject.labels, dtype = "f64",
  }
  local parametric = Parametric.new(where, in_f64)
  local form = { model = in_f64, parametric = parametric, labels = {}, steps = options.steps, bounds = options.bounds }
  return function(data)
    local rows = setmetatable(check.merge(data, { x = data.x:astype "f64", y = data.y:astype "f64" }), dataset.methods)
    require_suitable(form, rows, kind)
    local estimates = pooled.estimates(form, rows, {
      pooled = { "erm", name ~= "erm" and name or nil }, standard_errors = true,
    })
    if data.group and groups.count(data) > 1 then grouped_errors(form, estimates, rows) end
    local fitted = estimates[name]
    local found = parametric:model_at(parametric:unflatten(fitted.coefficients))
    local self = setmetatable({
      model = found, params = found.params, data = rows, risk = risk.name, noise = fitted.deviation ^ 2,
      shares = (name == "adaptive" or name == "guarded") and shares.named(fitted.shares) or nil, trust = fitted.trust,
      rank = math.floor(fitted.regression.rank), converged = fitted.ending == nil and fitted.failure == nil,
      notes = notes_of(estimates, name), form = form, estimate = fitted,
    }, TableFit)
    self.error = self:evaluate(rows)
    return self
  end
end

---@param fit TableFit
---@param where string
---@param x Array|Dataset
---@return Tensor rows
---@return Tensor? weights of a dataset, if the fitted rows had them too
local function read_rows(fit, where, x)
  dataset.require_same_columns(where, fit.data, x)
  local data = getmetatable(x) == dataset.methods and x --[[@as Dataset]] or nil
  local rows = model.as_rows(data and data.x or x --[[@as Array]], "f64")
  setup.require_rows_like(where, rows, fit.data)
  return rows, fit.data.weights and data and data.weights
end

---The fitted model's output.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 5, 9 }, y = { 2, 5, 6, 8, 19 } }, { risk = "guarded" })
---      :predict { 10 }
---@param x Array|Dataset
---@return Tensor
function TableFit:predict(x)
  return self.model((read_rows(self, "predict", x)))
end

---The ends of an interval that holds a new row's y with the given probability. Under guarded FRM it can reach farther
---to one side. A dataset brings its rows' weights; other rows are taken to have the mean weight.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 5, 9 }, y = { 2, 5, 6, 8, 19 } }, { risk = "guarded" })
---      :interval({ 10 }, 0.8)
---@param x Array|Dataset
---@param level? number 0.9 by default
---@return Tensor lower [rows, 1]
---@return Tensor upper
function TableFit:interval(x, level)
  check.value("interval", "the level", level, "fraction")
  local predicted = forms.predict(self.form, self.estimate, read_rows(self, "interval", x))
  if self.estimate.spare < 1 then
    check.fail "interval: the fit has no more rows than parameters, so its noise is unknown"
  end
  self.calibrated = self.calibrated
    or check.merge(self.estimate, forms.calibrate(self.form, self.estimate, self.data, self.risk))
  local low, high = forms.interval(self.calibrated, predicted, level or DEFAULT_LEVEL)
  return low:unsqueeze(2), high:unsqueeze(2)
end

---The standard deviation of the noise at x. The parameters' own uncertainty is not in it.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 5, 9 }, y = { 2, 5, 6, 8, 19 } }, { risk = "guarded" })
---      :deviation { 10 }
---@param x Array|Dataset
---@return Tensor [rows, 1]
function TableFit:deviation(x)
  local predicted = forms.predict(self.form, self.estimate, read_rows(self, "deviation", x))
  return (predicted.spreads:sqrt() * self.estimate.deviation):unsqueeze(2)
end

---The mean squared error on other rows. If they have weights, each counts by its weight.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 5, 9 }, y = { 2, 5, 6, 8, 19 } }, { risk = "guarded" })
---      :evaluate(frm.dataset { x = { 4 }, y = { 7 } })
---@param data Dataset
---@return number
function TableFit:evaluate(data)
  data = dataset.check("evaluate", data)
  if data.y:size() ~= #data then check.fail "evaluate: this fit predicts one number for each row" end
  local errors = data.y:flatten() - self.model((read_rows(self, "evaluate", data))):flatten()
  return (errors:square() * (precision.relative(data) or 1)):mean():item()
end

---The standard error of each parameter, named as the parameters are. They hold whatever the true noise of each row is,
---and allow for the dataset's groups if it has any. A parameter that the rows do not determine has NaN.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 5, 9 }, y = { 2, 5, 6, 8, 19 } }, { risk = "guarded" })
---      :standard_errors()
---@return table errors
function TableFit:standard_errors()
  if self.data.group and groups.count(self.data) < 2 then
    check.fail "standard_errors: all rows are in one group, so nothing shows how much another group would differ"
  end
  local subject = forms.parametric(self.form)
  return subject:named(subject:unflatten(self.estimate.regression.standard_errors))
end

---@return string
function TableFit:__tostring()
  local lines = {
    ("%s fit: %s%s, rank %d"):format(text.risk(self.risk), text.count(#self.data, "row"),
      self.data.weights and " with weights" or "", self.rank),
    self.model:describe_parameters(),
    "  squared error " .. text.number(self.error, 6) .. (self.trust and ("; trust %.2f"):format(self.trust) or ""),
  }
  if self.shares then
    local parts = {}
    for i, name in ipairs(shares.parts_of(self.estimate.shares)) do
      parts[i] = ("%s %.2f"):format(name, self.shares[name])
    end
    table.insert(lines, "  noise: " .. table.concat(parts, ", "))
  end
  for _, note in ipairs(self.notes) do table.insert(lines, "  note: " .. note) end
  return table.concat(lines, "\n")
end

return result
