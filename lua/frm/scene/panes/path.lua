-- The stops of a training in parameter space. A long path keeps every so many of them, and always the newest.

---@class Path
---@field [integer] Tensor
---@field private stride integer
---@field private seen integer
local Path = {}
Path.__index = Path

local MOST_STOPS, MOST_LARGE_STOPS = 256, 64
local LARGE = 256 -- values in a stop

---@return Path
function Path.new()
  return setmetatable({ stride = 1, seen = 0 }, Path)
end

---@param stop Tensor
function Path:extend(stop)
  local place = (self.seen + self.stride - 1) // self.stride + 1
  self[place] = stop
  self.seen = self.seen + 1
  if #self <= (#stop > LARGE and MOST_LARGE_STOPS or MOST_STOPS) then return end
  for i = 1, #self do self[i] = self[2 * i - 1] end
  self.stride = 2 * self.stride
end

return Path
