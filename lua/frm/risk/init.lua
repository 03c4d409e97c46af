-- A risk is a value: how a fit scores its rows, and where their spreads come from. The built-in ones are the files
-- of builtin/. docs/risks.md is the guide.
local check = require "frm.base.check"
local core = require "frm.core"
local Registry = require "frm.base.registry"
local spreads = require "frm.risk.spreads"
local text = require "frm.base.text"

---@class frm.risks
local M = {}

local risks = { public = M, registry = Registry.new("risk", "frm.risk.builtin") }

---@class Risk
---@field name string its key in comparisons, and `fit.risk`
---@field score fun(rows: Scored): Tensor
---@field spreads Spreads|false
---@field squares? boolean with the spreads held fixed, least squares (or the loss itself) finds its minimum
---@field classes? boolean `score` also handles a classifier's rows
---@field between? string[] each group has its own function, and these are the ways in which they differ
---@field blends? boolean it is guarded FRM, which moves from least squares towards a weighted fit
---@field order? number among the built-in ones
local Risk = { __name = "risk" }
Risk.__index = Risk

---@return string
function Risk:__tostring()
  return self.name
end

local RULES = {
  name = "string", objective = "function", score = "function", spreads = "any", squares = "boolean",
  classes = "boolean", order = "number", between = "table",
}
local BETWEEN = { "offset", "function", "level" }

---@param definition table
---@return Spreads|false
local function choose_spreads(definition)
  local given = definition.spreads
  if given == false or getmetatable(given) == spreads.Kind then return given end
  if given ~= nil then
    local source = risks.registry:resolve("frm.risk: spreads", given)
    if source.blends then check.fail "frm.risk: guarded FRM's spreads cannot be used in another risk" end
    return source.spreads
  end
  local objective = type(definition.objective) == "function" and debug.getinfo(definition.objective, "u")
  local ignores_spread = objective and objective.nparams < 2 and not objective.isvararg
  return not ignores_spread and spreads.functional
end

---A risk of your own, for the option `risk`. Its `objective` gets each row's residual and spread, both of shape
---[rows, outputs], and returns one number to lower. The spreads are FRM's; `spreads = "adaptive"` learns them as
---adaptive FRM does. `name` labels it in comparisons. Given just a name, this returns that built-in risk.
---
---    frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3, 4, 5 }, y = { 2, 4, 7, 8, 30 } }, {
---      risk = frm.risk { objective = function(residual, spread) return frm.log1p(residual ^ 2 / spread):mean() end },
---    })
---@param definition table|string
---@return Risk
function M.risk(definition)
  if type(definition) == "string" then return risks.registry:resolve("frm.risk", definition) end
  local self = check.options("frm.risk", definition, RULES)
  if (self.objective == nil) == (self.score == nil) then
    check.fail "frm.risk: give objective = function(residual, spread), or else score = function(rows)"
  end
  for _, part in ipairs(self.between or {}) do check.value("frm.risk", "each entry of between", part, BETWEEN) end
  if self.between and #self.between == 0 then check.fail "frm.risk: between needs at least one entry" end
  self.name = core.printable(self.name or "custom")
  self.spreads = choose_spreads(self)
  self.score = self.score or function(rows) return self.objective(rows:residuals(), rows:spreads()) end
  return setmetatable(self, Risk)
end

---Risks that are fitted side by side, each once. Where two have one name, the later one gets a number.
---@param where string
---@param list (string|Risk)[]
---@return string[] names
---@return table<string, Risk> by_name
function risks.side_by_side(where, list)
  local names, by_name, seen = {}, {}, {}
  for _, given in ipairs(list) do
    local risk = risks.registry:resolve(where, given)
    local name, number = risk.name, 1
    while by_name[name] do
      number = number + 1
      name = ("%s %d"):format(risk.name, number)
    end
    if not seen[risk] then
      seen[risk] = true
      by_name[name] = setmetatable(check.merge(risk, { name = name }), Risk)
      table.insert(names, name)
    end
  end
  return names, by_name
end

---@param where string
---@param risk Risk
---@param value any what it returned
---@return Tensor value
function risks.require_number(where, risk, value)
  if not (core.is_tensor(value) and value:size() == 1) then
    local returned = core.is_tensor(value) and "shape " .. text.shape(value:shape()) or "a " .. type(value)
    check.fail("%s: the risk '%s' must return a tensor of one number, such as a mean, but it returned %s", where,
      risk.name, returned)
  end
  return value:rank() == 0 and value or value:reshape {}
end

return risks
