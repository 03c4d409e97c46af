-- What the Taylor step loses: Eq. 7 and Eq. 9 along one parameter, a point at a time.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local figure = require "frm.figure"
local Problem = require "frm.risk.problem"
local quadrature = require "frm.fit.quadrature"

---@class Profile
---@field private training Training
---@field private position integer
---@field private grid number[]
---@field private exact number[]
---@field private taylor number[]
---@field private problem? string why there is no Eq. 7
---@field private cut? boolean some integral had not died away
local Profile = {}
Profile.__index = Profile

local POINTS, NODES = 15, 72

---@param training Training FRM's
---@param position integer
---@return Profile
function Profile.new(training, position)
  local middle = Problem.flatten(training.solver:parameters())[position]:item()
  local reach = middle == 0 and 0.25 or math.abs(middle) / 4
  return setmetatable({
    training = training, position = position, exact = {}, taylor = {},
    grid = create.linspace(middle - reach, middle + reach, POINTS):totable(),
  }, Profile)
end

---@return boolean complete
function Profile:advance()
  local done, problem = #self.exact, self.training.problem
  if done == POINTS or self.problem then return true end
  local chosen = create.range(problem.size):eq(self.position)
  local theta = chosen:where(self.grid[done + 1], Problem.flatten(self.training.solver:parameters()))
  local fine, value, details = errors.attempt(quadrature.public.exact_risk,
    problem:model_at(problem:unflatten(theta)), self.training.data, { nodes = NODES, quiet = true })
  self.problem = not fine and (tostring(value):match "up to 3 parameters" or tostring(value):match "an offset") or nil
  self.exact[done + 1], self.taylor[done + 1] = fine and value or 0 / 0, fine and details.taylor or 0 / 0
  self.cut = self.cut or (fine and details.edge > quadrature.LARGEST_EDGE)
  return false
end

---@return Figure
function Profile:figure()
  local drawn = figure.figure {
    title = "Taylor step", x = self.training.problem:label(self.position), y = "FRM risk",
    note = self.problem and "Eq. 7 needs " .. self.problem or self.cut and "Eq. 7 cut off at the grid's edge" or nil,
  }
  if self.problem or #self.exact == 0 then return drawn end
  local line = { kind = "line", x = { table.unpack(self.grid, 1, #self.exact) } }
  drawn:add(check.merge(line, { y = self.exact, color = "accent", label = "exact (Eq. 7)" }))
  return drawn:add(check.merge(line, { y = self.taylor, color = "frm", label = "Eq. 9" }))
end

return Profile
