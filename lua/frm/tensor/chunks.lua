-- Work on many rows, a part at a time, so that memory does not grow with their number.
local check = require "frm.base.check"
local core = require "frm.core"
local reshaping = require "frm.tensor.reshaping"
local tree = require "frm.base.tree"

---@class frm.chunks
local M = {}

local chunks = { public = M }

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

---Calls a function on at most `size` rows at a time, and joins what it returns. A large model then needs memory for
---only that many rows.
---
---    frm.in_parts(frm.range(5), 2, function(part) return part - part:mean() end)
---@param x Array
---@param size integer
---@param transform fun(part: Tensor): Tensor
---@return Tensor
function M.in_parts(x, size, transform)
  check.value("in_parts", "the rows", x, "array!")
  check.value("in_parts", "the size", size, "count!")
  check.value("in_parts", "the third argument", transform, "function!")
  local rows = core.tensor(x)
  if rows:rank() == 0 or #rows == 0 then check.fail "in_parts: it takes at least one row" end
  return chunks.map(rows, size, function(part)
    local result = transform(part)
    if not core.is_tensor(result) then check.fail("in_parts: the function must return a tensor") end
    return result
  end)
end

return chunks
