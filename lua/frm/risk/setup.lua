-- From the arguments of frm.fit and its relatives to checked data, in the model's element type.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local classify = require "frm.risk.classify"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local errors = require "frm.base.errors"
local kronecker = require "frm.risk.kronecker"
local loss = require "frm.risk.loss"
local measure = require "frm.risk.measure"
local metric = require "frm.risk.metric"
local model = require "frm.model"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

local setup = {}

---Models up to this size need neither damping nor a learning rate.
setup.SMALL = 32

local USUAL_DAMPING = 0.1
local ROWS_TO_PROBE = 256
local LOPSIDED = 1e-6 -- of a metric's largest entry: more than rounding between it and its transpose
local LEVEL = 1e-4 -- of a loss's curvature: a smaller slope is none

---@class Rows: Batch
---@field y Tensor
---@field anchors? Batch
---@field held? Batch rows that spreads are learned from, under gradient steps

---@param x Tensor
---@param rows Batch
---@return boolean alike x has some rows, each shaped as one of `rows`
function setup.has_rows_like(x, rows)
  return #x > 0 and core.signature { x[1] } == core.signature { rows.x[1] }
end

---@param where string
---@param x Tensor
---@param fitted Batch
function setup.require_rows_like(where, x, fitted)
  if setup.has_rows_like(x, fitted) then return end
  check.fail("%s: x has shape %s, but the fitted rows had shape %s", where, text.shape(x:shape()),
    text.shape(fitted.x:shape()))
end

---@param problem Problem
---@param rows Rows
---@return Batch
local function read_anchors(problem, rows)
  local where, dtype = problem.where, problem.model.dtype
  local given = problem.options.anchors --[[@as any]]
  local is_dataset = getmetatable(given) == dataset.methods
  if problem.options.residual and not is_dataset then
    check.fail("%s: a residual is a function of x and y, so its anchors must be a dataset", where)
  end
  local x = model.as_rows(is_dataset and given.x or given, dtype)
  dataset.require_finite(where, "anchors", x)
  if not setup.has_rows_like(x, rows) then
    check.fail("%s: the anchors have shape %s, but x has shape %s", where, text.shape(x:shape()),
      text.shape(rows.x:shape()))
  end
  if problem.options.residual then return { x = x, y = given.y:astype(dtype) } end
  return { x = x }
end

---@param problem Problem
local function check_kronecker(problem)
  local where, solver = problem.where, problem.options.solver or "auto"
  if problem.damping == 0 then check.fail("%s: the Kronecker metric needs damping above 0", where) end
  if solver ~= "auto" then
    check.fail("%s: the Kronecker metric has a solver of its own, so leave out solver = \"%s\"", where, solver)
  end
end

---@param problem Problem
local function check_metric(problem)
  local where, options, size = problem.where, problem.options, problem.adapted_size
  local needs_damping = options.solver == "dual" or options.solver == "cg" or options.solver == "landmarks"
  if type(options.metric or "") == "string" then
    check.value(where, "metric", options.metric, { "hessian", "kronecker", "identity" })
    if metric.is_kronecker(problem) then return check_kronecker(problem) end
    if needs_damping and problem.damping == 0 and options.metric ~= "identity" then
      check.fail("%s: the %s solver needs damping above 0", where, options.solver)
    end
    return
  end
  check.value(where, "metric", options.metric, "array")
  local matrix = core.tensor(options.metric --[[@as Array]], "f64")
  if text.shape(matrix:shape()) ~= text.shape { size, size } then
    check.fail("%s: the metric has shape %s, but %d parameters adapt", where, text.shape(matrix:shape()), size)
  end
  if needs_damping then check.fail("%s: a metric given as a matrix needs the primal solver", where) end
  local is_lopsided = (matrix - matrix:transpose()):abs():max() > matrix:abs():max() * LOPSIDED
  if is_lopsided or core.find_nonfinite(matrix) or not errors.attempt(matrix.cholesky, matrix) then
    check.fail("%s: the metric must be symmetric and positive definite; add to its diagonal", where)
  end
  options.metric = matrix
end

---@param problem Problem
---@param anchors Batch
local function require_curvature(problem, anchors)
  local function probe(at)
    local output = problem:output(problem:model_at(at.leaves), at)
    local gradient = trace.public.grad(problem.mean_loss)(output, output)
    return loss.curvature(problem.mean_loss, output):diagonal(), gradient * output:size() / (output:abs() + 1)
  end
  local count = math.min(#anchors.x, ROWS_TO_PROBE)
  local diagonal, slope = trace.staged(probe) {
    leaves = problem.start, x = anchors.x:slice(1, 1, count), y = anchors.y and anchors.y:slice(1, 1, count),
  }
  if core.find_nonfinite(diagonal) or diagonal:min():item() < 0 or diagonal:max():item() == 0 then
    check.fail("%s: where the prediction equals the target, this loss has no finite, positive curvature, so FRM has no "
      .. "metric. Use the squared or the Huber loss", problem.where)
  end
  if slope:abs():max():item() > LEVEL * diagonal:max():item() then
    check.fail("%s: FRM fits the prediction to the target, but this loss is not least there. Move any link function "
      .. "into the model; for classes use loss = \"cross_entropy\"", problem.where)
  end
end

---@param problem Problem
---@param rows Rows
local function check_options_of_spreads(problem, rows)
  local where, options = problem.where, problem.options
  local facts = problem:inspect(rows)
  local spreads = problem.risk.spreads --[[@as Spreads]]
  check_metric(problem)
  if metric.is_kronecker(problem) then kronecker.plan(problem, rows) end -- as it needs a trace of its own
  if spreads.check then spreads.check(problem, facts) end
  if problem.classifies then
    if options.scale then check.fail("%s: scale does not apply to classes", where) end
    return
  end
  if options.margin then check.fail("%s: margin applies only to classes", where) end
  if metric.is_curved(problem) then require_curvature(problem, rows.anchors or rows) end
  if facts.outputs > problem.adapted_size and problem.floor == 0 then
    check.fail("%s: %s cannot move %d outputs independently; set floor above 0", where,
      text.count(problem.adapted_size, "adapted parameter"), facts.outputs)
  end
end

---@param problem Problem
---@param rows Batch
---@return boolean
function setup.is_small_or_linear(problem, rows)
  return problem.size <= setup.SMALL or problem:inspect(rows).linear
end

---@param problem Problem
---@param data Dataset
---@return Rows
function setup.batch(problem, data)
  if data.weights then
    check.fail("%s: this cannot use the dataset's weights. Only frm.fit can, by least squares with a built-in risk",
      problem.where)
  end
  local dtype = problem.model.dtype
  local rows = { x = data.x:astype(dtype), y = data.y:astype(dtype) }
  if dtype == "f32" then
    dataset.require_finite(problem.where, "x, as f32,", rows.x)
    dataset.require_finite(problem.where, "y, as f32,", rows.y)
  end
  if problem.classifies then rows.y = classify.targets(problem, rows.y, problem:inspect(rows).shape) end
  return rows
end

---@param problem Problem
---@param data Batch
---@return Batch scored the same, but with any classes counted from 1
function setup.for_scoring(problem, data)
  if not problem.classifies or data.y:size() ~= #data.y then return data end
  return { x = data.x, y = classify.targets(problem, data.y, problem:inspect(data).shape) }
end

---@param problem Problem
---@param data Dataset
---@return Rows rows with the anchors, for a risk that has spreads
function setup.rows(problem, data)
  local rows = setup.batch(problem, data)
  if not problem.functional then return rows end
  if problem.options.anchors then rows.anchors = read_anchors(problem, rows) end
  problem:require_separate_rows(rows)
  if problem.damping then return rows end -- the rest is the same for every dataset
  local needs_no_damping = not metric.is_kronecker(problem) and setup.is_small_or_linear(problem, rows)
  problem.damping = problem.options.damping or (needs_no_damping and 0 or USUAL_DAMPING)
  check_options_of_spreads(problem, rows)
  return rows
end

---A pass over costly rows would take as long as many steps, and the steps stop at a loss that is not finite anyway.
---@param problem Problem
---@param rows Batch
function setup.require_finite_start(problem, rows)
  if problem:is_costly_on(rows.x) then
    rows = chunks.each({ x = rows.x, y = rows.y }, measure.rows_at_once(problem, rows.x))()
  end
  if math.abs(measure.loss(problem, problem.start, rows)) < math.huge then return end
  local output = problem:output(problem:model_at(problem.start), rows)
  local position = core.find_nonfinite(output)
  if not position then
    check.fail("%s: at the starting parameters the loss is not finite; rescale the data, or check the loss's domain",
      problem.where)
  end
  local row = (position - 1) // (output:size() // #output) + 1
  check.fail("%s: at its starting parameters the model gives %s for row %d", problem.where,
    text.number(output:flatten()[position]:item()), row)
end

return setup
