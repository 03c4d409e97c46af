-- Steps that keep within the limits of `freeze` and `bounds`.
local core = require "frm.core"
local create = require "frm.tensor.create"

local box = {}

local NO_PULL = 1e-13 -- of the target's length
local ROUNDS_FOR_EACH_COLUMN = 10 -- only rounding could make the search circle

---@param pull Tensor the direction in which each value would like to move
---@param theta Tensor
---@param limits { low: Tensor, high: Tensor }
---@return Tensor free 1 for each value that its limits let move that way
function box.free(pull, theta, limits)
  local blocked_below = theta:le(limits.low) * pull:le(0)
  local blocked_above = theta:ge(limits.high) * pull:ge(0)
  return (blocked_below + blocked_above):eq(0)
end

---Least squares within a box, by Stark and Parker's active sets: solve for the free values, stop where one meets its
---limit and hold it there, and let a held one go when the residuals pull it inwards.
---@param design Tensor
---@param target Tensor
---@param room { low: Tensor, high: Tensor } around 0
---@return Tensor step
local function solve_within(design, target, room)
  local lengths = design:norm(1)
  lengths = lengths + lengths:eq(0)
  local least_pull = target:norm():item() * NO_PULL
  local step = create.zeros { #lengths }
  local free = box.free(target:matmul(design), step, room)
  for _ = 1, ROUNDS_FOR_EACH_COLUMN * #lengths do
    local wanted = core.lstsq(design * free, target - design:matmul(step))
    local limit = wanted:gt(0):where(room.high, room.low)
    local shares = wanted:eq(0):where(math.huge, (limit - step) / wanted)
    local share = shares:min():item()
    if share < 1 then
      local stopped = shares:le(share)
      step = stopped:where(limit, (step + wanted * share):clip(room.low, room.high))
      free = free * stopped:eq(0)
    else
      step = (step + wanted):clip(room.low, room.high)
      local pull = (target - design:matmul(step)):matmul(design) / lengths
      local inward = pull:abs() * box.free(pull, step, room) * free:eq(0)
      if inward:max():item() <= least_pull then break end
      free = free + create.range(#free):eq(inward:argmax())
    end
  end
  return step
end

---@param design Tensor
---@param target Tensor
---@param theta Tensor
---@param limits? Limits
---@return Tensor step that brings design times it nearest to the target, and keeps theta + step within the limits
---@return integer[]? dropped the columns that others explain, if there are no limits
function box.least_squares(design, target, theta, limits)
  if not limits then return core.lstsq(design, target) end
  return solve_within(design, target, { low = limits.low - theta, high = limits.high - theta })
end

---@param theta Tensor
---@param step Tensor
---@param limits? Limits
---@return Tensor moved theta + step; exactly on a limit where the step reaches it
function box.move(theta, step, limits)
  if not limits then return theta + step end
  local moved = (theta + step):clip(limits.low, limits.high)
  moved = step:le(limits.low - theta):where(limits.low, moved)
  return step:ge(limits.high - theta):where(limits.high, moved)
end

return box
