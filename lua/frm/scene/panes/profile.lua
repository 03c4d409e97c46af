-- What the Taylor step loses: Eq. 7 and Eq. 9 along one parameter, a point at a time.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local figure = require "frm.figure"
local quadrature = require "frm.fit.quadrature"

---@class Profile
---@field private training Training
---@field private position integer
---@field private grid number[]
---@field private exact number[]
---@field private taylor number[]
---@field private lacking? string what Eq. 7 needs, and this model lacks
---@field private cut? boolean some integral had not died away
local Profile = {}
Profile.__index = Profile

local POINTS, NODES = 15, 72
local NEEDS = { too_many_parameters = "up to 3 parameters", no_offset = "an offset" } -- by the error's kind

---@param training Training FRM's
---@param position integer
---@return Profile
function Profile.new(training, position)
  local middle = training.problem.flatten(training.solver:parameters())[position]:item()
  local reach = middle == 0 and 0.25 or math.abs(middle) / 4
  return setmetatable({
    training = training, position = position, exact = {}, taylor = {},
    grid = create.linspace(middle - reach, middle + reach, POINTS):totable(),
  }, Profile)
end

---@return boolean complete
function Profile:advance()
  local problem = self.training.problem
  local point = #self.exact + 1
  if point > POINTS or self.lacking then return true end
  local chosen = create.range(problem.size):eq(self.position)
  local theta = chosen:where(self.grid[point], problem.flatten(self.training.solver:parameters()))
  local moved = problem:model_at(problem:unflatten(theta))
  local fine, value, details =
    errors.attempt(quadrature.public.exact_risk, moved, self.training.data, { nodes = NODES, quiet = true })
  self.exact[point] = fine and value or 0 / 0
  self.taylor[point] = fine and details.taylor or 0 / 0
  if not fine then self.lacking = NEEDS[errors.public.error_kind(value)] end
  if fine and details.edge > quadrature.LARGEST_EDGE then self.cut = true end
  return false
end

---@return Figure
function Profile:figure()
  local drawn = figure.figure { title = "Taylor step", x = self.training.problem:label(self.position), y = "FRM risk" }
  if self.cut then drawn.note = "Eq. 7 cut off at the grid's edge" end
  if self.lacking then drawn.note = "Eq. 7 needs " .. self.lacking end
  if self.lacking or #self.exact == 0 then return drawn end
  local line = { kind = "line", x = { table.unpack(self.grid, 1, #self.exact) } }
  drawn:add(check.merge(line, { y = self.exact, color = "accent", label = "exact (Eq. 7)" }))
  return drawn:add(check.merge(line, { y = self.taylor, color = "frm", label = "Eq. 9" }))
end

return Profile
