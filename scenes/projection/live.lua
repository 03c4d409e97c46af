-- The live run of the projection scene: both searches on one draw of rows, from the shape that the knobs give.
local frm = require "frm"
local problem = require "projection.problem"
local Search = require "projection.search"

---@class ProjectionLive
---@field posed Projection
---@field data Dataset
---@field dots { b: Tensor, c: Tensor } that show P
---@field searches table<string, CompassSearch> by risk
---@field distances table<string, number> from problem.distances
---@field profile table<string, number[]> `b`, and each risk there, on a line through the projection
---@field private erm Model
---@field private spread number
local Live = {}
Live.__index = Live

local DOTS = 400
local PROFILE_POINTS = 11
local FINEST_STRIDE = 0.02 -- in units of the spread; finer moves cannot be seen
local MOST_STEPS = 60

---@param run Run
---@return ProjectionLive
function Live.new(run)
  local knobs = run.knobs
  local spread = knobs.spread
  local rng = run.rng:child "live"
  local posed = problem.pose(knobs, knobs)
  local self = setmetatable({
    posed = posed, spread = spread, data = posed.source:sample(rng:child "rows"), searches = {},
    dots = problem.draw_parameters(rng:child "dots", DOTS, spread, knobs),
    profile = { b = {}, exact = {}, taylor = {} },
  }, Live)
  self.erm = frm.fit(posed.model, self.data).model
  local far_off = { b = 1 - 1.5 * spread, c = -2 * spread, stride = spread / 2 }
  for risk in pairs(Search.RISKS) do self.searches[risk] = Search.new(risk, posed.model, self.data, far_off) end
  self:measure()
  return self
end

---Measures the distances, and one more point of the profile.
---@private
function Live:measure()
  self.distances = problem.distances(self.posed, self.searches.exact.model, self.searches.taylor.model, self.erm)
  local done = #self.profile.b
  if done == PROFILE_POINTS then return end
  local centre = self.posed.centre
  local b = centre.params.b:item() + (2 * done / (PROFILE_POINTS - 1) - 1) * self.spread
  table.insert(self.profile.b, b)
  for name, risk in pairs(Search.RISKS) do table.insert(self.profile[name], risk(centre:with { b = b }, self.data)) end
end

---@return boolean finished
function Live:step()
  local is_searching = false
  for _, search in pairs(self.searches) do
    if search.stride > FINEST_STRIDE * self.spread and #search.b <= MOST_STEPS then
      search:advance()
      is_searching = true
    end
  end
  self:measure()
  return not is_searching and #self.profile.b == PROFILE_POINTS
end

---@return number distance from the projection to the nearest of P's dots, in units of the spread
function Live:centre_from_cloud()
  local centre = self.posed.centre.params
  return frm.sqrt((self.dots.b - centre.b):square() + (self.dots.c - centre.c):square()):min():item() / self.spread
end

return Live
