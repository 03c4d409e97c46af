-- A training step under the Kronecker metric, for a risk that sees one number of each row: its margin, or its only
-- output. That number's backward pass gives the row's spread. Times the risk's slope by that number, the same pass
-- gives the row's part of the gradient, so the model is run only once each way.
local axes = require "frm.tensor.axes"
local block = require "frm.risk.kronecker.block"
local check = require "frm.base.check"
local core = require "frm.core"
local graphs = require "frm.risk.graphs"
local kronecker = require "frm.risk.kronecker"
local metric = require "frm.risk.metric"
local objective = require "frm.risk.objective"
local spreads = require "frm.risk.spreads"
local trace = require "frm.tensor.trace"

local step = {}

---@param problem Problem
---@param rows Rows
---@return boolean
function step.suits(problem, rows)
  local holds_frm_spreads = problem.risk.spreads == spreads.functional and not problem.exact
  if not (holds_frm_spreads and metric.is_kronecker(problem)) then return false end
  return kronecker.directions(problem, rows) == 1 and problem.draws_keep_layers == true
end

---@param pass KroneckerPass
---@param leaves Tensor[]
---@param pulls Tensor [rows, 1]
---@return Tensor linear a function of the adapted leaves, whose gradient is the sum of the rows' times their pulls
local function pulled_back(pass, leaves, pulls)
  local total = core.tensor(0, pulls:dtype())
  local function add(position, gradient)
    local leaf = leaves[position]
    total = total + (leaf * gradient:reshape(leaf:shape()):stop_gradient()):sum()
  end
  for i, layer in ipairs(pass.layers) do
    add(layer.weight, block.pulled(layer, pulls, pass.formed[i]))
    if layer.bias then add(layer.bias, core.op.chain_matmul(pulls, layer.offsets:squeeze(2), { first = true })) end
  end
  return total
end

---Needs a trace.
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param given Scoring with the metric
---@return Tensor value of the risk
---@return Tensor stand_in of no meaning itself, but with the risk's gradient when the spreads are held fixed
function step.value(problem, leaves, rows, given)
  local held = axes.join(leaves)
  for _, position in ipairs(problem.adapted) do held[position] = leaves[position]:stop_gradient() end
  local pass = kronecker.pass(given.metric, problem, held, rows, { rng = given.rng, trains = true })
  local weights = graphs.weighting(problem, { matrix = pass.spread.matrix:stop_gradient() }, given.steady_mean)
  local quantity = core.op.variable(graphs.quantity_of(problem, pass.output, rows.y))
  local value = objective.of_quantity(problem, leaves, quantity, rows.y, check.merge(given, { weights = weights }))
  local pulls = trace.gradients(value, 1, { quantity })[1]:reshape { -1, 1 }
  return value, value + pulled_back(pass, leaves, pulls):astype(value:dtype())
end

return step
