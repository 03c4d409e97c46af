-- One layer's block of the Kronecker metric, and its part of each row's spread. docs/kronecker.md has the
-- definitions. These functions need a trace.
local core = require "frm.core"
local create = require "frm.tensor.create"
local factor = require "frm.risk.kronecker.factor"
local jacobian = require "frm.risk.jacobian"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"
local uses = require "frm.risk.uses"

local block = {}

---@class Moments sums over anchors
---@field inputs? KroneckerFactor A, before it is scaled
---@field sum? Tensor of the weighted inputs: the bias's row of A
---@field mass? Tensor of their weights: the last element of that row
---@field slopes KroneckerFactor B, likewise
---@field trace Tensor of the layer's block of H

---@class Whitening a map under which the layer's block of M is the identity. With no fields it changes nothing
---@field inputs? KroneckerFactor
---@field slopes? KroneckerFactor
---@field centre? Tensor is taken from each input first, which makes the weight independent of the bias
---@field bias? Tensor [1]: the whitened input of the bias

local LARGEST_OWN = 64 -- a larger parameter of no known kind keeps only the diagonal of its block
local TINY = 1e-30 -- keeps the slope of a root finite
local MOVE = 20 -- multiplications that take as long as writing a value and reading it again

---@param total Tensor?
---@param part Tensor
---@return Tensor
local function plus(total, part)
  return total and total + part or part
end

---@param layer TracedLayer
---@param of_use fun(use: Use): Tensor
---@param axis integer of the positions
---@return Tensor joined
local function over_uses(layer, of_use, axis)
  return reshaping.concat(tree.map(layer.uses, of_use), axis)
end

---@param layer TracedLayer
---@return Tensor slopes [rows, directions, positions, b]
local function slopes_of(layer)
  if layer.kind == "own" then return layer.gradients:unsqueeze(3) end
  return over_uses(layer, function(use) return use.slopes end, 3)
end

---@param layer LayerPlan
---@param use Use
---@return Tensor vectors [rows, any, channels]: those that the factor A describes
local function vectors_of(layer, use)
  if not use.window or layer.channels < layer.height then return use.inputs end
  return uses.patches(use.window, use.inputs):reshape { #use.inputs, -1, layer.height }
end

---A row's gradient is whitened and measured either as a matrix, or through the products of its positions.
---@param layer LayerPlan
---@param directions integer
---@param is_wanted? boolean the matrices would also serve a training step
---@return boolean is_formed the first way is the cheaper
---@return number multiplications for each row
function block.route(layer, directions, is_wanted)
  local positions, height, width = layer.positions + 0.0, layer.height, layer.width
  if layer.kind == "own" then return true, directions * width * MOVE end
  local is_lookup = layer.kind == "lookup"
  local by_inputs, by_slopes = is_lookup and 1 or factor.cost(layer.channels), factor.cost(width)
  local forming = (is_lookup or is_wanted) and 0 or positions
  local formed = directions * height * width * (forming + by_inputs + by_slopes + 3 * MOVE)
  local inputs = is_lookup and 0 or layer.channels * by_inputs + height * (MOVE + positions)
  local paired = positions * (inputs + directions * width * (by_slopes + MOVE + positions) + positions * MOVE)
  return formed <= paired, math.min(formed, paired)
end

---@param layer LayerPlan
---@param whitening Whitening
---@param gradients Tensor [..., a * b]
---@param offsets? Tensor [..., b]
---@return Tensor[] pieces of the whitened gradients, each with the leading axes as one
function block.whiten(layer, whitening, gradients, offsets)
  local count = gradients:size() // (layer.height * layer.width)
  local matrices = layer.turned and gradients:reshape({ count, layer.width, -1 }):transpose() or gradients
  matrices = matrices:reshape { count, -1, layer.channels, layer.width }
  offsets = offsets and offsets:reshape { count, 1, 1, -1 }
  if whitening.centre then matrices = matrices - whitening.centre:unsqueeze(2) * offsets end
  local pieces = offsets and factor.whiten(whitening.slopes, offsets * (whitening.bias or 1)) or {}
  for _, half in ipairs(factor.whiten(whitening.slopes, matrices)) do
    for _, piece in ipairs(factor.whiten_columns(whitening.inputs, half)) do table.insert(pieces, piece) end
  end
  return pieces
end

---@param layer TracedLayer
---@param whitening Whitening
---@return Tensor gram of the whitened inputs, [rows, positions, positions]
local function gram_of_inputs(layer, whitening)
  if layer.kind == "lookup" then
    local items = over_uses(layer, function(use) return use.inputs end, 2)
    local same = items:unsqueeze(3):eq(items:unsqueeze(2)):astype(layer.gradients:dtype())
    return whitening.inputs and same * whitening.inputs[1]:take(items):square():unsqueeze(3) or same
  end
  local centres = whitening.centre and factor.whiten(whitening.inputs, whitening.centre:unsqueeze(1))
  local stretches = tree.map(layer.uses, function(use)
    return factor.whiten(whitening.inputs, vectors_of(layer, use))
  end)
  local gram
  for i = 1, #stretches[1] do
    local inputs = reshaping.concat(tree.map(layer.uses, function(use, j)
      local white = stretches[j][i]
      if layer.channels < layer.height then white = uses.patches(use.window, white) end
      if centres then white = white - centres[i] end
      return white:reshape { #white, white:shape()[2], -1 }
    end), 2)
    gram = plus(gram, jacobian.row_products(inputs, inputs))
  end
  if not layer.bias then return gram end
  return gram + (whitening.bias and whitening.bias:square() or 1)
end

---@param layer TracedLayer
---@param whitening Whitening
---@return Tensor spread
local function spread_by_pairs(layer, whitening)
  local rows, directions = table.unpack(layer.gradients:shape())
  local gram = gram_of_inputs(layer, whitening):unsqueeze(2)
  local stretches = factor.whiten(whitening.slopes, slopes_of(layer))
  local total
  if directions == 1 then
    for _, slopes in ipairs(stretches) do total = plus(total, jacobian.row_products(slopes, slopes)) end
    local products = jacobian.row_products(total:reshape { rows, 1, -1 }, gram:reshape { rows, 1, -1 })
    return products:maximum(0) -- only rounding can make it negative
  end
  local flat = { rows, directions, -1 }
  for _, slopes in ipairs(stretches) do
    total = plus(total, jacobian.row_products(gram:matmul(slopes):reshape(flat), slopes:reshape(flat)))
  end
  return total
end

---@param layer TracedLayer
---@param whitening Whitening
---@param is_formed boolean see block.route
---@return Tensor spread this layer's part of J M^-1 J', [rows, directions, directions]
function block.spread(layer, whitening, is_formed)
  if not is_formed then return spread_by_pairs(layer, whitening) end
  local rows, directions = table.unpack(layer.gradients:shape())
  local total
  for _, piece in ipairs(block.whiten(layer, whitening, layer.gradients, layer.offsets)) do
    local flat = piece:reshape { rows, directions, -1 }
    total = plus(total, jacobian.row_products(flat, flat))
  end
  return total
end

---Each input counts by the squared length of its slopes, and each slope by that of its input. The product of the two
---factors is then nearer to H than that of plain moments.
---@param layer TracedLayer
---@return Moments moments of these rows
function block.moments(layer)
  local slopes = slopes_of(layer)
  local is_formed = block.route(layer, slopes:shape()[2])
  local moments = { trace = block.spread(layer, {}, is_formed):trace():sum() }
  local weights = slopes:square():sum { 2, 4 }
  if layer.kind == "lookup" then
    local items = over_uses(layer, function(use) return use.inputs end, 2):flatten()
    moments.inputs = { core.op.scatter(weights:flatten(), items, { axis = 1, shape = { layer.height } }) }
  elseif layer.kind ~= "own" then
    local vectors = over_uses(layer, function(use) return vectors_of(layer, use) end, 2)
    local flat = vectors:reshape { -1, layer.channels }
    if layer.channels == layer.height then
      local lengths = (vectors:square():sum(3, true) + (layer.bias and 1 or TINY)):sqrt()
      slopes = slopes * lengths:unsqueeze(2)
      weights = weights:reshape { -1, 1 }
      moments.inputs = factor.products(flat * (weights + TINY):sqrt())
    else -- a pixel belongs to several positions
      weights = create.ones({ #flat, 1 }, flat:dtype())
      moments.inputs = factor.products(flat)
    end
    if layer.bias then
      moments.sum = weights:transpose():matmul(flat):flatten()
      moments.mass = weights:sum()
    end
  end
  local is_diagonal = layer.kind == "own" and layer.width > LARGEST_OWN
  moments.slopes = factor.products(slopes:reshape { -1, layer.width }, is_diagonal)
  return moments
end

---@param value Tensor
---@return Tensor divisor 1 in place of 0
local function nonzero(value)
  return value + value:eq(0)
end

---Each factor is scaled to a mean eigenvalue of 1, and mixed with the identity in the ratio of the block's mean
---eigenvalue to the ridge. That equals adding the ridge to their product, if either is a multiple of the identity.
---@param layer LayerPlan
---@param moments Moments
---@param anchors integer|Tensor their number
---@param ridge Tensor what the damping adds to H's diagonal, in f64
---@param doubt number|Tensor for a sample of the anchors: 1 over its size, less 1 over the number of all
---@return Whitening
function block.whitening(layer, moments, anchors, ridge, doubt)
  local ones = layer.bias and 1 or 0
  local level = moments.trace:astype "f64" / (anchors * (layer.height + ones) * layer.width)
  local kept, damped = level / (level + ridge), ridge / (level + ridge)
  local function ridge_of(parts)
    local side = parts[1]:rank() == 2 and #parts[1] or 1 -- a diagonal is well known from few vectors
    return damped + kept * doubt * (side / layer.positions)
  end
  local whitening = {
    slopes = factor.whitener(moments.slopes, {
      gain = kept * layer.width / nonzero(factor.trace(moments.slopes)), ridge = ridge_of(moments.slopes),
      scale = 1 / (level + ridge):sqrt(),
    }),
  }
  if not moments.inputs then return whitening end
  local mass = layer.bias and moments.mass:astype "f64" or 0
  local trace = factor.trace(moments.inputs) * (layer.height / layer.channels) + mass
  local damping = { gain = kept * (layer.height + ones) / nonzero(trace), ridge = ridge_of(moments.inputs) }
  if layer.bias then -- one step of Cholesky's method, on the bias's row of A
    local dtype = moments.sum:dtype()
    local pivot = (damping.gain * mass + damping.ridge):sqrt()
    damping.shift = moments.sum:astype "f64" * (damping.gain / pivot)
    whitening.centre = (damping.shift / pivot):astype(dtype)
    whitening.bias = (1 / pivot):astype(dtype):reshape { 1 }
  end
  whitening.inputs = factor.whitener(moments.inputs, damping)
  if layer.positions == 1 then -- so few vectors stay in the cache, where copying is cheap
    whitening.inputs = factor.in_panels(whitening.inputs)
    whitening.slopes = factor.in_panels(whitening.slopes)
  end
  return whitening
end

---@param layer TracedLayer with one direction
---@param pulls Tensor [rows, 1]
---@param is_formed boolean
---@return Tensor gradient the sum over rows of the weight's gradient times the row's pull, in any shape
function block.pulled(layer, pulls, is_formed)
  if is_formed then return core.op.chain_matmul(pulls, layer.gradients:squeeze(2), { first = true }) end
  local total
  for _, use in ipairs(layer.uses) do
    local slopes = core.op.chain_mul(use.slopes:squeeze(2), pulls:unsqueeze(3))
    local flat = slopes:reshape { -1, layer.width }
    if use.window then
      total = plus(total, uses.window_gradient(use.window, use.inputs, slopes):flatten())
    elseif layer.kind == "lookup" then
      local attributes = { axis = 1, shape = { layer.height, layer.width } }
      total = plus(total, core.op.scatter(flat, use.inputs:reshape { -1, 1 }, attributes))
    else
      local inputs = use.inputs:reshape { -1, layer.height }
      local left, right = layer.turned and flat or inputs, layer.turned and inputs or flat
      total = plus(total, core.op.chain_matmul(left, right, { first = true }))
    end
  end
  return total
end

return block
