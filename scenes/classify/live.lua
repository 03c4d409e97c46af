-- The classify scene's live run: ERM and FRM train on one set of points.
local frm = require "frm"
local wedges = require "classify.wedges"

---@class ClassifyRun
---@field trainings table<string, Training> by risk
---@field least_error number the percentage of the test points that the true classifier gets wrong
---@field strays Tensor [BANDS]: that percentage, from the nearest points to the furthest
---@field private data Dataset
---@field private test Dataset
---@field private truth Model
---@field private classes integer
---@field private rng Rng
---@field private found? { approximate: Tensor, counted: Tensor }
local Live = {}
Live.__index = Live

local STEPS = 150
local UPDATES_IN_STEP = 2
local RATE = 0.1
local BANDS = 5 -- of distance from the centre, with equally many points
local REACH = 4 -- of the window; a few points lie far beyond it
local GAP = 0 / 0 -- is not drawn

---@param run Run
---@return ClassifyRun
function Live.new(run)
  local rng = run.rng:child "live"
  local source, truth = wedges.pose(run.knobs)
  local data = source:sample(rng:child "train")
  local test = source:sample(rng:child "test", wedges.TEST_ROWS)
  local trainings = {}
  for _, risk in ipairs { "erm", "frm" } do
    local options = frm.lists.merge(wedges.options(risk), { rate = RATE, steps = STEPS })
    trainings[risk] = frm.training(wedges.untrained(run.knobs.classes), data, options)
  end
  local is_stray = truth(test.x):argmax(2, true):ne(test.y):flatten()
  local by_distance = test.x:square():sum(2):argsort()
  return setmetatable({
    data = data, test = test, truth = truth, classes = run.knobs.classes, rng = rng, trainings = trainings,
    least_error = 100 * is_stray:mean():item(),
    strays = 100 * is_stray:take(by_distance):reshape({ BANDS, -1 }):mean(2),
  }, Live)
end

---@return boolean finished
function Live:step()
  self.trainings.erm:advance(UPDATES_IN_STEP)
  return self.trainings.frm:advance(UPDATES_IN_STEP)
end

---@param risk string
---@return number percentage of the test points that it gets wrong
function Live:error(risk)
  local model = self.trainings[risk]:model()
  return 100 * model(self.test.x):argmax(2, true):ne(self.test.y):mean():item()
end

---The chance of each training point's class under FRM's finished fit. It is worked out when it is first wanted.
---@return { approximate: Tensor, counted: Tensor }
function Live:chances()
  if self.found then return self.found end
  local fit = frm.fit(wedges.untrained(self.classes), self.data, wedges.options "frm")
  local approximate, counted = wedges.probabilities(fit, self.rng:child "chances")
  self.found = { approximate = approximate, counted = counted }
  return self.found
end

---@param risk string
---@return Figure
function Live:draw_regions(risk)
  local window = { min = -REACH, max = REACH }
  local figure = frm.panes.regions(self.trainings[risk]:model(), self.data, { x = window, y = window })
  for _, layer in ipairs(figure) do layer.label = nil end -- the classes' names would crowd out the picture
  figure.title = frm.text.risk(risk) .. "'s regions"
  figure.note = ("%.1f%% wrong"):format(self:error(risk))
  local angles = wedges.borders(self.classes)
  local ray = frm.tensor { 0, 2 * REACH, GAP }
  return figure:add {
    kind = "line", x = (angles:cos():unsqueeze(2) * ray):flatten(), y = (angles:sin():unsqueeze(2) * ray):flatten(),
    dashed = true, label = "true borders",
  }
end

---@return Figure
function Live:draw_strays()
  local bands = frm.range(BANDS)
  local is_nearest = bands:eq(1)
  return frm.figure {
    title = "Points in the wrong region",
    x = { names = { "nearest", "near", "middle", "far", "furthest" } },
    y = { label = "% of points", min = 0, within = { 0, 100 } },
    { kind = "bars", x = bands, y = is_nearest:where(self.strays, GAP), color = 1, label = "nearest fifth" },
    { kind = "bars", x = bands, y = is_nearest:where(GAP, self.strays), color = 3, label = "further out" },
  }
end

---@return Figure
function Live:draw_chances()
  local chances = self:chances()
  return frm.figure {
    title = "Chance of each point's class",
    x = { label = "by counting", min = 0, max = 1 }, y = { label = "by FRM's formula", min = 0, max = 1 },
    { kind = "line", x = { 0, 1 }, y = { 0, 1 }, color = "dim" },
    { kind = "points", x = chances.counted, y = chances.approximate, color = "frm", marker = "dot" },
  }
end

return Live
