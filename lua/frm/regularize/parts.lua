-- The models h, f and g held together as one, so that their parameters train as one list.
local check = require "frm.base.check"
local model = require "frm.model"
local tree = require "frm.base.tree"

local parts = {}

---@alias Parts { h?: Model, f?: Model, g?: Model|table }

---@param part Model|table|nil
---@param params? table
---@param dtype Dtype
---@return any part with these parameters
local function bind(part, params, dtype)
  if not tree.is_model(part) then return params end
  return setmetatable(check.merge(part --[[@as Model]], { params = params, dtype = dtype }), getmetatable(part))
end

---@class Joined: Model f after h, with the parameters h.*, f.* and g.*
---@field parts Parts as they began

---@param members Parts
---@param dtype? Dtype
---@return Joined
function parts.join(members, dtype)
  local params = {}
  for name, part in pairs(members) do params[name] = tree.is_model(part) and part.params or part end
  local joined
  joined = model.public.model {
    params = params, dtype = dtype,
    forward = function(p, x, rng)
      local code = bind(members.h, p.h, joined.dtype)(x, rng)
      if not members.f then return code end
      return bind(members.f, p.f, joined.dtype)(code, rng)
    end,
  }
  ---@cast joined Joined
  joined.parts = members
  return joined
end

---@param joined Model from parts.join
---@return Parts parts with its present parameters
function parts.of(joined)
  local bound = {}
  for name, part in pairs((joined --[[@as Joined]]).parts) do
    bound[name] = bind(part, joined.params[name], joined.dtype)
  end
  return bound
end

---@param joined Model
---@return fun(leaves: Tensor[]): Model at gives it other parameters
function parts.rebuilder(joined)
  local _, structure = tree.flatten(joined)
  return function(leaves) return tree.build(structure, leaves) end
end

return parts
