-- The options `freeze` and `bounds`: which parameters a fit may move, and how far.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local Parametric = require "frm.model.parametric"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class Limits
---@field frozen table<integer, boolean> by position among the leaves
---@field ranges table<integer, { low: Tensor, high: Tensor }> likewise, for the bounded ones
---@field low Tensor for theta; a frozen parameter has its start at both ends
---@field high Tensor
local Limits = {}
Limits.__index = Limits

local DEEPEST = 32

---Bounds may be named as "h.weight", or nested as the parameters are.
---@param where string
---@param bounds table
---@param prefix string
---@param depth integer
---@param found { name: string, ends: table }[] gets them
local function collect(where, bounds, prefix, depth, found)
  for _, key in ipairs(check.sorted_keys(bounds)) do
    local name, ends = prefix .. tostring(key), bounds[key]
    local is_table = type(ends) == "table" and not getmetatable(ends) and depth < DEEPEST
    local holds_names = is_table and type(next(ends)) == "string"
    if holds_names then
      collect(where, ends, name .. ".", depth + 1, found)
    elseif is_table and #ends == 2 then
      table.insert(found, { name = name, ends = ends })
    else
      check.fail("%s: the bounds of %s must be { lowest, highest }; math.huge stands for no limit", where, name)
    end
  end
end

---@param subject Parametric
---@param position integer
---@param ends table
---@return { low: Tensor, high: Tensor }
local function read_range(subject, position, ends)
  local leaf, name = subject.start[position], subject.names[position]
  local function spread_over_leaf(given)
    local fine, values = errors.attempt(function() return core.tensor(given, leaf:dtype()):broadcast(leaf:shape()) end)
    if not fine then
      check.fail("%s: each bound of %s must be a number, or numbers that fit its shape, %s", subject.where, name,
        text.shape(leaf:shape()))
    end
    return values
  end
  local low, high = spread_over_leaf(ends[1]), spread_over_leaf(ends[2])
  local has_room = low:le(high) * low:lt(math.huge) * high:gt(-math.huge)
  if has_room:min():item() == 0 then
    check.fail("%s: the bounds of %s allow no value; give the lowest first", subject.where, name)
  end
  return { low = low, high = high }
end

---@param self Limits
---@param subject Parametric
---@param bounds table
local function read_bounds(self, subject, bounds)
  local found = {}
  collect(subject.where, bounds, "", 0, found)
  for _, entry in ipairs(found) do -- in the order of names, so that "2.bias" overrides "2"
    for _, position in ipairs(subject:choose("bounds", entry.name)) do
      self.ranges[position] = read_range(subject, position, entry.ends)
    end
  end
  for position, range in pairs(self.ranges) do
    local start = subject.start[position]
    if self.frozen[position] and start:clip(range.low, range.high) ~= start then
      check.fail("%s: %s is frozen at a value outside its bounds", subject.where, subject.names[position])
    end
  end
end

---@param subject Parametric
---@param options { freeze?: string|string[], bounds?: table }
---@return Limits? limits nil if there are none
function Limits.of(subject, options)
  if options.freeze == nil and options.bounds == nil then return nil end
  local self = setmetatable({ frozen = {}, ranges = {} }, Limits)
  local frozen = subject:choose("freeze", options.freeze or {})
  if #frozen == #subject.start then check.fail("%s: freeze leaves no parameter to fit", subject.where) end
  for _, position in ipairs(frozen) do self.frozen[position] = true end
  read_bounds(self, subject, options.bounds or {})

  local function all_ends(side, unbounded)
    return Parametric.flatten(tree.map(subject.start, function(start, position)
      if self.frozen[position] then return start end
      if self.ranges[position] then return self.ranges[position][side] end
      return create.full(start:shape(), unbounded, start:dtype())
    end))
  end
  self.low = all_ends("low", -math.huge)
  self.high = all_ends("high", math.huge)
  return self
end

---@param leaves Tensor[] any beyond the model's stay as they are
---@return Tensor[] leaves each moved to the nearest value within its bounds
function Limits:clip(leaves)
  return tree.map(leaves, function(leaf, position)
    local range = self.ranges[position]
    return range and leaf:clip(range.low, range.high) or leaf
  end)
end

---@return Tensor movable 1 for each value of theta that a fit may change
function Limits:movable()
  return self.low:lt(self.high)
end

---@param theta Tensor
---@return Tensor on_bound 1 for each movable value that lies on one of its bounds
function Limits:on_bound(theta)
  return theta:le(self.low):maximum(theta:ge(self.high)) * self:movable()
end

return Limits
