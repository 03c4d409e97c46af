-- A block of a Jacobian that stays a sum over positions: a convolution's, an embedding's, or that of a dense layer on
-- a sequence. The product of two rows' blocks is the sum over pairs of positions of (a . a')(b . b'), so neither
-- block is formed. These functions need a trace.
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"
local uses = require "frm.risk.uses"

local positions = {}

-- Such a Block has one Term. Its inputs are [rows, positions, a], and its slopes [rows, outputs, positions * b].
-- An embedding's inputs are the items, [rows, positions, 1], and its `items` is how many there are to choose from.
-- That is text, since a compiled function would make a tensor of a number.

local PAIR = 20 -- multiplications that take as long as weighting and adding one pair's product
local LARGE, PATIENCE = 1 << 16, 6 -- a block of this size is worth so many times the work to keep out of memory
local PAIRS_AT_ONCE, MOST_PARTS = 1e6, 64

---@param found Uses
---@return boolean
local function pays(found)
  local size, count = found.height * found.width, found.positions
  local lengths = (found.kind == "lookup" and 1 or found.height) + found.width
  local saves_room = 2 * count * lengths < size
  return saves_room and count ^ 2 * (lengths + PAIR) <= size * (size >= LARGE and PATIENCE or 1)
end

---@param gradient Tensor one row's, for one cotangent
---@param cotangent Tensor
---@return Block? block without the axes of rows and outputs; nil where the whole block is the cheaper
function positions.factor(gradient, cotangent)
  local found = uses.find(gradient, cotangent)
  if not (found and pays(found)) then return nil end
  local inputs = tree.map(found, function(use)
    local values = use.window and uses.patches(use.window, use.inputs:unsqueeze(1)) or use.inputs
    return values:reshape { #use.slopes, -1 }
  end)
  local slopes = tree.map(found, function(use) return use.slopes:flatten() end)
  return {
    { inputs = reshaping.concat(inputs), slopes = reshaping.concat(slopes) },
    turned = found.turned, items = found.kind == "lookup" and tostring(found.height) or nil,
  }
end

---@param block Block
---@return boolean
function positions.has(block)
  return block[1].inputs ~= nil and block[1].inputs:rank() == 3
end

---@param block Block
---@return Tensor slopes [rows, outputs, positions, b]
local function slopes_of(block)
  local rows, outputs = table.unpack(block[1].slopes:shape())
  return block[1].slopes:reshape { rows, outputs, block[1].inputs:shape()[2], -1 }
end

---@param block Block
---@return integer a
local function height_of(block)
  return block.items and math.tointeger(tonumber(block.items)) or block[1].inputs:shape()[3]
end

---@param block Block
---@return integer size of the parameter
function positions.size(block)
  return height_of(block) * block[1].slopes:shape()[3] // block[1].inputs:shape()[2]
end

---@param block Block
---@return Tensor whole [rows, outputs, a, b], or [rows, outputs, b, a] if it is turned
function positions.dense(block)
  local slopes, inputs = slopes_of(block), block[1].inputs:unsqueeze(2)
  if block.items then
    local shape = slopes:shape()
    local items = inputs:broadcast { shape[1], shape[2], shape[3], 1 }
    shape[3] = height_of(block)
    return core.op.scatter(slopes, items, { axis = 3, shape = shape })
  end
  return core.op.chain_matmul(block.turned and slopes or inputs, block.turned and inputs or slopes, { first = true })
end

---@param block Block
---@param left Tensor inputs, [..., n, a]
---@param right Tensor [..., m, a]
---@return Tensor products [..., n, m]
local function input_products(block, left, right)
  if block.items then return left:eq(right:transpose()):astype(block[1].slopes:dtype()) end
  return left:matmul(right:transpose())
end

---@param left Block
---@param right Block
---@return Tensor gram [left's rows * outputs, right's rows * outputs]
function positions.gram(left, right)
  local columns, other_outputs, other_count, width = table.unpack(slopes_of(right):shape())
  -- The rows come last, so that the innermost loops are long.
  local other_slopes = slopes_of(right):transpose({ 3, 2, 1, 4 }):reshape { -1, width }
  local other_inputs = right[1].inputs:transpose({ 2, 1, 3 }):reshape { other_count * columns, -1 }
  local all = { inputs = left[1].inputs, slopes = slopes_of(left) }
  local rows, outputs, count = table.unpack(all.slopes:shape())
  local size = math.max(math.floor(PAIRS_AT_ONCE / (outputs * count * #other_slopes)), math.ceil(rows / MOST_PARTS))
  local gram = chunks.map(all, size, function(part)
    local slopes = part.slopes:reshape({ -1, width }):matmul(other_slopes:transpose())
    local inputs = input_products(left, part.inputs:reshape { #part.inputs * count, -1 }, other_inputs)
    local pairs_of_positions = core.op.chain_mul(
      slopes:reshape { -1, outputs, count * other_count, other_outputs, columns },
      inputs:reshape { -1, 1, count * other_count, 1, columns })
    return pairs_of_positions:sum(3)
  end)
  return gram:transpose():reshape { rows * outputs, -1 }
end

---@param block Block
---@return Tensor grams of each row with itself, [rows, outputs, outputs]
function positions.own_grams(block)
  local inputs, slopes = block[1].inputs, block[1].slopes
  local mixed = core.op.chain_matmul(input_products(block, inputs, inputs):unsqueeze(2), slopes_of(block))
  return mixed:reshape(slopes:shape()):matmul(slopes:transpose())
end

return positions
