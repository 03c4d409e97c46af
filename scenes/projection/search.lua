-- A compass search for the least of a risk over b and c, since the quadrature of the exact risk gives no gradient.
local frm = require "frm"

---@class CompassSearch
---@field model Model the best so far
---@field b number[] its path
---@field c number[]
---@field stride number
---@field private risk fun(model: Model): number
---@field private lowest number
---@field private last_move? integer[] the one that led here, at this stride
local Search = {}
Search.__index = Search

---Eq. 7, and its Taylor form Eq. 9.
Search.RISKS = {
  exact = function(model, data) return (frm.exact_risk(model, data, { quiet = true })) end,
  taylor = function(model, data) return (frm.objective(model, data, { risk = "frm", quiet = true })) end,
}

local MOVES = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }

---@param risk "exact"|"taylor"
---@param model Model
---@param data Dataset
---@param start { b: number, c: number, stride: number }
---@return CompassSearch
function Search.new(risk, model, data, start)
  local function measure(tried) return Search.RISKS[risk](tried, data) end
  local first = model:with { b = start.b, c = start.c }
  return setmetatable({
    model = first, b = { start.b }, c = { start.c }, stride = start.stride, risk = measure, lowest = measure(first),
  }, Search)
end

---@private
---@return integer[][] moves all but the one that leads back
function Search:open_moves()
  local last = self.last_move
  local open = {}
  for _, move in ipairs(MOVES) do
    local leads_back = last and move[1] == -last[1] and move[2] == -last[2]
    if not leads_back then table.insert(open, move) end
  end
  return open
end

---Takes the best of four moves, or halves the stride if none is better.
function Search:advance()
  local b = self.b[#self.b]
  local c = self.c[#self.c]
  local best_move
  for _, move in ipairs(self:open_moves()) do
    local tried = self.model:with { b = b + self.stride * move[1], c = c + self.stride * move[2] }
    local value = self.risk(tried)
    if value < self.lowest then
      self.lowest = value
      self.model = tried
      best_move = move
    end
  end
  self.last_move = best_move
  if not best_move then self.stride = self.stride / 2 end
  table.insert(self.b, self.model.params.b:item())
  table.insert(self.c, self.model.params.c:item())
end

return Search
