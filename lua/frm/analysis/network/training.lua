-- Trains a small network by Levenberg-Marquardt, with penalties on its squared weights. The rows set the
-- penalties, by MacKay's evidence rule, so none need be held back and there is nothing for a user to tune.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local forms = require "frm.fit.table.forms"
local lenient = require "frm.tensor.lenient"

local training = {}

training.ROWS_AT_ONCE = 4096 -- whose slopes are held in memory

local FIRST_PENALTY = 1
local CAUTION = 2 -- times the rule's penalties, which are too weak when the noise is unequal or has long tails
local WARM_STEPS = 5 -- before the penalties move: weights that have learned nothing yet would be penalized away
local LEAST_PENALTY, MOST_PENALTY = 1e-6, 1e3
local LARGEST_CHANGE = 2 -- of a penalty in one step, as a factor
local FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e-9, 1e4 -- for each row
local SETTLED, CALM_STEPS = 1e-3, 3 -- so many steps in a row that gain less than this share end the training
local JITTER = 1e-10 -- for each row

---@class NetworkState
---@field theta Tensor
---@field penalties Tensor for each set of weights: the noise's variance over that of its weights
---@field damping number

---@class NetworkRows
---@field x Tensor
---@field y Tensor [rows]
---@field roots Tensor that each residual is multiplied by: the root of its weight, over the target's unit

---@class Tangent the network near its weights, in those units
---@field residuals Tensor
---@field gram Tensor J'J
---@field pull Tensor J' residuals

---@param form Form
---@return NetworkState state that no row has shaped
function training.start(form)
  local subject = forms.parametric(form)
  return {
    theta = subject.flatten(subject.start), penalties = create.full({ #form.prior.sets }, FIRST_PENALTY),
    damping = FIRST_DAMPING,
  }
end

---@param form Form
---@param theta Tensor
---@param rows NetworkRows
---@return Tangent
local function tangent_at(form, theta, rows)
  local gram, pull = core.tensor(0), core.tensor(0)
  local residuals = chunks.map(rows, training.ROWS_AT_ONCE, function(part)
    local value, columns = forms.linearize(form, theta, part.x)
    local misses, design = (part.y - value) * part.roots, columns * part.roots:unsqueeze(2)
    gram = gram + core.op.matmul(design, design, { first = true })
    pull = pull + misses:matmul(design)
    return misses
  end)
  return { residuals = residuals, gram = gram, pull = pull }
end

---@param tangent Tangent
---@param diagonal Tensor
---@return Tensor lower the Cholesky factor of J'J plus that diagonal
local function factor(tangent, diagonal)
  return lenient.cholesky(tangent.gram + create.eye(#diagonal) * (diagonal + JITTER * #tangent.residuals))
end

---@param form Form
---@param state NetworkState
---@param tangent Tangent
---@return Tensor root T, where T T' is the inverse of J'J plus the penalties
---@return Tensor determined for each set of weights, how many the rows settle, rather than the penalty
local function posterior(form, state, tangent)
  local decay = state.penalties:matmul(form.prior.sets)
  local root = factor(tangent, decay):solve_lower(create.eye(#decay), true)
  return root, form.prior.sets:matmul(1 - decay * root:square():sum(2))
end

---@param form Form
---@param state NetworkState
---@param tangent Tangent
local function update_penalties(form, state, tangent)
  local _, determined = posterior(form, state, tangent)
  local spare = math.max(#tangent.residuals - 1 - determined:sum():item(), 1)
  local noise = tangent.residuals:square():sum() / spare
  local wanted = CAUTION * noise * determined / (form.prior.sets:matmul(state.theta:square()) + JITTER)
  state.penalties = wanted:clip(state.penalties / LARGEST_CHANGE, state.penalties * LARGEST_CHANGE)
    :clip(LEAST_PENALTY, MOST_PENALTY)
end

---@param form Form
---@param state NetworkState which it moves
---@param rows NetworkRows
---@param tangent Tangent
---@return number gain as a share of the penalized squares; 0 if no step lowers them
local function step(form, state, rows, tangent)
  local decay = state.penalties:matmul(form.prior.sets)
  local function cost(theta, residuals) return (residuals:square():sum() + decay:matmul(theta:square())):item() end
  local before, downhill = cost(state.theta, tangent.residuals), tangent.pull - decay * state.theta
  while state.damping < MOST_DAMPING do
    local lower = factor(tangent, decay + state.damping * #rows.y)
    local theta = state.theta + lower:solve_lower(lower:solve_lower(downhill), true)
    local after = cost(theta, (rows.y - forms.value(form, theta, rows.x)) * rows.roots)
    if after < before then
      state.theta, state.damping = theta, math.max(state.damping / 3, LEAST_DAMPING)
      return 1 - after / before
    end
    state.damping = state.damping * 4
  end
  state.damping = FIRST_DAMPING
  return 0
end

---@class NetworkSchedule
---@field steps integer at most
---@field is_fresh? boolean the weights have learned nothing yet
---@field watch fun() called at each step

---@param form Form
---@param from NetworkState
---@param rows NetworkRows
---@param schedule NetworkSchedule
---@return NetworkState
function training.run(form, from, rows, schedule)
  local state, calm = check.merge(from), 0
  for taken = 1, schedule.steps do
    schedule.watch()
    local tangent = tangent_at(form, state.theta, rows)
    local is_warm = not schedule.is_fresh or taken > WARM_STEPS
    if is_warm then update_penalties(form, state, tangent) end
    calm = step(form, state, rows, tangent) < SETTLED and is_warm and calm + 1 or 0
    if calm == CALM_STEPS then break end
  end
  return state
end

---@param form Form
---@param state NetworkState
---@param rows NetworkRows
---@return Tensor root of the weights' covariance, over the variance of a residual times its root
---@return number rank the effective number of weights
function training.uncertainty(form, state, rows)
  local root, determined = posterior(form, state, tangent_at(form, state.theta, rows))
  return root, determined:sum():item() + 1
end

return training
