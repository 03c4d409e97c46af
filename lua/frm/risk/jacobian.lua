-- Per-row Jacobians, as a list with one block for each parameter. A weight that each row meets in
-- a matrix product has an outer product for its block, and that stays in its two factors. One that it meets at
-- several positions may stay a sum of them: see positions.lua.
-- These functions need a trace.
local axes = require "frm.tensor.axes"
local core = require "frm.core"
local create = require "frm.tensor.create"
local model = require "frm.model"
local positions = require "frm.risk.positions"
local reshaping = require "frm.tensor.reshaping"
local trace = require "frm.tensor.trace"
local tree = require "frm.base.tree"

local jacobian = {}

---@class Term one outer product for each row and output
---@field inputs Tensor [rows, a]; or absent, and `slopes` is the whole block
---@field slopes Tensor [rows, outputs, b]

---@class Block a sum of terms: one for each use of the parameter
---@field [integer] Term
---@field turned? boolean the parameter is laid out as [b, a], not [a, b]
---@field items? string see positions.lua

---@alias Jacobian Block[]

local MOST_TERMS = 4
local CONSTANT_VARIANCE = { f32 = 1e-5, f64 = 1e-13 } -- of a column's mean square
local CONSTANT_RANGE = { f32 = 1e-6, f64 = 1e-12 } -- of its largest entry

---@param gradient Tensor
---@param found Tensor[][] gets the left and right vector of each outer product
---@return boolean whole `gradient` is their sum
local function find_outer_products(gradient, found)
  local producer = core.producer(gradient)
  local name, inputs = producer.op, producer.inputs
  if name == "reshape" then return find_outer_products(inputs[1], found) end
  if name == "add" then
    local broadcasts = inputs[1]:size() ~= gradient:size() or inputs[2]:size() ~= gradient:size()
    return not broadcasts and find_outer_products(inputs[1], found) and find_outer_products(inputs[2], found)
  end
  if name ~= "chain_matmul" or gradient:rank() ~= 2 then return false end
  local inner_axis = producer.attributes.first and 1 or 2
  if inputs[1]:shape()[inner_axis] ~= 1 then return false end
  found[#found + 1] = { inputs[1]:flatten(), inputs[2]:flatten() }
  return #found <= MOST_TERMS
end

---@param gradient Tensor one row's, for one cotangent
---@param cotangent Tensor
---@return Block block without the axes of rows and outputs
local function factor(gradient, cotangent)
  local whole = { { slopes = gradient:flatten() } }
  local found = {}
  if not find_outer_products(gradient, found) then return positions.factor(gradient, cotangent) or whole end
  local left, right = found[1][1]:size(), found[1][2]:size()
  local saves_room = #found * (left + right) < left * right
  if not saves_room then return whole end
  local block = { turned = core.depends(found[1][1], { cotangent }) }
  for i, pair in ipairs(found) do
    if pair[1]:size() ~= left or core.depends(pair[1], { cotangent }) ~= block.turned then return whole end
    block[i] = { inputs = pair[block.turned and 2 or 1], slopes = pair[block.turned and 1 or 2] }
  end
  return block
end

---@param output Tensor
---@param variables Tensor[]
---@return Jacobian blocks of one row
local function by_reverse_mode(output, variables)
  local count = output:size()
  local terms = {}
  local cotangent = core.input({ count }, output:dtype())
  local blocks = tree.map(trace.gradients(output, cotangent, variables), function(gradient)
    local block = factor(gradient, cotangent)
    table.move(block, 1, #block, #terms + 1, terms)
    return block
  end)
  local slopes = tree.map(terms, function(term) return term.slopes end)
  for i, mapped in ipairs(core.map_rows(slopes, { cotangent }, { create.eye(count, output:dtype()) })) do
    terms[i].slopes = mapped
  end
  return blocks
end

---Cheaper when outputs outnumber parameters: the derivative of a gradient by its cotangent is a column.
---@param output Tensor
---@param variables Tensor[]
---@return Jacobian blocks of one row
local function by_forward_mode(output, variables)
  local cotangent = trace.probe({ output:size() }, output:dtype())
  return tree.map(trace.gradients(output, cotangent, variables), function(gradient)
    return { { slopes = trace.jacobians(gradient, { cotangent })[1]:transpose() } }
  end)
end

---@class Linearizing
---@field leaves Tensor[]
---@field chosen integer[] the parameters to differentiate by
---@field changes? Tensor[] each row's own change to each of those

---@param problem Parametric
---@param at Linearizing
---@param rows Batch
---@param quantity? fun(subject: Model, row: Batch): Tensor written for many rows; by default the output
---@return Tensor values of the quantity
---@return Jacobian
function jacobian.of(problem, at, rows, quantity)
  quantity = quantity or function(subject, row) return problem:output(subject, row) end
  local values, structure = tree.flatten { x = rows.x, y = rows.y, changes = at.changes }
  local placeholders = tree.map(values, function(value)
    return core.input(axes.part(value:shape(), 2, value:rank()), value:dtype())
  end)
  local row = tree.build(structure, placeholders)
  local bound = axes.join(at.leaves)
  local size = 0
  local variables = tree.map(at.chosen, function(position, i)
    if row.changes then bound[position] = bound[position] + row.changes[i] end
    bound[position] = core.op.variable(bound[position])
    size = size + bound[position]:size()
    return bound[position]
  end)
  local single = { x = row.x:unsqueeze(1), y = row.y and row.y:unsqueeze(1) }
  local output = model.only_row(quantity(problem:model_at(bound), single))
  local differentiate = output:size() > size and by_forward_mode or by_reverse_mode
  local parts, layout = tree.flatten { output = output, blocks = differentiate(output, variables) }
  local mapped = tree.build(layout, core.map_rows(parts, placeholders, values))
  return mapped.output, mapped.blocks
end

---@param blocks Jacobian
---@return integer rows
---@return integer outputs
---@return integer width about the multiplications in one element of a Gram matrix; a sum over positions counts whole
---@return integer held the values that it holds for each row and output
function jacobian.measure(blocks)
  local width, held = 0, 0
  for _, block in ipairs(blocks) do
    local values = 0
    for _, term in ipairs(block) do
      values = values + term.slopes:shape()[3] + (term.inputs and term.inputs:size() // #term.inputs or 0)
    end
    held = held + values
    width = width + (positions.has(block) and positions.size(block) or values)
  end
  return #blocks[1][1].slopes, blocks[1][1].slopes:shape()[2], width, held
end

---@param blocks Jacobian
---@param matrices Tensor [rows, new outputs, outputs]
---@return Jacobian product
function jacobian.premultiply(blocks, matrices)
  return tree.map(blocks, function(block)
    local product = { turned = block.turned, items = block.items }
    for i, term in ipairs(block) do product[i] = { inputs = term.inputs, slopes = matrices:matmul(term.slopes) } end
    return product
  end)
end

---@param blocks Jacobian
---@param chosen integer[]
---@return Jacobian part for those rows
function jacobian.take(blocks, chosen)
  return tree.map(blocks, function(block)
    local part = { turned = block.turned, items = block.items }
    for i, term in ipairs(block) do
      part[i] = { inputs = term.inputs and term.inputs:take(chosen), slopes = term.slopes:take(chosen) }
    end
    return part
  end)
end

---@param blocks Jacobian
---@return Tensor dense [rows, outputs, parameters]
function jacobian.dense(blocks)
  local rows, outputs = jacobian.measure(blocks)
  return reshaping.concat(tree.map(blocks, function(block)
    if positions.has(block) then return positions.dense(block):reshape { rows, outputs, -1 } end
    local total
    for _, term in ipairs(block) do
      local part = term.slopes
      if term.inputs then
        local inputs = term.inputs:reshape(block.turned and { rows, 1, 1, -1 } or { rows, 1, -1, 1 })
        part = core.op.chain_mul(inputs, part:unsqueeze(block.turned and 4 or 3))
      end
      total = total and total + part or part
    end
    return total:reshape { rows, outputs, -1 }
  end), 3)
end

---@param blocks Jacobian
---@return Tensor stacked [rows * outputs, parameters]
function jacobian.stacked(blocks)
  local dense = jacobian.dense(blocks)
  return dense:reshape { -1, dense:shape()[3] }
end

---The only function here that needs no trace.
---@param subject Parametric
---@param leaves Tensor[]
---@param rows Batch
---@return Tensor design the output's Jacobian by all parameters, [rows * outputs, parameters]
function jacobian.design(subject, leaves, rows)
  return subject:compiled("design", function(at, batch)
    local _, blocks = jacobian.of(subject, { leaves = at, chosen = subject.all }, batch)
    return jacobian.stacked(blocks)
  end)(leaves, { x = rows.x, y = rows.y })
end

---@param left Jacobian
---@param right Jacobian
---@param pair fun(a: Term, b: Term): Tensor
---@param over_positions fun(a: Block, b: Block): Tensor takes its place for sums over positions
---@return Tensor total over the pairs of terms within each block
local function sum_over_terms(left, right, pair, over_positions)
  local total
  for i, block in ipairs(left) do
    for _, a in ipairs(block) do
      for _, b in ipairs(right[i]) do
        local part = positions.has(block) and over_positions(block, right[i]) or pair(a, b)
        total = total and total + part or part
      end
    end
  end
  return total
end

---@param blocks Jacobian
---@param others Jacobian
---@return Jacobian blocks with those multiplied out that are factored differently in `others`
local function matching(blocks, others)
  return tree.map(blocks, function(block, i)
    local a, b = block[1].inputs, others[i][1].inputs
    local alike = a and b and a:rank() == b:rank() and a:shape()[a:rank()] == b:shape()[b:rank()]
      and block.turned == others[i].turned and block.items == others[i].items
    return alike and block or { { slopes = jacobian.dense { block } } }
  end)
end

---@param left Jacobian
---@param right Jacobian
---@return Tensor gram J_left J_right', [left's rows * outputs, right's rows * outputs]
function jacobian.gram(left, right)
  local rows, outputs = jacobian.measure(left)
  local columns, other_outputs = jacobian.measure(right)
  local shape = outputs * other_outputs > 1 and { rows, outputs, columns, other_outputs }
  return sum_over_terms(matching(left, right), matching(right, left), function(a, b)
    local others = b.slopes:reshape { columns * other_outputs, -1 }
    local slopes = a.slopes:reshape({ rows * outputs, -1 }):matmul(others:transpose())
    if shape then slopes = slopes:reshape(shape) end
    if not a.inputs then return slopes end
    local inputs = a.inputs:matmul(b.inputs:transpose())
    return core.op.chain_mul(slopes, shape and inputs:reshape { rows, 1, columns, 1 } or inputs)
  end, function(a, b)
    local gram = positions.gram(a, b)
    return shape and gram:reshape(shape) or gram
  end):reshape { rows * outputs, -1 }
end

---@param a Tensor [rows, outputs, width]
---@param b Tensor
---@return Tensor products a b' for each row
function jacobian.row_products(a, b)
  return a:matmul(b:transpose())
end

---@param left Tensor [any, rows * outputs]
---@param right Tensor
---@param outputs integer
---@return Tensor products left' right, only in each row's own block
function jacobian.diagonal_blocks(left, right, outputs)
  if outputs == 1 then return (left * right):sum(1):reshape { -1, 1, 1 } end
  local shape = { -1, outputs, #left }
  return jacobian.row_products(left:transpose():reshape(shape), right:transpose():reshape(shape))
end

---@param blocks Jacobian
---@return Tensor grams J_i J_i' for each row, [rows, outputs, outputs]
function jacobian.own_grams(blocks)
  return sum_over_terms(blocks, blocks, function(a, b)
    local slopes = jacobian.row_products(a.slopes, b.slopes)
    if not a.inputs then return slopes end
    return core.op.chain_mul(slopes, jacobian.row_products(a.inputs:unsqueeze(2), b.inputs:unsqueeze(2)))
  end, positions.own_grams)
end

---@param block Block
---@return Term term the block's only one; several are multiplied out
local function single_term(block)
  return #block == 1 and not positions.has(block) and block[1] or { slopes = jacobian.dense { block } }
end

---@param blocks Jacobian of one output
---@return Tensor[] squares the mean square of each block's columns: [size], or [a, b] if it is factored
---@return Tensor[] varying 1 for each column that is not constant
function jacobian.column_moments(blocks)
  local squares, varying = {}, {}
  for i, block in ipairs(blocks) do
    local term = single_term(block)
    local slopes = term.slopes:squeeze(2)
    if term.inputs then
      squares[i] = term.inputs:square():transpose():matmul(slopes:square()) / #slopes
      local variances = squares[i] - (term.inputs:transpose():matmul(slopes) / #slopes):square()
      varying[i] = variances:gt(squares[i] * CONSTANT_VARIANCE[slopes:dtype()])
    else
      squares[i] = slopes:square():mean(1)
      local ranges = (slopes - slopes:slice(1, 1, 1)):abs():max(1)
      varying[i] = ranges:gt(slopes:abs():max(1) * CONSTANT_RANGE[slopes:dtype()])
    end
  end
  return squares, varying
end

---@param blocks Jacobian of one output
---@param weights Tensor[] shaped as column_moments gives them
---@return Tensor sums of each row's weighted squares, [rows]
function jacobian.weighted_squares(blocks, weights)
  local total
  for i, block in ipairs(blocks) do
    local term = single_term(block)
    local row_weights = term.inputs and term.inputs:square():matmul(weights[i]) or weights[i]
    local part = (term.slopes:squeeze(2):square() * row_weights):sum(2)
    total = total and total + part or part
  end
  return total
end

return jacobian
