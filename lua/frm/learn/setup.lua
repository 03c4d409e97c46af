-- From the arguments of frm.fit and its relatives to a checked problem and its data.
local check = require "frm.check"
local core = require "frm.core"
local dataset = require "frm.data.dataset"
local Metric = require "frm.learn.metric"
local model = require "frm.model"
local Problem = require "frm.learn.problem"
local risk = require "frm.learn.risk"
local text = require "frm.text"
local trace = require "frm.trace"

local setup = {}

---@class FitOptions
---@field risk? "erm"|"frm" "erm" by default
---@field anchors? Array the inputs that stand for P(x); by default the training inputs
---@field damping? number by default 0 for a linear model or one of up to 32 parameters, else 0.1
---@field floor? number added to each row's spread
---@field scale? number the noise level; fitted by default, and 1 in the paper's Eq. 9
---@field adapt? string|string[] the parameters that vary from row to row; by default all
---@field solver? "auto"|"primal"
---@field metric_gradient? boolean follow the exact gradient, rather than hold the spreads fixed
---@field optimizer? "auto"|"lm"|"adam"|"sgd" by default no learning rate is needed where that can be
---@field steps? integer
---@field rate? number
---@field momentum? number SGD's, or Adam's first; 0.9 by default
---@field batch? integer rows in a step; by default all
---@field refresh? integer steps between new spreads
---@field seed? integer
---@field quiet? boolean keep the notes in fit.notes, without printing them

setup.RISK_OPTIONS = {
  risk = { "erm", "frm" }, anchors = "array", damping = "nonnegative", floor = "nonnegative", scale = "positive",
  adapt = "any", solver = { "auto", "primal" }, seed = "integer", quiet = "boolean", metric_gradient = "boolean",
}

setup.FIT_OPTIONS = check.merge(setup.RISK_OPTIONS, {
  optimizer = { "auto", "lm", "adam", "sgd" }, steps = "count", rate = "positive", momentum = "fraction",
  batch = "count", refresh = "count",
})

---@class Rows data in the model's element type
---@field x Tensor
---@field y Tensor
---@field anchors? Tensor

---@param problem Problem
---@param data Dataset
---@return Rows
function setup.rows(problem, data)
  local where, dtype, given = problem.where, problem.model.dtype, problem.options.anchors
  local rows = { x = data.x:astype(dtype), y = data.y:astype(dtype) }
  if problem.options.risk ~= "frm" then return rows end
  if given then
    rows.anchors = model.as_rows(getmetatable(given) == dataset.methods and given.x or given, dtype)
    dataset.require_finite(where, "anchors", rows.anchors)
    if #rows.anchors == 0 or core.signature(rows.anchors[1]) ~= core.signature(rows.x[1]) then
      check.fail("%s: the anchors have shape %s, but x has shape %s", where, text.shape(rows.anchors:shape()),
        text.shape(rows.x:shape()))
    end
  end
  problem:require_separate_rows(rows.x)
  problem.damping = risk.damping(problem, rows.x)
  return rows
end

---@param problem Problem
---@param leaves Tensor[]
---@param x Tensor
---@param chosen? integer[] by default the adapted parameters
---@return Tensor jacobian [rows, outputs, parameters]
function setup.jacobian(problem, leaves, x, chosen)
  return trace.staged(function(at)
    return Problem.join(select(2, problem:linearize(at.leaves, at.x, chosen or problem.adapted)))
  end) { leaves = leaves, x = x }
end

---Without damping, a row that the anchors do not span would need an infinite spread.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Rows
function setup.require_spanned(problem, leaves, rows)
  if not rows.anchors or problem.damping > 0 then return end
  local row = Metric.first_outside(setup.jacobian(problem, leaves, rows.anchors), setup.jacobian(problem, leaves, rows.x))
  if row then
    check.fail("%s: row %d moves in a direction that no anchor does; set damping above 0, or give more anchors",
      problem.where, row)
  end
end

---@param problem Problem
---@param rows Rows
function setup.require_finite_start(problem, rows)
  if problem:error(problem.start, rows) < math.huge then return end
  local prediction = problem:model_at(problem.start)(rows.x)
  local position = core.find_nonfinite(prediction)
  if not position then check.fail("%s: the squared error overflows; rescale the data", problem.where) end
  check.fail("%s: at its starting parameters the model gives %s for row %d", problem.where,
    text.number(prediction:flatten()[position]:item()), (position - 1) // (prediction:size() // #prediction) + 1)
end

return setup
