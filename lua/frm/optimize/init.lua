-- An optimizer is a value. Most give a traced `step`, which gradient steps run in C. Those that need no learning rate
-- give a `solver` instead. The built-in ones are the files of builtin/. docs/risks.md is the guide.
local check = require "frm.base.check"
local core = require "frm.core"
local Registry = require "frm.base.registry"

---@class frm.optimizers
local M = {}

local optimizers = { public = M, registry = Registry.new("optimizer", "frm.optimize.builtin") }

---@class Solver a way of fitting, under way
---@field name string
---@field steps integer taken so far
---@field total? integer steps to take, where that is fixed
---@field converged? boolean nil where it is
---@field ending? string what it saw, if it has finished at no minimum
---@field note? string what else the user should know of how it went
---@field blurred? boolean rounding hides differences between the Jacobian's columns, though it found its way past that
---@field refresh? integer steps between new spreads, while they are held fixed
---@field losses? Tensor of the latest run of gradient steps
---@field final_weights? { weights: Weighting, learned?: Learned } if they are known not to change
---@field advance fun(self: any, most?: integer): boolean takes a few steps; true when it has finished
---@field parameters fun(self: any): Tensor[]
---@field companions? fun(self: any): Tensor[], table the rest of the state of gradient steps

---@class Optimizer
---@field name string
---@field start? fun(value: Tensor): table
---@field step? fun(value: Tensor, gradient: Tensor, state: table, rate: Tensor, options: FitOptions): Tensor, table?
---@field kernel? "adam"|"sgd" the engine's fused loop that does the same as `step`
---@field solver? fun(problem: Problem, rows: Rows, start?: Tensor[]): Solver in place of a step
---@field obstacle? fun(problem: Problem, rows: Rows): string? why that solver cannot fit this
---@field projects? boolean that solver keeps to the option `project`
---@field budget? number the most multiplications in one of its steps for which "auto" chooses it
---@field order? number among the built-in ones, and in which "auto" tries the solvers
local Optimizer = { __name = "optimizer" }
Optimizer.__index = Optimizer

---@return string
function Optimizer:__tostring()
  return self.name
end

local RULES = {
  name = "string", start = "function", step = "function", kernel = { "adam", "sgd" }, solver = "function",
  obstacle = "function", projects = "boolean", budget = "positive", order = "number",
}

---An optimizer of your own, for the option `optimizer`. For each parameter, `step(value, gradient, state, rate)`
---returns the next value and the next state. It is traced once, and then runs in C. `start(value)` gives the first
---state, if there is any. Given just a name, this returns that built-in optimizer.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3 }, y = { 2, 4, 7 } }, {
---      optimizer = frm.optimizer { step = function(value, gradient, _, rate) return value - rate * gradient end },
---    })
---@param definition table|string
---@return Optimizer
function M.optimizer(definition)
  if type(definition) == "string" then return optimizers.registry:resolve("frm.optimizer", definition) end
  local self = check.options("frm.optimizer", definition, RULES)
  if (self.step == nil) == (self.solver == nil) then
    check.fail "frm.optimizer: give step = function(value, gradient, state, rate)"
  end
  self.name = core.printable(self.name or "custom")
  return setmetatable(self, Optimizer)
end

---@param where string
---@param given string|Optimizer|nil the option
---@return Optimizer? optimizer nil if the choice is left to frmlab
function optimizers.named(where, given)
  if given == nil or given == "auto" then return nil end
  return optimizers.registry:resolve(where, given, { "auto" })
end

---@return Optimizer optimizer for gradient steps, where none is named
function optimizers.default()
  return M.optimizer "adam"
end

---Giving any of these options asks for gradient steps, but for `project`, which least squares can follow too.
optimizers.STEPWISE = {
  rate = "positive", schedule = "any", warmup = "count", momentum = "fraction", batch = "count",
  anchor_batch = "count", clip = "positive", weight_decay = "nonnegative", project = "function",
  lengths = "function",
}

local STEPWISE_NAMES = check.sorted_keys(optimizers.STEPWISE)

---@param options FitOptions
---@return string? name of an option that only gradient steps have
function optimizers.stepwise_option(options)
  for _, name in ipairs(STEPWISE_NAMES) do
    if options[name] ~= nil and name ~= "project" then return name end
  end
end

return optimizers
