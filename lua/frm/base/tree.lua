-- Nested tables of tensors, taken apart into a flat list and put together again.
local check = require "frm.base.check"
local core = require "frm.core"

local tree = {}

local DEEPEST_LITERAL = 16
local LONGEST_NAME = 1000 -- only a table that contains itself gives a longer one

---@class Structure where the tensors of a nested value sit
---@field leaf? boolean
---@field keys? any[]
---@field children? Structure[]
---@field model? Model its only child is its parameters
---@field constant? any

---@param value any
---@return boolean
local function is_model(value)
  if type(value) ~= "table" then return false end
  local class = getmetatable(value)
  return class ~= nil and class.__name == "model"
end
tree.is_model = is_model

---@param value any
---@return boolean literal it is a number, or a nested list that starts with one
local function is_literal(value)
  for _ = 1, DEEPEST_LITERAL do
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
    leaves[#leaves + 1] = core.tensor(value)
    names[#names + 1] = name
    return { leaf = true }
  end
  if is_model(value) then return { model = value, children = { take_apart(value.params, name, leaves, names) } } end
  if type(value) ~= "table" or getmetatable(value) then return { constant = value } end
  if #name > LONGEST_NAME then check.fail "a table of tensors contains itself" end
  local prefix = name == "" and "" or name .. "."
  local keys = check.sorted_keys(value)
  local children = {}
  for i, key in ipairs(keys) do children[i] = take_apart(value[key], prefix .. tostring(key), leaves, names) end
  return { keys = keys, children = children }
end

---Numbers and nested lists of numbers become tensors; a model stands for its parameters.
---@param value any
---@return Tensor[] leaves in the order of their names
---@return Structure
---@return string[] names such as "layers.1.weight"
function tree.flatten(value)
  local leaves = {}
  local names = {}
  local structure = take_apart(value, "", leaves, names)
  return leaves, structure, names
end

---Flattening by a known structure, which is several times as fast. In doubt it says no.
---@param structure Structure
---@param value any
---@param leaves Tensor[] gets the value's
---@return boolean matches
function tree.match(structure, value, leaves)
  local kind = type(value)
  if structure.leaf then
    if kind == "number" then value = core.tensor(value) end
    leaves[#leaves + 1] = value
    return core.is_tensor(value)
  end
  local children = structure.children --[[@as Structure[] ]]
  if structure.model then
    local same_function = is_model(value) and value.forward == structure.model.forward
    return same_function and tree.match(children[1], value.params, leaves)
  end
  local keys = structure.keys
  if not keys then return kind ~= "table" and kind ~= "userdata" and value == structure.constant end
  if kind ~= "table" or getmetatable(value) or is_literal(value) then return false end
  for i = 1, #keys do
    if not tree.match(children[i], value[keys[i]], leaves) then return false end
  end
  local count = 0
  for _ in next, value do count = count + 1 end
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
      local copy = check.merge(node.model)
      copy.params = build(node.children[1])
      return setmetatable(copy, getmetatable(node.model))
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
