-- A study's figures and its report.
local arms = require "frm.experiment.arms"
local cases = require "frm.experiment.study.cases"
local check = require "frm.base.check"
local claims = require "frm.experiment.claims"
local core = require "frm.core"
local figures = require "frm.figure"
local grid = require "frm.experiment.sweep.grid"
local progress = require "frm.experiment.progress"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class StudyPresenting
local presenting = {}

local DIGITS = 3
local THEORY = { label = "string!", predict = "function!" }

---The axis has its range before any trial has finished.
---@param label string
---@param values number[]
---@param log? boolean
---@return Axis
local function axis_over(label, values, log)
  if #values == 1 then return { label = label, log = log } end
  return { label = label, log = log, min = math.min(table.unpack(values)), max = math.max(table.unpack(values)) }
end

---The figure of each arm's test error, against the number of labels.
---@param self Study
---@return Figure
function presenting.draw_errors(self)
  local figure = figures.figure {
    title = "Test error, many draws", note = text.count(self.definition.unlabelled) .. " unlabelled",
    x = axis_over("labels", self.definition.labels, true), y = { label = "squared error", log = true },
  }
  progress.note(figure, self.tuning)
  return arms.curves(figure, self.definition.labels, function(arm, labels) return self:error(arm, labels) end)
end

---The figure of the repeated runs, in which near points predict alike.
---@param self Study
---@return Figure
function presenting.draw_runs(self)
  return progress.note(arms.draw_map(self:map(), "Runs, by t-SNE"), self)
end

---The figure of the saving against a part of the setting. `theory.predict(setting)` adds a dashed curve, which is
---scaled to meet the measurement at the base: so only its shape says anything.
---@param self Study
---@param name string one in `vary`
---@param theory? { label: string, predict: fun(setting: table): number }
---@return Figure
function presenting.draw_saving(self, name, theory)
  local base = self.definition.base
  local variation = cases.variation(self.definition, name)
  local figure = figures.figure {
    title = "Saving against " .. name, note = base.labels .. " labels",
    x = axis_over(variation.label or name, variation.values),
    y = variation.relative and "error saved / |x|²" or "error saved",
  }
  progress.note(figure, self.tuning)
  if theory ~= nil then
    check.options("study:draw_saving", theory, THEORY)
    local function predicted(value) return theory.predict(check.merge(base, { [name] = value })) end
    local scale = self:saving(name, base[name]).mean / predicted(base[name])
    figure:add {
      kind = "line", x = variation.values, y = core.tensor(tree.map(variation.values, predicted)) * scale,
      color = "dim", dashed = true, marker = "none", label = theory.label,
    }
  end
  local savings = tree.map(variation.values, function(value) return self:saving(name, value) end)
  return claims.draw(figure, variation.values, savings, { color = "accent", label = "measured" })
end

---@param self Study
---@param name string
---@param value number
---@return string rates of both arms
local function describe_rates(self, name, value)
  local case = cases.of(self.definition, name, value)
  local rates = tree.map(arms.NAMES, function(arm) return self.tuning:describe { arm = arm, case = case } end)
  return table.concat(rates, ", ")
end

---@param self Study
---@return string
local function describe_errors(self)
  local rows = { { "labels", "end to end", "regularized", "ratio", "rates" } }
  for _, labels in ipairs(self.definition.labels) do
    table.insert(rows, {
      text.count(labels),
      text.number(self:error("end_to_end", labels).mean, DIGITS),
      text.number(self:error("regularized", labels).mean, DIGITS),
      claims.describe(self:ratio(labels)),
      describe_rates(self, "labels", labels),
    })
  end
  return text.table(rows, "rrrll") .. "\nTest MSE: geometric means over seeds."
end

---@param self Study
---@return string
local function describe_savings(self)
  local rows = { { "", ("saved at %d labels"):format(self.definition.base.labels), "rates" } }
  local relative = {}
  for _, variation in ipairs(self.definition.vary) do
    local name = variation.name
    if variation.relative then table.insert(relative, name) end
    for _, value in ipairs(variation.values) do
      local saving = claims.describe(self:saving(name, value))
      table.insert(rows, { name .. " = " .. grid.format(value), saving, describe_rates(self, name, value) })
    end
  end
  local savings = text.table(rows, "lll")
  if #relative == 0 then return savings end
  return ("%s\nSavings against %s are over the mean of |x|^2."):format(savings, text.list(relative))
end

---Tables of the errors and the savings, with the rates that gave them.
---@param self Study
---@return string
function presenting.report(self)
  local map = self:map()
  local spreads = ("%s of each arm differ by %s, and by %s when regularized."):format(text.count(map.count, "run"),
    text.number(map.spread.end_to_end, DIGITS), text.number(map.spread.regularized, DIGITS))
  local sections = { describe_errors(self) }
  if #self.definition.vary > 0 then table.insert(sections, describe_savings(self)) end
  table.insert(sections, spreads .. "\n" .. self.tuning:method())
  return table.concat(sections, "\n\n")
end

return presenting
