-- The restricted Boltzmann machine's heuristic likelihood (Eq. 13 and 14 of the paper). h is an frm.nn.rbm.
local frm = require "frm"

---@class frm.regularizers
local M = {}

local MOST_ENUMERATED = 12
local IMPOSSIBLE = -1e30 -- the log of a chance of 0
local LEAST_PRIOR = 1e-30
local LEAST_REMAINDER = 1e-6 -- of a row's chance, once the draw that explains it best is taken away

---@param bits Tensor [a, width]
---@param logits Tensor [b, width]
---@return Tensor log_probability [a, b] of each row of bits under each row of logits
local function log_chances(bits, logits)
  return bits:matmul(logits:transpose()) - logits:softplus():sum(2)
end

---@param units integer
---@param dtype Dtype
---@return Tensor codes [2 ^ units, units], every row of 0s and 1s
local function all_codes(units, dtype)
  local shifted = frm.range(0, (1 << units) - 1):unsqueeze(2) / 2 ^ frm.range(0, units - 1)
  return (shifted:floor() - (shifted / 2):floor() * 2):astype(dtype)
end

---@param x Tensor
---@param hidden Tensor logits [rows, units]
---@param visible fun(z: Tensor): Tensor logits
---@return Tensor
local function enumerated(x, hidden, visible)
  local rows = #x
  local codes = all_codes(hidden:shape()[2], x:dtype())
  local mean_of_others = (1 - frm.eye(rows, x:dtype())) / (rows - 1)
  local prior = mean_of_others:matmul(log_chances(codes, hidden):exp():transpose())
  local joint = log_chances(x, visible(codes)) + (prior + LEAST_PRIOR):log()
  return -joint:logsumexp(2):mean()
end

---One draw of z for each row. A draw's score is weighed by how much the loss owes to it, against
---the same batch without it.
---@param x Tensor
---@param hidden Tensor
---@param visible fun(z: Tensor): Tensor
---@param rng Rng
---@return Tensor
local function sampled(x, hidden, visible, rng)
  local rows = #x
  local z = rng:bernoulli(hidden:shape(), hidden:sigmoid())
  local is_same_row = frm.eye(rows, x:dtype())
  local chances = is_same_row:where(IMPOSSIBLE, log_chances(x, visible(z)))
  local remainder = (1 - chances:softmax(2)):maximum(LEAST_REMAINDER)
  local owed = is_same_row:where(0, remainder:log() + math.log((rows - 1) / (rows - 2))):mean(1)
  local score = (z * hidden - hidden:softplus()):sum(2)
  local loss = math.log(rows - 1) - chances:logsumexp(2):mean()
  local through_draws = (owed:stop_gradient() * (score - score:stop_gradient())):sum() -- 0, but it has a gradient
  return loss + through_draws
end

---Minus the log of the mean of p(x | z) over the codes z of the batch's other rows, for x of 0s and 1s. With
---`eta`, a second matrix F decodes, at a cost of eta |W - F|^2. All codes are summed over up to 12 units;
---beyond that, or with `sample`, they are drawn.
---
---    frm.regularizers.rbm(frm.nn.rbm(9, 4), { eta = 0.1 })
---@param h Model
---@param options? { eta?: number, sample?: boolean }
---@return Regularizer
function M.rbm(h, options)
  options = frm.check_options("rbm", options, { eta = "positive", sample = "boolean" })
  local is_rbm = type(h) == "table" and h.params and h.params.bias and h.params.weight
  if not is_rbm then frm.fail "rbm: h must come from frm.nn.rbm" end
  local inputs, units = table.unpack(h.params.weight:shape())
  local estimate = enumerated
  if options.sample or units > MOST_ENUMERATED then estimate = sampled end
  local decoder = { bias = frm.zeros { inputs } }
  if options.eta then decoder.weight = h.params.weight end
  return frm.regularizer {
    name = "rbm",
    g = decoder,
    loss = function(machine, g, x, rng)
      if #x < 3 then frm.fail("rbm: each row is explained by the others, so a batch needs 3 rows, not %d", #x) end
      if x:size() ~= #x * inputs then frm.fail("rbm: h has %d inputs, but a row has %d", inputs, x:size() // #x) end
      local p = machine.params
      local decoding = g.weight or p.weight
      local function visible(z) return z:matmul(decoding:transpose()) + g.bias end
      local loss = estimate(x, x:matmul(p.weight) + p.bias, visible, rng)
      if not options.eta then return loss end
      return loss + (p.weight - g.weight):square():sum() * options.eta
    end,
  }
end

return M
