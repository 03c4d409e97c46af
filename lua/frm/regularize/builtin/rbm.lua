-- The restricted Boltzmann machine's heuristic likelihood (Eq. 13 and 14 of the paper). h is an frm.nn.rbm.
local check = require "frm.base.check"
local frm = require "frm"

---@class frm.rbm
local M = {}

local MOST_ENUMERATED = 12

---@param bits Tensor [a, width]
---@param logits Tensor [b, width]
---@return Tensor log_probability [a, b] of each row of bits under each row of logits
local function log_chances(bits, logits)
  return bits:matmul(logits:transpose()) - logits:softplus():sum(2)
end

---@param x Tensor
---@param hidden Tensor logits [rows, units]
---@param visible fun(z: Tensor): Tensor logits
---@return Tensor
local function enumerated(x, hidden, visible)
  local units, rows = hidden:shape()[2], #x
  local states = frm.range(0, (1 << units) - 1):unsqueeze(2) / 2 ^ frm.range(0, units - 1)
  states = (states:floor() - (states / 2):floor() * 2):astype(x:dtype())
  local others = (1 - frm.eye(rows, x:dtype())) / (rows - 1)
  local prior = others:matmul(log_chances(states, hidden):exp():transpose())
  return -(log_chances(x, visible(states)) + (prior + 1e-30):log()):logsumexp(2):mean()
end

---One draw of z for each row. A draw's score is weighed by how much the loss owes to it, against
---the same batch without it.
---@param x Tensor
---@param hidden Tensor
---@param visible fun(z: Tensor): Tensor
---@param rng Rng
---@return Tensor
local function sampled(x, hidden, visible, rng)
  local rows, z = #x, rng:bernoulli(hidden:shape(), hidden:sigmoid())
  local own = frm.eye(rows, x:dtype())
  local chances = own:where(-1e30, log_chances(x, visible(z)))
  local owed = own:where(0, (1 - chances:softmax(2)):maximum(1e-6):log() + math.log((rows - 1) / (rows - 2))):mean(1)
  local score = (z * hidden - hidden:softplus()):sum(2)
  return math.log(rows - 1) - chances:logsumexp(2):mean()
    + (owed:stop_gradient() * (score - score:stop_gradient())):sum()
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
  options = check.options("rbm", options, { eta = "positive", sample = "boolean" })
  if not (type(h) == "table" and h.params and h.params.bias and h.params.weight) then
    check.fail "rbm: h must come from frm.nn.rbm"
  end
  local weight, eta = h.params.weight, options.eta
  local estimate = (options.sample or weight:shape()[2] > MOST_ENUMERATED) and sampled or enumerated
  return frm.regularizer {
    name = "rbm", g = { bias = frm.zeros { #weight }, weight = eta and weight },
    loss = function(own, g, x, rng)
      if #x < 3 then check.fail("rbm: each row is explained by the others, so a batch needs 3 rows, not %d", #x) end
      if x:size() ~= #x * #weight then check.fail("rbm: h has %d inputs, but a row has %d", #weight, x:size() // #x) end
      local p = own.params
      local loss = estimate(x, x:matmul(p.weight) + p.bias,
        function(z) return z:matmul((g.weight or p.weight):transpose()) + g.bias end, rng)
      return eta and loss + (p.weight - g.weight):square():sum() * eta or loss
    end,
  }
end

return M
