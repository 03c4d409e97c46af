-- The three regression problems of the linear scene, and the rows that are drawn from them.
local frm = require "frm"

local problems = { HEAVY = "10-D, heavy tails", RISKS = { "erm", "frm", "adaptive" } }

problems.ORDER = { "1-D", "10-D", problems.HEAVY }

local TEST_ROWS = 1000

local INPUTS = {
  uniform = function(rng, shape) return rng:uniform(shape, -1, 1) * math.sqrt(3) end,
  positive = function(rng, shape) return rng:uniform(shape) * math.sqrt(3) end,
  gaussian = function(rng, shape) return rng:normal(shape) end,
  heavy = function(rng, shape) return rng:normal(shape) * (rng:normal { shape[1], 1 } - 1):exp() end,
}

---@class LinearProblem
---@field columns integer
---@field rows integer
---@field inputs? string in place of the knob's
---@field truth? Model
---@field fit? table<string, fun(data: Dataset): Fit> by risk

---@type table<string, LinearProblem>
problems.BY_NAME = {
  ["1-D"] = { columns = 1, rows = 100 },
  ["10-D"] = { columns = 10, rows = 200 },
  [problems.HEAVY] = { columns = 10, rows = 200, inputs = "heavy" },
}

for _, problem in pairs(problems.BY_NAME) do
  problem.truth = frm.linear(problem.columns):with { intercept = 1, slopes = frm.ones { problem.columns } }
  problem.fit = {}
  for _, risk in ipairs(problems.RISKS) do
    problem.fit[risk] = frm.fitter(frm.linear(problem.columns), { risk = risk, quiet = true })
  end
end

---Inputs have mean square 1, so `mix` is the slopes' share of the noise's variance.
---@param name string of a problem
---@param inputs string how they are spread, unless the problem says so itself
---@param mix number
---@param rng Rng
---@return Generator source
---@return Dataset test whose targets are the true function's
function problems.pose(name, inputs, mix, rng)
  local problem = problems.BY_NAME[name]
  local draw_inputs = INPUTS[problem.inputs or inputs]
  local source = frm.data.fgm {
    model = problem.truth,
    rows = problem.rows,
    inputs = function(stream, rows) return draw_inputs(stream, { rows, problem.columns }) end,
    noise = { intercept = math.sqrt(1 - mix), slopes = math.sqrt(mix / problem.columns) },
  }
  local x = source:draw_inputs(rng:child "test", TEST_ROWS)
  return source, frm.dataset { x = x, y = problem.truth(x) }
end

---@param x Tensor [rows, columns]
---@return Tensor design [rows, columns + 1]
local function with_ones(x)
  return frm.concat({ x, frm.ones { #x, 1 } }, 2)
end

---The test error of weighted least squares, averaged exactly over all the noise that these rows might have had.
---@param x Tensor [rows, columns]
---@param weights Tensor [rows]
---@param mix number
---@param test_x Tensor
---@return number
function problems.expected_error(x, weights, mix, test_x)
  local design = with_ones(x)
  local weighted = (design * weights:unsqueeze(2)):transpose()
  local influence = weighted:matmul(design):solve(weighted) -- [parameters, rows]: of each target on each parameter
  local variances = 1 - mix + mix * x:square():mean(2)
  local covariance = (influence * variances):matmul(influence:transpose())
  local test_design = with_ones(test_x)
  return (test_design:matmul(covariance) * test_design):sum(2):mean():item()
end

return problems
