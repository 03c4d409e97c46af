-- From the arguments of frm.fit and its relatives to checked data, in the model's element type.
local check = require "frm.base.check"
local classify = require "frm.risk.classify"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local errors = require "frm.base.errors"
local loss = require "frm.risk.loss"
local metric = require "frm.risk.metric"
local model = require "frm.model"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

local setup = {}

---Models up to this size need neither damping nor a learning rate.
setup.SMALL = 32

local ROWS_TO_PROBE = 256

---@class Rows: Batch
---@field y Tensor
---@field anchors? Batch
---@field held? Batch rows that adaptive FRM learns its shares from, under gradient steps

---@param problem Problem
---@param rows Rows
---@return Batch
local function read_anchors(problem, rows)
  local where, dtype, given = problem.where, problem.model.dtype, problem.options.anchors --[[@as any]]
  local labelled = getmetatable(given) == dataset.methods
  if problem.options.residual and not labelled then
    check.fail("%s: a residual is a function of x and y, so its anchors must be a dataset", where)
  end
  local x = model.as_rows(labelled and given.x or given, dtype)
  dataset.require_finite(where, "anchors", x)
  if #x == 0 or core.signature { x[1] } ~= core.signature { rows.x[1] } then
    check.fail("%s: the anchors have shape %s, but x has shape %s", where, text.shape(x:shape()),
      text.shape(rows.x:shape()))
  end
  return { x = x, y = problem.options.residual and given.y:astype(dtype) or nil }
end

---@param problem Problem
local function check_metric(problem)
  local where, options, size = problem.where, problem.options, problem.adapted_size
  local iterative = options.solver == "dual" or options.solver == "cg"
  if type(options.metric or "") == "string" then
    check.value(where, "metric", options.metric, { "hessian", "identity" })
    if iterative and problem.damping == 0 and options.metric ~= "identity" then
      check.fail("%s: the %s solver needs damping above 0", where, options.solver)
    end
    return
  end
  check.value(where, "metric", options.metric, "array")
  local matrix = core.tensor(options.metric --[[@as Array]], "f64")
  if text.shape(matrix:shape()) ~= text.shape { size, size } then
    check.fail("%s: the metric has shape %s, but %d parameters adapt", where, text.shape(matrix:shape()), size)
  end
  if iterative then check.fail("%s: a metric given as a matrix needs the primal solver", where) end
  local lopsided = (matrix - matrix:transpose()):abs():max() > matrix:abs():max() * 1e-6
  if lopsided or core.find_nonfinite(matrix) or not errors.attempt(matrix.cholesky, matrix) then
    check.fail("%s: the metric must be symmetric and positive definite; add to its diagonal", where)
  end
  options.metric = matrix
end

---@param problem Problem
---@param anchors Batch
local function require_curvature(problem, anchors)
  local count = math.min(#anchors.x, ROWS_TO_PROBE)
  local diagonal, slope = trace.staged(function(at)
    local output = problem:output(problem:model_at(at.leaves), at)
    return loss.curvature(problem.mean_loss, output):diagonal(),
      trace.public.grad(problem.mean_loss)(output, output) * output:size() / (output:abs() + 1)
  end) { leaves = problem.start, x = anchors.x:slice(1, 1, count), y = anchors.y and anchors.y:slice(1, 1, count) }
  if core.find_nonfinite(diagonal) or diagonal:min():item() < 0 or diagonal:max():item() == 0 then
    check.fail("%s: where the prediction equals the target, this loss has no finite, positive curvature, so FRM has no "
      .. "metric. Use the squared or the Huber loss", problem.where)
  end
  if slope:abs():max():item() > 1e-4 * diagonal:max():item() then
    check.fail("%s: FRM fits the prediction to the target, but this loss is not least there. Move any link function "
      .. "into the model; for classes use loss = \"cross_entropy\"", problem.where)
  end
end

---@param problem Problem
---@param rows Rows
local function prepare_frm(problem, rows)
  local options = problem.options
  rows.anchors = options.anchors and read_anchors(problem, rows)
  problem:require_separate_rows(rows)
  if problem.damping then return end -- the rest is the same for every dataset
  local facts = problem:inspect(rows)
  problem.damping = options.damping or ((problem.size <= setup.SMALL or facts.linear) and 0 or 0.1)
  check_metric(problem)
  if options.risk == "adaptive" and (problem.classifies or facts.outputs > 1) then
    check.fail("%s: adaptive FRM is for one output that is a quantity; use risk = \"frm\"", problem.where)
  end
  local idle = problem.classifies and "scale" or "margin"
  if options[idle] then
    check.fail("%s: %s %s to classes", problem.where, idle, problem.classifies and "does not apply" or "applies only")
  end
  if problem.classifies then return end
  if metric.is_curved(problem) then require_curvature(problem, rows.anchors or rows) end
  if facts.outputs > problem.adapted_size and (options.floor or 0) == 0 then
    check.fail("%s: %s cannot move %d outputs independently; set floor above 0", problem.where,
      text.count(problem.adapted_size, "adapted parameter"), facts.outputs)
  end
end

---@param problem Problem
---@param data Dataset
---@return Rows
function setup.batch(problem, data)
  local dtype = problem.model.dtype
  local rows = { x = data.x:astype(dtype), y = data.y:astype(dtype) }
  for name, values in pairs(dtype == "f32" and rows or {}) do
    dataset.require_finite(problem.where, name .. ", as f32,", values)
  end
  if problem.classifies then rows.y = classify.targets(problem, rows.y, problem:inspect(rows).shape) end
  return rows
end

---@param problem Problem
---@param data Dataset
---@return Rows
function setup.rows(problem, data)
  local rows = setup.batch(problem, data)
  if problem.functional then prepare_frm(problem, rows) end
  return rows
end

---@param problem Problem
---@param rows Rows
function setup.require_finite_start(problem, rows)
  if math.abs(problem:mean(problem.start, rows)) < math.huge then return end
  local output = problem:output(problem:model_at(problem.start), rows)
  local position = core.find_nonfinite(output)
  if not position then
    check.fail("%s: at the starting parameters the loss is not finite; rescale the data, or check the loss's domain",
      problem.where)
  end
  check.fail("%s: at its starting parameters the model gives %s for row %d", problem.where,
    text.number(output:flatten()[position]:item()), (position - 1) // (output:size() // #output) + 1)
end

return setup
