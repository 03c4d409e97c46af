-- A network under each method. Its penalty takes the place of FRM's damping, and its intervals come from the errors
-- that its rows would have if each were left out, by the network's tangent.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local forms = require "frm.fit.table.forms"
local guard = require "frm.fit.guard"
local pooled = require "frm.fit.table.pooled"
local precision = require "frm.fit.precision"
local random = require "frm.tensor.random"
local shares = require "frm.risk.shares"
local training = require "frm.analysis.network.training"

local FIRST_STEPS, LATER_STEPS = 40, 6 -- from random weights, and from those of a similar fit
local SAMPLED_PER_WEIGHT, LEAST_SAMPLED = 20, 4000 -- rows for the first steps on a large table
local LEAST_LEFT = 1e-6 -- of a row's spread in its residual
local MOST_QUANTILES = 999

---@class NetworkTask
---@field form Form
---@field data Dataset
---@field options TableFitting
---@field weights Tensor of the rows, with a mean of 1

---@class NetworkFit
---@field state NetworkState
---@field root Tensor as in an Estimate
---@field rank number
---@field value Tensor this and the rest have one entry for each row
---@field residuals Tensor
---@field inflated Tensor the residuals, enlarged by as much as fitting has shrunk them
---@field reach Tensor
---@field slopes Tensor the slope part of the noise
---@field slope_scales Tensor

---@param task NetworkTask
---@param spreads Tensor|number
---@return NetworkRows
local function rows_of(task, spreads)
  return { x = task.data.x, y = task.data.y:flatten(), roots = (task.weights / spreads):sqrt() / task.form.prior.unit }
end

---@param task NetworkTask
---@param risk string
---@param steps integer
---@param is_fresh? boolean
---@return NetworkSchedule
local function schedule(task, risk, steps, is_fresh)
  return { steps = steps, is_fresh = is_fresh, watch = function() pooled.show_progress(task.options, risk) end }
end

---Always from the same random weights, and never from a fit that has seen other rows.
---@param task NetworkTask
---@return NetworkState
local function least_squares(task)
  local form, rows = task.form, rows_of(task, 1)
  local enough = math.max(SAMPLED_PER_WEIGHT * #form.labels, LEAST_SAMPLED)
  local first = schedule(task, "erm", FIRST_STEPS, true)
  if #rows.y <= 2 * enough then return training.run(form, training.start(form), rows, first) end
  local sample = chunks.take(rows, random.rng(1):permutation(#rows.y):slice(1, 1, enough))
  local rough = training.run(form, training.start(form), sample, first)
  return training.run(form, rough, rows, schedule(task, "erm", 2 * LATER_STEPS))
end

---@param task NetworkTask
---@param state NetworkState
---@param spreads Tensor|number that it was trained under
---@return NetworkFit
local function examine(task, state, spreads)
  local form, rows = task.form, rows_of(task, spreads)
  local root, rank = training.uncertainty(form, state, rows)
  root = root / form.prior.unit
  local _, some_columns = forms.linearize(form, state.theta, rows.x:take(calibration.positions(#rows.y)))
  local _, slope_scales = coded.slope_part(some_columns)
  local fit = chunks.map(rows.x, training.ROWS_AT_ONCE, function(x)
    local value, columns = forms.linearize(form, state.theta, x)
    return {
      value = value, reach = columns:matmul(root):square():sum(2),
      slopes = coded.squared_lengths(columns, nil, slope_scales),
    }
  end)
  fit.residuals = rows.y - fit.value
  fit.inflated = fit.residuals / (1 - fit.reach * task.weights / spreads):maximum(LEAST_LEFT):sqrt()
  return check.merge(fit, { state = state, root = root, rank = rank, slope_scales = slope_scales })
end

---@param plain NetworkFit with equal spreads
---@param values Tensor shares of the noise
---@return Tensor spreads
local function spreads_at(plain, values)
  return shares.mix(values, plain.reach / plain.reach:mean(), plain.slopes)
end

---@param plain NetworkFit with equal spreads
---@return table fields of a TableEstimate, that give the same for any row
local function noise_roots(plain)
  return { function_root = plain.root / plain.reach:mean():sqrt(), slope_scales = plain.slope_scales }
end

---@param task NetworkTask
---@param plain NetworkFit
---@return Regressing residuals as rows with nothing left to fit but a constant, from which the noise can be learned
local function noise_problem(task, plain)
  local x, weights = create.ones { #task.data, 1 }, task.data.weights and task.weights
  return {
    x = x, y = plain.inflated, weights = weights, level = plain.value, target_length = 0,
    function_part = plain.reach / plain.reach:mean(), slope_part = plain.slopes,
    plain = core.regress(x, plain.inflated, { spreads = weights and 1 / weights, reach = true, residuals = true }),
  }
end

---@param task NetworkTask
---@param fit NetworkFit
---@param spreads Tensor|number
---@param weighed Weighed
---@return TableEstimate estimate without the roots of its noise
local function summarize(task, fit, spreads, weighed)
  local scales = (task.weights / spreads):sqrt()
  local errors, theta = fit.inflated * scales, fit.state.theta
  local deviation = errors:norm():item() / math.sqrt(#errors)
  local ones = create.ones { #theta }
  return check.merge(weighed, {
    coefficients = theta, root = fit.root, deviation = deviation, spare = math.max(math.floor(#errors - fit.rank), 1),
    sizes = calibration.measure(errors, errors * 0 + deviation).sizes,
    regression = {
      coefficients = theta, root = fit.root, kept = ones, lengths = ones, standard_errors = ones * (0 / 0),
      rank = math.ceil(fit.rank), rows = #errors, deviance = weighed.regression.deviance,
      residual_length = (fit.residuals * scales):norm():item(), target_length = (fit.residuals * scales):norm():item(),
    },
  })
end

---Guarded FRM keeps the weights of least squares, since leaving out a row says too little about a network's. Its
---intervals still follow the noise that it finds.
---@param task NetworkTask
---@param plain NetworkFit
---@param noise Regressing
---@return TableEstimate
local function guarded(task, plain, noise)
  local weighed, theta = guard.regress(noise), plain.state.theta
  weighed.trust = 0
  if not weighed.guard then return summarize(task, plain, 1, weighed) end
  local spreads = spreads_at(plain, weighed.shares) + guard.spreads(weighed --[[@as TableEstimate]], plain.value)
  local errors = (plain.inflated * (task.weights / spreads):sqrt()):sort()
  local count = math.min(#errors, MOST_QUANTILES)
  local quantiles = errors:take((create.range(count) * ((#errors + 1) / (count + 1))):round())
  weighed.guard = check.merge(weighed.guard, { plain = theta, step = theta * 0, quantiles = quantiles })
  local fitted = summarize(task, plain, spreads, weighed)
  fitted.sizes = nil
  return fitted
end

---@param task NetworkTask
---@param plain NetworkFit
---@param noise Regressing
---@param risk string
---@return TableEstimate
local function under_risk(task, plain, noise, risk)
  if risk == "guarded" then return guarded(task, plain, noise) end
  local weighed = risk == "adaptive" and shares.learn(noise) or shares.equal(noise)
  if risk == "frm" then weighed.shares = core.tensor { 0, 1, 0 } end
  if weighed.shares[1]:item() == 1 then return summarize(task, plain, 1, weighed) end
  local rows = rows_of(task, spreads_at(plain, weighed.shares))
  local state = training.run(task.form, plain.state, rows, schedule(task, risk, LATER_STEPS))
  local moved = examine(task, state, 1) -- a root suits only the slopes that it was made from
  local spreads = spreads_at(moved, weighed.shares)
  return check.merge(summarize(task, examine(task, state, spreads), spreads, weighed), noise_roots(moved))
end

---@param form Form with a network
---@param data Dataset
---@param options TableFitting its `start` is not used
---@return table<string, TableEstimate> estimates by risk
return function(form, data, options)
  local weights, mean_weight = precision.relative(data)
  local task = { form = form, data = data, options = options, weights = weights or create.ones { #data } }
  local plain = examine(task, least_squares(task), 1)
  local noise, estimates = noise_problem(task, plain), {}
  for _, risk in ipairs(options.pooled or pooled.RISKS) do
    estimates[risk] = check.merge(noise_roots(plain), under_risk(task, plain, noise, risk))
    estimates[risk].mean_weight = mean_weight
    estimates[risk].plain = estimates.erm.regression
  end
  return estimates
end
