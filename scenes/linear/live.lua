-- The linear scene's live run: rows arrive a few at a time, and ERM and FRM are fitted to those so far.
local frm = require "frm"
local problems = require "linear.problems"

---@class LinearRun
---@field seen Dataset the rows that have arrived
---@field fits table<string, Fit> by risk
---@field private data Dataset
---@field private test Dataset
---@field private mix number
---@field private inputs string
---@field private rng Rng
---@field private counts integer[] of rows, at each step
---@field private errors table<string, { drawn: number[], expected: number[] }> by risk, at each step
---@field private samples table<string, { weights: Tensor, gain: number }> by problem, once they are asked for
local Live = {}
Live.__index = Live

local RISKS = { "erm", "frm" }
local LINE = problems.BY_NAME["1-D"]
local FIRST_ROWS = 6
local ROWS_IN_STEP = 2
local WEIGHT_COLORS = { "text", 2, "accent" } -- in the order of the problems

---@param run Run
---@return LinearRun
function Live.new(run)
  local rng = run.rng:child "live"
  local source, test = problems.pose("1-D", run.knobs.inputs, run.knobs.share, rng)
  local self = setmetatable({
    data = source:sample(rng:child "rows"), test = test, mix = run.knobs.share, inputs = run.knobs.inputs, rng = rng,
    fits = {}, counts = {}, errors = {}, samples = {},
  }, Live)
  for _, risk in ipairs(RISKS) do self.errors[risk] = { drawn = {}, expected = {} } end
  self:fit(FIRST_ROWS)
  return self
end

---@param fit Fit
---@return Tensor weights [rows]
local function weights_of(fit)
  return fit.weights or frm.ones { #fit.data }
end

---@private
---@param count integer of rows
function Live:fit(count)
  self.seen = self.data:take(frm.range(count))
  for _, risk in ipairs(RISKS) do
    local fit = LINE.fit[risk](self.seen)
    local errors = self.errors[risk]
    self.fits[risk] = fit
    table.insert(errors.drawn, fit:evaluate(self.test))
    table.insert(errors.expected, problems.expected_error(self.seen.x, weights_of(fit), self.mix, self.test.x))
  end
  table.insert(self.counts, count)
end

---@return boolean finished
function Live:step()
  self:fit(#self.seen + ROWS_IN_STEP)
  return #self.seen >= #self.data
end

---@return number gain ERM's expected error over FRM's, on the rows so far
function Live:gain()
  local last = #self.counts
  return self.errors.erm.expected[last] / self.errors.frm.expected[last]
end

---One data set of a problem, with the same share of noise in the slopes as the line has.
---@param name string
---@return { weights: Tensor, gain: number } sample FRM's weights, and ERM's expected error over FRM's
function Live:sample(name)
  if self.samples[name] then return self.samples[name] end
  local source, test = problems.pose(name, self.inputs, self.mix, self.rng)
  local data = source:sample(self.rng:child "rows")
  local weights = problems.BY_NAME[name].fit.frm(data).weights
  local function expected(by_row) return problems.expected_error(data.x, by_row, self.mix, test.x) end
  self.samples[name] = { weights = weights, gain = expected(frm.ones { #data }) / expected(weights) }
  return self.samples[name]
end

---@return Figure
function Live:draw_data()
  local left, right = frm.panes.range(self.data.x, 0.05)
  local bottom, top = frm.panes.range(self.data.y, 0.05)
  local ends = frm.tensor { { left }, { right } }
  local figure = frm.figure {
    title = "One data set", note = frm.text.count(#self.seen, "row"),
    x = { label = "x", min = left, max = right }, y = { label = "y", min = bottom, max = top },
    { kind = "points", x = self.seen.x, y = self.seen.y, marker = "dot", size = 1.5 },
    { kind = "line", x = ends, y = LINE.truth(ends), dashed = true, label = "truth" },
  }
  for _, risk in ipairs(RISKS) do
    local y = self.fits[risk]:predict(ends)
    figure:add { kind = "line", x = ends, y = y, color = risk, label = frm.text.risk(risk), ghost = true }
  end
  return figure
end

---@return Figure
function Live:draw_errors()
  local figure = frm.figure {
    title = "Distance from the truth", x = { label = "rows", min = 0, max = #self.data },
    y = { label = "test error", log = true },
  }
  for _, risk in ipairs(RISKS) do
    local line = { kind = "line", x = self.counts, color = risk }
    local errors = self.errors[risk]
    figure:add(frm.lists.merge(line, { y = errors.expected, dashed = true, marker = "none", detail = true }))
    figure:add(frm.lists.merge(line, { y = errors.drawn, label = frm.text.risk(risk), ghost = true }))
  end
  return figure:add { kind = "line", x = {}, y = {}, dashed = true, label = "on average", detail = true }
end

---@return Figure
function Live:draw_weights()
  local figure = frm.figure {
    title = "The weights that FRM gives", x = { label = "% of rows, lightest first", min = 0, max = 100 },
    y = { label = "weight", log = true },
  }
  for i, name in ipairs(problems.ORDER) do
    local weights = self:sample(name).weights
    local percents = frm.linspace(0, 100, #weights)
    figure:add { kind = "line", x = percents, y = weights:sort(), color = WEIGHT_COLORS[i], label = name }
  end
  return figure
end

return Live
