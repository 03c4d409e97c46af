-- Work on many rows, a part at a time, so that memory does not grow with their number.
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"

local chunks = {}

---@param rows table tensors with as many rows, in any nesting
---@param positions Array
---@return table taken
function chunks.take(rows, positions)
  local leaves, structure = tree.flatten(rows)
  return tree.build(structure, tree.map(leaves, function(leaf) return leaf:take(positions) end))
end

---@param rows table|Tensor
---@param size integer
---@return fun(): any iterator over parts of at most `size` rows
function chunks.each(rows, size)
  local leaves, structure = tree.flatten(rows)
  local count = #leaves[1]
  local done = 0
  return function()
    if done == count then return nil end
    local first = done + 1
    done = math.min(done + size, count)
    if count <= size then return rows end
    return tree.build(structure, tree.map(leaves, function(leaf) return leaf:slice(1, first, done) end))
  end
end

---@param parts any[] tensors, or tables of them that are nested alike
---@return any joined along the rows
function chunks.join(parts)
  if #parts == 1 then return parts[1] end
  local first_leaves, structure = tree.flatten(parts[1])
  local leaves_by_part = tree.map(parts, tree.flatten)
  local joined = {}
  for i = 1, #first_leaves do
    local pieces = tree.map(leaves_by_part, function(leaves) return leaves[i] end)
    joined[i] = reshaping.concat(pieces)
  end
  return tree.build(structure, joined)
end

---@param rows table|Tensor
---@param size integer
---@param transform fun(part: any): any
---@return any joined
function chunks.map(rows, size, transform)
  local parts = {}
  for part in chunks.each(rows, size) do parts[#parts + 1] = transform(part) end
  return chunks.join(parts)
end

return chunks
