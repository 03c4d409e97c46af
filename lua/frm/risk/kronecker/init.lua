-- The Kronecker metric: H as one block for each layer, each the Kronecker product of two small matrices.
-- docs/kronecker.md has the definitions.
local block = require "frm.risk.kronecker.block"
local chunks = require "frm.tensor.chunks"
local classify = require "frm.risk.classify"
local core = require "frm.core"
local create = require "frm.tensor.create"
local jacobian = require "frm.risk.jacobian"
local layers = require "frm.risk.kronecker.layers"
local loss = require "frm.risk.loss"
local passes = require "frm.risk.passes"
local random = require "frm.tensor.random"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local kronecker = {}

---@type table<Batch, integer> for a sample of anchors, how many it stands for; a batch itself holds only its rows
kronecker.pool_sizes = setmetatable({}, { __mode = "k" })

---@class KroneckerMetric: Metric
---@field blocks Whitening[] one for each layer
---@field made_at? Tensor [1]: the training step, counted from 1, for which it was made

local ALL_OUTPUTS_BUDGET = 5e8 -- multiplications for the anchors' backward passes
local VALUES_AT_ONCE = 5e5 -- in the layers' inputs and slopes, for one part of the rows
local PARAMETERS_FOR_VALUE = 4 -- a model with many parameters takes much memory anyway, and so may take more
local PARTS_IN_BATCH = 8
local LONG_PASS = 2e9 -- multiplications on the way forward

---@param output Tensor
---@return Tensor directions each output alone
local function each_output(output)
  local outputs = output:size() // #output
  return create.eye(outputs, output:dtype()):broadcast { #output, outputs, outputs }
end

---@param output Tensor
---@return Tensor directions the sum of the outputs
local function sum_of_outputs(output)
  return create.ones({ #output, 1, output:size() // #output }, output:dtype())
end

---@param problem Problem
---@param rows Batch
---@param rng? Rng for the model
---@return LayerPlan[]
local function plan_of(problem, rows, rng)
  return core.trace(function()
    local row = { x = trace.input(rows.x), y = rows.y and trace.input(rows.y) }
    return tree.map(layers.of(problem, tree.map(problem.start, trace.input), row, sum_of_outputs, rng), layers.plan)
  end)
end

---@param plan LayerPlan[]
---@param other LayerPlan[]
---@return boolean alike one metric fits both
local function are_alike(plan, other)
  for i, layer in ipairs(plan) do
    for _, name in ipairs { "kind", "weight", "bias", "height", "turned", "channels" } do
      if not other[i] or other[i][name] ~= layer[name] then return false end
    end
  end
  return true
end

---The first call must be outside any trace. The metric is that of the model without its draws, and one that draws
---noise for its weights has other layers with them.
---@param problem Problem
---@param rows Batch
---@return LayerPlan[]
function kronecker.plan(problem, rows)
  if problem.layers then return problem.layers end
  local plan = plan_of(problem, rows)
  problem.draws_keep_layers = not problem:inspect(rows).random or are_alike(plan, plan_of(problem, rows, random.rng(0)))
  problem.layers = plan
  return plan
end

---@param problem Problem
---@param rows Batch
---@return number multiplications of one row's forward pass
---@return number values in the inputs and slopes of its layers
function kronecker.size(problem, rows)
  local multiplications, values = 0.0, 0.0
  for _, layer in ipairs(kronecker.plan(problem, rows)) do
    local is_lookup = layer.kind == "lookup"
    multiplications = multiplications + layer.positions * layer.width * (is_lookup and 1 or layer.height)
    values = values + layer.positions * (layer.width + (is_lookup and 1 or layer.channels))
  end
  return multiplications, values
end

---A compiled pass keeps its memory, so each takes only a part of what a training step does.
---@param problem Problem
---@param rows Batch
---@param directions integer
---@return integer rows
local function rows_at_once(problem, rows, directions)
  local _, values = kronecker.size(problem, rows)
  local affordable = math.max(VALUES_AT_ONCE, problem.size / PARAMETERS_FOR_VALUE)
  local count = math.max(affordable / values, (problem.options.batch or 0) / PARTS_IN_BATCH)
  return math.max(1, math.floor(math.min(count / directions, VALUES_AT_ONCE / directions ^ 2)))
end

---@param problem Problem
---@param rows Batch
---@param count integer of the rows that a pass takes
---@return boolean
local function is_long(problem, rows, count)
  return count * kronecker.size(problem, rows) >= LONG_PASS
end

---Where a backward pass for each output costs too much, each anchor gets one, of its outputs with random signs.
---The signs are always the same, so that the metric is a function of the parameters and the anchors.
---@param problem Problem
---@param anchors Batch
---@param count integer of those that are used
---@return Tensor? signs [count, 1, outputs]
local function signs_for(problem, anchors, count)
  local outputs = problem:inspect(anchors).outputs
  if outputs == 1 or count * outputs * kronecker.size(problem, anchors) <= ALL_OUTPUTS_BUDGET then return nil end
  local signs = random.rng(0):permutation(count * outputs) % 2 * 2 - 1
  return signs:reshape({ count, 1, outputs }):astype(problem.model.dtype)
end

---Needs a trace.
---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch|{ signs?: Tensor }
---@return Moments[]
local function moments_of(problem, leaves, anchors)
  local function directions_of(output)
    local root = loss.root_at(problem, output)
    if not root then return anchors.signs or each_output(output) end
    return anchors.signs and anchors.signs:matmul(root:transpose()) or root:transpose()
  end
  return tree.map(layers.of(problem, leaves, anchors, directions_of), block.moments)
end

---Needs a trace.
---@param problem Problem
---@param moments Moments[]
---@param anchors integer|Tensor their number
---@param doubt number|Tensor as block.whitening takes it
---@return KroneckerMetric
local function from_moments(problem, moments, anchors, doubt)
  local total = core.tensor(0)
  for _, layer in ipairs(moments) do total = total + layer.trace:astype "f64" end
  local ridge = (total + total:eq(0)) * (problem.damping / problem.adapted_size / anchors)
  local blocks = tree.map(problem.layers, function(layer, i)
    return block.whitening(layer, moments[i], anchors, ridge, doubt)
  end)
  return { solver = "kronecker", blocks = blocks }
end

---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param chosen Tensor their positions
---@param signs? Tensor
---@return Moments[]
local function moments_by_parts(problem, leaves, anchors, chosen, signs)
  local size = rows_at_once(problem, anchors, signs and 1 or problem:inspect(anchors).outputs)
  local pass = {
    name = "moments", is_long = is_long(problem, anchors, #chosen),
    of_part = function(at, part) return moments_of(problem, at, part) end,
  }
  return passes.make(problem, pass, function(of_part)
    local sums, structure
    for part in chunks.each({ positions = chosen, signs = signs }, size) do
      local rows = chunks.take({ x = anchors.x, y = anchors.y }, part.positions)
      rows.signs = part.signs
      local moments
      moments, structure = tree.flatten(of_part(leaves, rows))
      for i, sum in ipairs(sums or {}) do moments[i] = sum + moments[i] end
      sums = moments
    end
    return tree.build(structure, sums)
  end)
end

---Within a trace it takes all the anchors at once, and can be differentiated.
---@param problem Problem
---@param leaves Tensor[]
---@param anchors Batch
---@param chosen? Tensor outside a trace, the positions of the anchors to use
---@return KroneckerMetric
function kronecker.metric(problem, leaves, anchors, chosen)
  local count = #(chosen or anchors.x)
  local signs = signs_for(problem, anchors, count)
  problem.solver = "kronecker"
  problem.row_cost = problem:inspect(anchors).outputs * problem.adapted_size
  if core.tracing() then
    local moments = moments_of(problem, leaves, { x = anchors.x, y = anchors.y, signs = signs })
    return from_moments(problem, moments, count, 0)
  end
  local sums = moments_by_parts(problem, leaves, anchors, chosen or create.range(count), signs)
  local pass = {
    name = "whitening", is_long = is_long(problem, anchors, count),
    of_part = function(moments, number, doubt) return from_moments(problem, moments, number, doubt) end,
  }
  -- A sample misses some directions. Without this, the rows outside it would get far larger spreads than those in it.
  local doubt = (1 - count / (kronecker.pool_sizes[anchors] or #anchors.x)) / count
  return passes.make(problem, pass, function(finish) return finish(sums, count, doubt) end)
end

---@param problem Problem
---@param rows Batch
---@return integer directions the side of each row's spread
function kronecker.directions(problem, rows)
  if problem.classifies and problem.options.margin ~= "one_against_rest" then return 1 end
  return problem:inspect(rows).outputs
end

---@class KroneckerPass
---@field spread Spread
---@field output Tensor
---@field layers TracedLayer[]
---@field formed boolean[] for each layer, whether its rows' gradients were formed

---One forward and one backward pass. Needs a trace.
---@param self KroneckerMetric
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch
---@param given { rng?: Rng, trains?: boolean } the pass will also give a training step its gradient
---@return KroneckerPass
function kronecker.pass(self, problem, leaves, rows, given)
  local directions = kronecker.directions(problem, rows)
  local function directions_of(output)
    if not problem.classifies or directions > 1 then return each_output(output) end -- signs change no variance
    local logits = core.op.variable(output)
    local margins = classify.margins(logits, rows.y, problem.options.margin)
    return trace.gradients(margins, create.ones(margins:shape()), { logits })[1]:unsqueeze(2)
  end
  local found, output = layers.of(problem, leaves, rows, directions_of, given.rng)
  local formed, total = {}, nil
  for i, layer in ipairs(found) do
    formed[i] = block.route(layer, directions, given.trains)
    local part = block.spread(layer, self.blocks[i], formed[i])
    total = total and total + part or part
  end
  return { spread = { matrix = total }, output = output, layers = found, formed = formed }
end

---@param self KroneckerMetric
---@param problem Problem
---@param leaves Tensor[]
---@param rows Batch any number
---@return Spread
function kronecker.spreads(self, problem, leaves, rows)
  local size = rows_at_once(problem, rows, kronecker.directions(problem, rows))
  local pass = {
    name = "kronecker spread", is_long = is_long(problem, rows, #rows.x),
    of_part = function(measure, at, part) return kronecker.pass(measure, problem, at, part, {}).spread end,
  }
  return passes.make(problem, pass, function(of_part)
    return chunks.map({ x = rows.x, y = rows.y }, size, function(part) return of_part(self, leaves, part) end)
  end)
end

---With W the whitening of all layers, M^-1 v is the gradient of |W v|^2 / 2. Needs a trace.
---@param self KroneckerMetric
---@param problem Problem
---@param vectors Tensor [n, P]
---@return Tensor solved
function kronecker.solve(self, problem, vectors)
  local variable = core.op.variable(vectors)
  local by_position = {}
  for i, part in ipairs(problem:unflatten(variable, problem.adapted)) do by_position[problem.adapted[i]] = part end
  local squares = core.tensor(0, vectors:dtype())
  for i, layer in ipairs(problem.layers) do
    local offsets = layer.bias and by_position[layer.bias]
    for _, piece in ipairs(block.whiten(layer, self.blocks[i], by_position[layer.weight], offsets)) do
      squares = squares + piece:square():sum()
    end
  end
  return trace.gradients(squares, 0.5, { variable })[1]
end

---For a caller that has formed the Jacobians anyway. Needs a trace.
---@param self KroneckerMetric
---@param problem Problem
---@param blocks Jacobian
---@return Tensor
function kronecker.spread(self, problem, blocks)
  local dense = jacobian.dense(blocks)
  return jacobian.row_products(kronecker.solve(self, problem, jacobian.stacked(blocks)):reshape(dense:shape()), dense)
end

return kronecker
