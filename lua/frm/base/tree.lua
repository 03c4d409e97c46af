-- Nested tables of tensors, taken apart into a flat list and put together again.
local check = require "frm.base.check"
local core = require "frm.core"

local tree = {}

---@class Structure where the tensors of a nested value sit
---@field leaf? boolean
---@field keys? any[]
---@field children? Structure[]
---@field model? Model its only child is its parameters
---@field constant? any

---@param value any
---@return boolean
local function is_model(value)
  return type(value) == "table" and (getmetatable(value) or {}).__name == "model"
end
tree.is_model = is_model

---@param value any
---@return boolean
local function is_literal(value)
  for _ = 1, 16 do
    if type(value) ~= "table" then break end
    value = value[1]
  end
  return type(value) == "number"
end

---@param value any
---@param name string
---@param leaves Tensor[]
---@param names string[]
---@return Structure
local function take_apart(value, name, leaves, names)
  if core.is_tensor(value) or (is_literal(value) and not getmetatable(value)) then
    leaves[#leaves + 1], names[#names + 1] = core.tensor(value), name
    return { leaf = true }
  end
  if is_model(value) then return { model = value, children = { take_apart(value.params, name, leaves, names) } } end
  if type(value) ~= "table" or getmetatable(value) then return { constant = value } end
  if #name > 1000 then check.fail "a table of tensors contains itself" end
  local keys, children = check.sorted_keys(value), {}
  for i, key in ipairs(keys) do
    children[i] = take_apart(value[key], name == "" and tostring(key) or name .. "." .. key, leaves, names)
  end
  return { keys = keys, children = children }
end

---Numbers and nested lists of numbers become tensors; a model stands for its parameters.
---@param value any
---@return Tensor[] leaves in the order of their names
---@return Structure
---@return string[] names such as "layers.1.weight"
function tree.flatten(value)
  local leaves, names = {}, {}
  return leaves, take_apart(value, "", leaves, names), names
end

---Flattening by a known structure, which is several times as fast. In doubt it says no.
---@param structure Structure
---@param value any
---@param leaves Tensor[] gets the value's
---@return boolean matches
function tree.match(structure, value, leaves)
  local kind, keys, children = type(value), structure.keys, structure.children --[[@as Structure[] ]]
  if structure.leaf then
    leaves[#leaves + 1] = kind == "number" and core.tensor(value) or value
    return kind == "number" or core.is_tensor(value)
  end
  if structure.model then
    return is_model(value) and value.forward == structure.model.forward
      and tree.match(children[1], value.params, leaves)
  end
  if not keys then return kind ~= "table" and kind ~= "userdata" and value == structure.constant end
  if kind ~= "table" or getmetatable(value) or is_literal(value) then return false end
  local count = 0
  for _ in next, value do count = count + 1 end
  for i = 1, #keys do
    if not tree.match(children[i], value[keys[i]], leaves) then return false end
  end
  return count == #keys
end

---@param structure Structure
---@param leaves any[]
---@return any
function tree.build(structure, leaves)
  local used = 0
  local function build(node)
    if node.leaf then
      used = used + 1
      return leaves[used]
    end
    if node.model then
      return setmetatable(check.merge(node.model, { params = build(node.children[1]) }), getmetatable(node.model))
    end
    if not node.keys then return node.constant end
    local built = {}
    for i, key in ipairs(node.keys) do built[key] = build(node.children[i]) end
    return built
  end
  return build(structure)
end

---@param structure Structure
---@return Structure plain in which each model gives way to the table of its parameters
function tree.without_models(structure)
  if structure.model then return tree.without_models(structure.children[1]) end
  if not structure.keys then return structure end
  return { keys = structure.keys, children = tree.map(structure.children, tree.without_models) }
end

---@param structure Structure
---@return string signature equal for structures that trace alike
function tree.signature(structure)
  if structure.leaf then return "t" end
  if structure.model then return ("%p(%s)"):format(structure.model.forward, tree.signature(structure.children[1])) end
  if not structure.keys then return ("%q"):format(tostring(structure.constant)) end
  local parts = {}
  for i, key in ipairs(structure.keys) do parts[i] = key .. "=" .. tree.signature(structure.children[i]) end
  return "{" .. table.concat(parts, ",") .. "}"
end

---@generic T, U
---@param list T[]
---@param transform fun(item: T, index: integer): U
---@return U[]
function tree.map(list, transform)
  local mapped = {}
  for i, item in ipairs(list) do mapped[i] = transform(item, i) end
  return mapped
end

return tree
