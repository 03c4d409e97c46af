-- What frm.fit returns for a risk that gives each group its own function.
local check = require "frm.base.check"
local dataset = require "frm.data.dataset"
local descent = require "frm.fit.table.descent"
local drive = require "frm.fit.drive"
local grouped = require "frm.fit.groups"
local groups = require "frm.data.groups"
local model = require "frm.model"
local precision = require "frm.fit.precision"
local predictions = require "frm.fit.groups.predictions"
local Problem = require "frm.risk.problem"
local setup = require "frm.risk.setup"
local text = require "frm.base.text"
local Training = require "frm.fit.training"

---@class GroupedFit
---@field model Model the shared one
---@field params table its parameters
---@field data Dataset
---@field risk string
---@field error number the mean squared error on those rows, each by its group's function
---@field noise number the variance of a row around that function
---@field between table<string, number> the variances between groups, in units of the noise
---@field converged boolean
---@field notes string[]
---@field package problem Problem
---@field package estimate GroupEstimate
local GroupedFit = { __name = "grouped_fit" }
GroupedFit.__index = GroupedFit

local result = { methods = GroupedFit }

local OPTIONS = { risk = true, steps = true, seed = true, quiet = true }
local DEFAULT_LEVEL = 0.9

---@param where string
---@param subject Model
---@param options FitOptions
---@return Problem problem of least squares on all rows, from which the groups start
local function pooled_problem(where, subject, options)
  for _, name in ipairs(check.sorted_keys(options)) do
    if not OPTIONS[name] then check.fail("%s: the option %s does not apply to a fit with groups", where, name) end
  end
  model.check(where, subject)
  local in_f64 = model.public.model {
    params = subject.params, forward = subject.forward, labels = subject.labels, dtype = "f64",
  }
  return Problem.new(where, in_f64, { optimizer = "lm", steps = options.steps })
end

---@param problem Problem
---@param data Dataset
---@param risk Risk
local function require_suitable(problem, data, risk)
  local where = problem.where
  if not data.group then
    check.fail("%s: the risk '%s' needs to know each row's group; give frm.dataset or frm.data.csv the option group",
      where, risk.name)
  end
  if data.y:size() ~= #data then check.fail("%s: a fit with groups predicts one number for each row", where) end
  grouped.require_groups(where, data, problem.size)
  problem:require_separate_rows(data)
end

---@param where string
---@param subject Model
---@param risk Risk
---@param options FitOptions
---@return fun(data: Dataset): GroupedFit
function result.fitter(where, subject, risk, options)
  local problem = pooled_problem(where, subject, options)
  local weighted_form = { model = problem.model, parametric = problem, labels = {}, steps = options.steps }
  return function(data)
    require_suitable(problem, data, risk)
    local training = Training.new(problem, dataset.of_finite(data.x, data.y))
    drive.finish(training, options.quiet)
    local in_f64 = setmetatable(check.merge(data, training.rows), dataset.methods) --[[@as Dataset]]
    local form = { subject = problem, is_linear = problem:inspect(training.rows).linear }
    local theta = problem.flatten(training.solver:parameters())
    if data.weights then theta = descent.run(weighted_form, in_f64, "erm", { start = theta }).theta end
    local pooled = grouped.pool(form, in_f64, theta)
    local estimate = grouped.estimate(pooled, { parts = risk.between, standard_errors = true })
    local shared = problem:model_at(problem:unflatten(estimate.coefficients))
    local self = setmetatable({
      model = shared, params = shared.params, data = in_f64, risk = risk.name, noise = estimate.deviation ^ 2,
      between = estimate.between, converged = estimate.converged ~= false, notes = { estimate.note },
      problem = problem, estimate = estimate,
    }, GroupedFit)
    if not self.converged then table.insert(self.notes, grouped.UNSETTLED) end
    self.error = self:evaluate(data)
    return self
  end
end

---@param fit GroupedFit
---@param where string
---@param x Array|Dataset
---@param group? Labels
---@return GroupPrediction
local function predict(fit, where, x, group)
  local names = fit.data.group_names --[[@as string[] ]]
  dataset.require_same_columns(where, fit.data, x)
  local places, weights
  if getmetatable(x) == dataset.methods then
    local data = x --[[@as Dataset]]
    x = data.x
    weights = fit.data.weights and data.weights
    if group == nil and data.group then places = groups.places(data.group_names, names):take(data.group) end
  end
  local rows = model.as_rows(x --[[@as Array]], "f64")
  setup.require_rows_like(where, rows, fit.data)
  if group ~= nil then places = groups.find(where, group, #rows, names) end
  places = places or groups.none(#rows, names)
  return predictions.of({ subject = fit.problem }, fit.estimate, { x = rows, group = places, weights = weights })
end

---The prediction of each row's own group. `group` is a list of names, or one name for all rows, and a dataset brings
---its own. A row without a group, or of a group that the fit has not seen, gets the shared function.
---
---    frm.fit(frm.linear(1), frm.dataset {
---      x = { 1, 2, 3, 1, 2, 3 }, y = { 2, 3, 5, 3, 7, 9 }, group = { "a", "a", "a", "b", "b", "b" },
---    }, { risk = "grouped" }):predict({ 4, 4 }, { "a", "b" })
---@param x Array|Dataset
---@param group? Labels
---@return Tensor [rows, 1]
function GroupedFit:predict(x, group)
  return predict(self, "predict", x, group).value:unsqueeze(2)
end

---The ends of an interval that holds a new row's y with the given probability. It is wider for a new group.
---
---    frm.fit(frm.linear(1), frm.dataset {
---      x = { 1, 2, 3, 1, 2, 3 }, y = { 2, 3, 5, 3, 7, 9 }, group = { "a", "a", "a", "b", "b", "b" },
---    }, { risk = "grouped" }):interval({ 4 }, 0.9, "a")
---@param x Array|Dataset
---@param level? number 0.9 by default
---@param group? Labels as for `predict`
---@return Tensor lower
---@return Tensor upper
function GroupedFit:interval(x, level, group)
  check.value("interval", "the level", level, "fraction")
  local predicted = predict(self, "interval", x, group)
  local half_widths = predictions.half_widths(self.estimate, predicted, level or DEFAULT_LEVEL)
  return (predicted.value - half_widths):unsqueeze(2), (predicted.value + half_widths):unsqueeze(2)
end

---The mean squared error on other rows, each predicted by its own group's function and counted by any weight.
---
---    frm.fit(frm.linear(1), frm.dataset {
---      x = { 1, 2, 3, 1, 2, 3 }, y = { 2, 3, 5, 3, 7, 9 }, group = { "a", "a", "a", "b", "b", "b" },
---    }, { risk = "grouped" }):evaluate(frm.dataset { x = { 4 }, y = { 6 }, group = "a" })
---@param data Dataset
---@return number
function GroupedFit:evaluate(data)
  data = dataset.check("evaluate", data)
  if data.y:size() ~= #data then check.fail "evaluate: a fit with groups predicts one number for each row" end
  local errors = data.y:flatten() - predict(self, "evaluate", data).value
  return (errors:square() * (precision.relative(data) or 1)):mean():item()
end

---One group's own model. If the model has no parameter that adds a constant, the second result must be added to its
---predictions; otherwise that is 0. `fit.data.group_names` lists the groups.
---
---    frm.fit(frm.linear(1), frm.dataset {
---      x = { 1, 2, 3, 1, 2, 3 }, y = { 2, 3, 5, 3, 7, 9 }, group = { "a", "a", "a", "b", "b", "b" },
---    }, { risk = "grouped" }):of_group "a"
---@param name string|number
---@return Model
---@return number offset
function GroupedFit:of_group(name)
  local names = self.data.group_names --[[@as string[] ]]
  local place = groups.find("of_group", { name }, 1, names):item()
  if place > #names then check.fail("of_group: %s", check.unknown("group", tostring(name), names)) end
  return self.problem:model_at(self.problem:unflatten(self.estimate.own[place])), self.estimate.offsets[place]:item()
end

---The standard error of each shared parameter, from leaving out one group at a time.
---
---    frm.fit(frm.linear(1), frm.dataset {
---      x = { 1, 2, 3, 1, 2, 3 }, y = { 2, 3, 5, 3, 7, 9 }, group = { "a", "a", "a", "b", "b", "b" },
---    }, { risk = "grouped" }):standard_errors()
---@return table errors named as the parameters are
function GroupedFit:standard_errors()
  return self.problem:named(self.problem:unflatten(self.estimate.standard_errors))
end

---@return string
function GroupedFit:__tostring()
  local lines = {
    ("%s fit: %s in %s. The groups share:"):format(self.risk, text.count(#self.data, "row"),
      text.count(groups.count(self.data), "group")),
    self.model:describe_parameters(),
    ("  squared error %s; noise within a group %s"):format(text.number(self.error, 6), text.number(self.noise, 6)),
  }
  for _, note in ipairs(self.notes) do table.insert(lines, "  note: " .. note) end
  return table.concat(lines, "\n")
end

return result
