-- What several regularizers need.
local frm = require "frm"
local tree = require "frm.base.tree"

local common = {}

---@param prediction Tensor
---@param x Tensor
---@return Tensor distance the squared one for each row, averaged over the rows
function common.squared_error(prediction, x)
  return frm.mse(prediction, x) * (x:size() / #x)
end

---@param params any parameters, or a model
---@param change fun(matrix: Tensor): Tensor
---@return any params with each matrix changed; vectors, such as biases, stay
function common.map_matrices(params, change)
  local leaves, structure = tree.flatten(params)
  return tree.build(structure, tree.map(leaves, function(leaf) return leaf:rank() >= 2 and change(leaf) or leaf end))
end

---@param x Tensor
---@return Tensor unit each vector along the last axis at length 1; a zero vector stays
function common.normalize(x)
  return x / (x:square():sum(-1, true) + 1e-12):sqrt()
end

return common
