-- A fit's errors on rows that it has not seen: rows that the user gives, its validation rows, or its own rows in turn.
local calibration = require "frm.fit.calibration"
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local dataset = require "frm.data.dataset"
local errors = require "frm.base.errors"
local notice = require "frm.base.notice"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local recipe = require "frm.fit.recipe"
local reshaping = require "frm.tensor.reshaping"
local setup = require "frm.risk.setup"
local text = require "frm.base.text"

local held_out = {}

---@alias Scale fun(fit: Fit, x: Tensor): Tensor the deviation of each error, up to a factor, [rows, outputs]

---@class Misses each [rows, outputs], in f64
---@field errors Tensor
---@field scales Tensor

local FEWEST_ROWS, FEWEST_TO_REFIT = 5, 3
local AMPLE_VALIDATION = 100 -- early stopping can hardly fit the noise of so many rows
local AMPLE_ROWS_PER_PARAMETER = 50 -- the training errors are then within about 2% of new ones
local FOLDS = 10
local HEAVY_WORK = 2e10 -- of one fit: steps times rows in a step times parameters
local ENOUGH_ROWS, ENOUGH_IF_HEAVY = 1000, 200 -- left out, over all refits
local MOSTLY_DISTINCT, MOSTLY_SHARED = 0.9, 0.5 -- shares of rows
local TRAINED = 0.5 -- of the variance of y: a model whose squared error is less has learned from something
local CLEARLY_WORSE = 1.5 -- times a squared error

held_out.ADVICE = "Keep some rows out of the fit, and pass them as { calibration = rows }"

---@param rows Batch|Dataset
---@return number[] keys equal for equal rows, in either element type
local function keys_of(rows)
  local parts = { rows.x:reshape { #rows.x, -1 }:astype "f32", rows.y:reshape { #rows.x, -1 }:astype "f32" }
  local cells = reshaping.concat(parts, 2):astype "f64"
  return (cells * random.rng(0):normal { cells:shape()[2] }):sum(2):totable()
end

---@param rows Batch|Dataset
---@param learned? Dataset
---@return boolean repeats most of the rows are among the learned ones, and not because rows are often alike
local function repeats(rows, learned)
  if not learned or not setup.has_rows_like(rows.x:astype(learned.x:dtype()), learned --[[@as Batch]]) then
    return false
  end
  local known = {}
  local distinct = 0
  for _, key in ipairs(keys_of(learned)) do
    if not known[key] then distinct = distinct + 1 end
    known[key] = true
  end
  local shared = 0
  for _, key in ipairs(keys_of(rows)) do
    if known[key] then shared = shared + 1 end
  end
  return distinct >= MOSTLY_DISTINCT * #learned.x and shared > MOSTLY_SHARED * math.min(#rows.x, #learned.x)
end

---@param fit Fit
---@param rows Batch
---@return boolean learned by the fit, or by one that it continued
local function has_learned(fit, rows)
  local first = recipe.stages(fit.recipe)[1]
  return repeats(rows, fit.data) or repeats(rows, first.other_data)
end

---@param fit Fit
---@param rows Batch
---@param scale Scale
---@return Misses
local function misses_on(fit, rows, scale)
  rows = chunks.take({ x = rows.x, y = rows.y }, calibration.positions(#rows.x))
  return { errors = fit.problem:residuals(fit.model(rows.x), rows.y):astype "f64", scales = scale(fit, rows.x) }
end

---@param fit Fit
---@param where string
---@param data Dataset
---@param scale Scale
---@return Misses
function held_out.given(fit, where, data, scale)
  where = where .. ": calibration"
  data = dataset.check(where, data)
  dataset.require_same_columns(where, fit.data, data)
  local rows = setup.batch(fit.problem, data)
  local has_same_outputs = rows.y:size() // #rows.y == fit.rows.y:size() // #fit.rows.y
  if not setup.has_rows_like(rows.x, fit.rows) or not has_same_outputs then
    check.fail("%s: x and y have shapes %s and %s, but the fitted rows had %s and %s", where,
      text.shape(rows.x:shape()), text.shape(rows.y:shape()), text.shape(fit.rows.x:shape()),
      text.shape(fit.rows.y:shape()))
  end
  if #data < FEWEST_ROWS then check.fail("%s needs at least %d rows, not %d", where, FEWEST_ROWS, #data) end
  if has_learned(fit, rows) then
    check.fail("%s: the model was fitted to many of these rows, so its errors on them are too small. Give rows that "
      .. "it has not seen", where)
  end
  return misses_on(fit, rows, scale)
end

---@param fit Fit
---@return Rows? validation unless the model has learned those rows too
local function unseen_validation(fit)
  local validation = fit.validation_rows
  if not validation or #validation.x < FEWEST_ROWS or has_learned(fit, validation) then return nil end
  for _, stage in ipairs(recipe.stages(fit.recipe)) do
    local splits_alike = stage.options.validation == fit.recipe.options.validation
      and stage.options.seed == fit.recipe.options.seed and (stage.held == nil) == (fit.recipe.held == nil)
    if not splits_alike and repeats(validation, stage.data) then return nil end
  end
  return validation
end

---@param fit Fit
---@param scale Scale
---@return Misses? misses where they can be had without fitting again
function held_out.at_hand(fit, scale)
  local validation = unseen_validation(fit)
  if validation and #validation.x >= AMPLE_VALIDATION then return misses_on(fit, validation, scale) end
  if #fit.rows.x >= AMPLE_ROWS_PER_PARAMETER * fit.problem.size then return misses_on(fit, fit.rows, scale) end
end

---@param fit Fit
---@return integer refits each without one fold, as many as leave out enough rows
local function count_refits(fit)
  local rows = #fit.data
  local work = 1.0 * fit.recipe.steps * math.min(fit.problem.options.batch or rows, rows) * fit.problem.size
  local wanted = work > HEAVY_WORK and ENOUGH_IF_HEAVY or ENOUGH_ROWS
  return math.min(FOLDS, rows, math.ceil(FOLDS * wanted / rows))
end

---@param fit Fit
---@param where string
---@param scale Scale
---@return Misses misses of training rows, each under a refit that left it out
local function cross_fit(fit, where, scale)
  local options = fit.problem.options
  local refits = count_refits(fit)
  if not options.quiet then
    notice.each { ("%s: to measure its errors on new rows, the fit is repeated %s with some rows left out. "
      .. "{ calibration = rows } would spare that"):format(where, refits == 1 and "once" or refits .. " times") }
  end
  local order = random.rng(options.seed):child("folds"):permutation(#fit.data):totable()
  local progress <close> = Progress.new()
  local parts = {}
  for fold = 1, refits do
    local kept, left_out = {}, {}
    for i, position in ipairs(order) do table.insert((i - fold) % FOLDS == 0 and left_out or kept, position) end
    local function show(steps)
      if options.quiet then return end
      progress:show(function() return ("%s: fit %d of %d, step %s"):format(where, fold, refits, text.count(steps)) end)
    end
    local fine, outcome = errors.attempt(recipe.follow, fit, fit.data:take(kept), show)
    if not fine then
      check.fail("%s: with some rows left out, the fit failed (%s). %s", where, outcome, held_out.ADVICE)
    end
    parts[fold] = misses_on(outcome, setup.batch(fit.problem, fit.data:take(left_out)), scale)
  end
  return chunks.join(parts)
end

---A model from a file may have been trained on these very rows. It then fits them as well as a refit does without them.
---@param fit Fit
---@param misses Misses of the refits
---@return boolean
local function starts_suspiciously_well(fit, misses)
  local first = recipe.stages(fit.recipe)[1]
  local problem, rows = fit.problem, fit.rows
  if first.other_data or problem.size <= setup.SMALL then return false end
  local start_error = problem:residuals(problem:model_at(first.start)(rows.x), rows.y):square():mean():item()
  local is_trained = start_error < TRAINED * rows.y:var(1):mean():item()
  return is_trained and start_error < CLEARLY_WORSE * misses.errors:square():mean():item()
end

---@param fit Fit
---@param where string
---@param scale Scale
---@return Misses? misses
---@return string? obstacle why refits cannot stand for the fit
local function by_refitting(fit, where, scale)
  if #fit.rows.x < FEWEST_TO_REFIT then return nil, "they are too few to leave some out" end
  if fit.converged and fit.problem:inspect(fit.rows).linear then -- its start makes no difference
    return cross_fit(fit, where, scale), nil
  end
  if repeats(fit.rows, recipe.stages(fit.recipe)[1].other_data) then
    return nil, "it started from a model that had already learned many of them"
  end
  local misses = cross_fit(fit, where, scale)
  if not starts_suspiciously_well(fit, misses) then return misses end
  return nil, "it started from a model that seems to know them already"
end

---@param fit Fit
---@param where string
---@param scale Scale
---@return Misses misses from the best rows that the fit has
function held_out.found(fit, where, scale)
  local misses, obstacle = held_out.at_hand(fit, scale), nil
  if not misses then misses, obstacle = by_refitting(fit, where, scale) end
  if misses then return misses end
  local validation = unseen_validation(fit)
  if not validation then
    check.fail("%s: this fit's errors on its own rows would understate those on new ones, and %s. %s", where, obstacle,
      held_out.ADVICE)
  end
  return misses_on(fit, validation --[[@as Rows]], scale)
end

return held_out
