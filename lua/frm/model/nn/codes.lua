-- Representations that belong to a regularizer: sparse codes, and the hidden units of an RBM.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local lenient = require "frm.tensor.lenient"
local model = require "frm.model"
local reshaping = require "frm.tensor.reshaping"
local weights = require "frm.model.weights"

---@class frm.nn
local M = {}

local RIDGE = { f64 = 1e-10, f32 = 1e-5 } -- so that two equal atoms leave the system solvable

---@param x Tensor [rows, inputs]
---@param chosen Tensor [rows, picks, inputs] each row's atoms
---@return Tensor coefficients [rows, picks, 1] by least squares; 0 for an atom that is 0
local function regress(x, chosen)
  local ridge = create.eye(chosen:shape()[2], x:dtype()) * RIDGE[x:dtype()]
  local gram = chosen:matmul(chosen:transpose()) + ridge
  return lenient.solve(gram, chosen:matmul(x:unsqueeze(3)))
end

---Orthogonal matching pursuit, unrolled: every row takes all rounds, and a mask drops those after it has stopped.
---@param x Tensor
---@param atoms Tensor [count, inputs]
---@param most integer
---@param penalty number
---@return Tensor code [rows, count]
local function pursue(x, atoms, most, penalty)
  local directions = atoms:normalize():transpose()
  local atom_numbers = create.range(#atoms):astype(x:dtype())
  local taken = create.zeros({ 1, #atoms }, x:dtype())
  local residual = x
  local picks = {} -- for each round, the atom that each row took: [rows, 1]
  local kept = {} -- for each round, 1 for the rows that have not stopped
  for round = 1, most do
    local likeness = residual:matmul(directions):abs()
    picks[round] = taken:where(-1, likeness):argmax(2, true)
    taken = taken + picks[round]:eq(atom_numbers):astype(x:dtype())
    local chosen = atoms:take(reshaping.concat(picks, 2))
    local next_residual = x - (regress(x, chosen) * chosen):sum(2)
    local gain = (residual:square() - next_residual:square()):sum(2, true)
    kept[round] = gain:gt(penalty)
    if round > 1 then kept[round] = kept[round - 1] * kept[round] end
    residual = next_residual
  end
  local positions = reshaping.concat(picks, 2)
  local mask = reshaping.concat(kept, 2)
  local coefficients = regress(x, atoms:take(positions) * mask:unsqueeze(3)):squeeze(3)
  return (coefficients * mask):scatter(positions, 2, #atoms)
end

---@class Pursuit: Model
---@field penalty number

---A sparse code z that makes |x - z atoms|^2 + penalty |z|_0 small. Atoms are added one at a time, up to `most`
---(3), while each lowers the squared error by more than the penalty (0.01).
---
---    frm.nn.pursuit(3, 5, { most = 2 }) { { 1, 2, 3 } }
---@param inputs integer
---@param atoms integer
---@param options? { most?: integer, penalty?: number, dtype?: Dtype, seed?: Rng|integer }
---@return Pursuit
function M.pursuit(inputs, atoms, options)
  check.value("frm.nn.pursuit", "the number of inputs", inputs, "count!")
  check.value("frm.nn.pursuit", "the number of atoms", atoms, "count!")
  options = check.options("frm.nn.pursuit", options,
    { most = "count", penalty = "nonnegative", dtype = weights.DTYPES, seed = "any" })
  local most = math.min(options.most or 3, inputs, atoms)
  local penalty = options.penalty or 0.01
  local start = weights.stream("frm.nn.pursuit", options.seed):normal { atoms, inputs }
  local self = model.public.model {
    params = { atoms = start / start:norm(2, true) },
    dtype = options.dtype,
    forward = function(p, x) return pursue(x, p.atoms:astype(x:dtype()), most, penalty) end,
  }
  ---@cast self Pursuit
  self.penalty = penalty
  return self
end

---The chance that each hidden unit of a restricted Boltzmann machine is on: sigmoid(x weight + bias).
---
---    frm.nn.rbm(3, 2) { { 1, 0, 1 } }
---@param inputs integer
---@param units integer
---@param options? { gain?: number, dtype?: Dtype, seed?: Rng|integer }
---@return Model
function M.rbm(inputs, units, options)
  check.value("frm.nn.rbm", "the number of inputs", inputs, "count!")
  check.value("frm.nn.rbm", "the number of units", units, "count!")
  options = check.options("frm.nn.rbm", options, { gain = "number", dtype = weights.DTYPES, seed = "any" })
  return model.public.model {
    params = weights.new("frm.nn.rbm", { inputs, units }, options),
    dtype = options.dtype,
    forward = function(p, x) return (x:matmul(p.weight) + p.bias):sigmoid() end,
  }
end

return M
