-- The errors of the four methods on sales that they never saw, measured one fit at a time.
local frm = require "frm"
local lines = require "neighbourhoods.lines"
local sales = require "neighbourhoods.sales"

---A case is one of sales.AMOUNTS, or NEW.
---@class NeighbourhoodStudy
---@field rounds integer
---@field package rng Rng
---@field package tests { case: string, round: integer, fold: integer }[]
---@field package done integer
---@field package left table<string, integer> tests, by case
---@field package squares table<string, table<string, Tensor>> each neighbourhood's sum, by case and method
local Study = { NEW = "new" }
Study.__index = Study

Study.CASES = { table.unpack(sales.AMOUNTS) }
table.insert(Study.CASES, Study.NEW)

local FOLDS = 5

---@param rng Rng
---@param rounds integer
---@return NeighbourhoodStudy
function Study.new(rng, rounds)
  local self = setmetatable({ rng = rng, rounds = rounds, tests = {}, done = 0, left = {}, squares = {} }, Study)
  for _, case in ipairs(Study.CASES) do
    self.left[case] = rounds * FOLDS
    self.squares[case] = {}
    for round = 1, rounds do
      for fold = 1, FOLDS do table.insert(self.tests, { case = case, round = round, fold = fold }) end
    end
  end
  return self
end

---Deals each neighbourhood's sales out in turn, so that every fold has its share of them.
---@param rng Rng
---@return integer[] folds by row
local function folds_of_sales(rng)
  local dealt, folds = {}, {}
  for _, row in ipairs(sales.shuffled(rng)) do
    local home = sales.HOMES[row]
    dealt[home] = (dealt[home] or home) + 1
    folds[row] = dealt[home] % FOLDS + 1
  end
  return folds
end

---@param rng Rng
---@return integer[] folds by row, with each neighbourhood whole in one of them
local function folds_of_neighbourhoods(rng)
  local turns = rng:permutation(#sales.NAMES):totable()
  return frm.lists.map(sales.HOMES, function(home) return turns[home] % FOLDS + 1 end)
end

---Every amount of known sales is tested on the same folds.
---@param rng Rng the round's
---@param case string
---@param fold integer
---@return Dataset known
---@return Dataset held_out
function Study.split(rng, case, fold)
  local is_new = case == Study.NEW
  local folds = (is_new and folds_of_neighbourhoods or folds_of_sales)(rng:child "folds")
  local held_out, others = {}, {}
  for _, row in ipairs(sales.shuffled(rng:child(fold))) do
    table.insert(folds[row] == fold and held_out or others, row)
  end
  return sales.choose_known(others, is_new and "all" or case), sales.ALL:take(held_out)
end

---@return boolean finished
function Study:advance()
  local test = self.tests[self.done + 1]
  if not test then return true end
  local known, held_out = Study.split(self.rng:child(test.round), test.case, test.fold)
  local fitted = lines.fit(known)
  local squares = {}
  for _, method in ipairs(lines.METHODS) do
    local misses = held_out.y:flatten() - lines.predict(fitted[method], held_out.group, held_out.x)
    squares[method] = sales.totals(held_out, misses:square()) + (self.squares[test.case][method] or 0)
  end
  self.squares[test.case] = squares
  self.left[test.case] = self.left[test.case] - 1
  self.done = self.done + 1
  return self.done == #self.tests
end

---@param case string
---@return boolean
function Study:has(case)
  return self.left[case] == 0
end

---@return string? note while tests remain
function Study:progress()
  return self.done < #self.tests and ("%d of %d trials"):format(self.done, #self.tests) or nil
end

---@param case string
---@param method string
---@return number miss the root of the mean squared error, in dollars; NaN until it has been measured
function Study:miss(case, method)
  if not self:has(case) then return 0 / 0 end
  return math.sqrt(self.squares[case][method]:sum():item() / (self.rounds * #sales.ALL))
end

---The interval takes the neighbourhoods as the sample, by the delta method on the logarithm. One over the rounds would
---shrink to nothing, although they all use the same sales.
---@param case string
---@param method string
---@param rival string
---@return Summary ratio of the method's squared error to the rival's
function Study:ratio(case, method, rival)
  if not self:has(case) then return frm.experiment.summary {} end
  local above, below = self.squares[case][method], self.squares[case][rival]
  local ratio = (above:sum() / below:sum()):item()
  local factor = math.exp(frm.experiment.summary(above / above:mean() - below / below:mean()).high)
  return { mean = ratio, low = ratio / factor, high = ratio * factor, count = #above }
end

return Study
