-- A scene being run: its knobs, its seed and the current run. The explorer and `frmlab run` share it.
local check = require "frm.base.check"
local figure = require "frm.figure"
local knobs = require "frm.scene.knobs"
local Presentation = require "frm.scene.presentation"
local Progress = require "frm.base.progress"
local random = require "frm.tensor.random"
local Run = require "frm.scene.run"
local sliders = require "frm.scene.sliders"
local sweep = require "frm.experiment.sweep"

---@class Session
---@field scene Scene
---@field values table<string, KnobValue>
---@field seed integer
---@field path? string of the scene's file, if it has one
---@field run? Run nil until the first setup has succeeded
---@field stale boolean the run no longer matches the knobs
---@field changes integer counts the times that it became so
---@field view_changes integer counts the turns of knobs that only change the view
---@field skip_to? number the step that the next run should start at
---@field unseen? boolean no pane will be drawn, so the scene's live run is not made
---@field rested boolean `work` has nothing to do
---@field presentation Presentation
---@field place integer the lesson's step; 0 outside it
---@field reply Reply
---@field before_lesson? { values: table<string, KnobValue>, seed: integer }
---@field private history { values: table, seed: integer, gesture?: string }[]
---@field kept table<string, { key: string, value: any }>
local Session = { Run = Run }
Session.__index = Session

local MOST_UNDOS = 200

---@param where string
---@param value any
function Session.check_run(where, value)
  if getmetatable(value) == Run then return end
  check.fail("%s: expected the run that a scene's functions are given, not a %s", where, type(value))
end

---@param scene Scene
---@param words string[] each KNOB=VALUE
---@param seed integer
---@param path? string
---@return Session
function Session.new(scene, words, seed, path)
  return setmetatable({
    scene = scene,
    path = path,
    values = knobs.from_words(scene.knobs, words),
    seed = seed,
    stale = true,
    rested = true,
    changes = 0,
    view_changes = 0,
    place = 0,
    reply = {},
    history = {},
    kept = {},
    presentation = Presentation.new(),
  }, Session)
end

---@param gesture? string
function Session:remember(gesture)
  local last = self.history[#self.history]
  local continues_gesture = gesture and last and last.gesture == gesture
  if continues_gesture then return end
  table.insert(self.history, { values = check.merge(self.values), seed = self.seed, gesture = gesture })
  if #self.history > MOST_UNDOS then table.remove(self.history, 1) end
end

---@param knob Knob
---@param value KnobValue
function Session:assign(knob, value)
  if value == self.values[knob.name] then return end
  self.values[knob.name] = value
  self.rested = false
  if knob.view then
    if self.run then self.run.knobs[knob.name] = value end
    self.view_changes = self.view_changes + 1
    return
  end
  local has_ended = self.run and self.run.finished and not self.stale
  local step = has_ended and math.huge or self:wanted_step()
  self:rewind()
  if knob.instant and self.run then self.skip_to = step end
end

---@return number step the run's, or the one that it will start at; infinite for its end
function Session:wanted_step()
  if self.stale then return self.skip_to or 0 end
  return self.run.step
end

---Takes the run to a step. To go back it starts again from its seed, which waits for the next `start`.
---@param step integer
function Session:seek(step)
  if self.stale or step < self.run.step then
    self:rewind()
    self.skip_to = step
    return
  end
  while not self.run.finished and self.run.step < step do self:step() end
end

---@param knob Knob|Slider
---@return KnobValue
function Session:value(knob)
  return knob.value or self.values[knob.name]
end

---@param name string of a knob, or of one of its sliders
---@param value KnobValue
---@param gesture? string
function Session:set(name, value, gesture)
  local knob = self.scene.knobs[name]
  local slider = not knob and sliders.find(self.scene.knobs, self.values, name)
  if slider then return self:set(slider.owner.name, sliders.move(slider, value, self.values), gesture) end
  if not knob then check.fail("%s", knobs.unknown(self.scene.knobs, name)) end
  local checked, problem = knobs.accept(knob, value)
  if checked == nil then return check.fail("%s", problem) end
  if checked == self.values[name] then return end
  if not knob.view then self:remember(gesture) end
  for _, other in ipairs(self.scene.knobs) do
    if check.index_of(other.follows or {}, name) then self:assign(other, other.default) end
  end
  self:assign(knob, checked)
end

---@param seed integer
function Session:reseed(seed)
  self:remember()
  for _, knob in ipairs(self.scene.knobs) do
    if knob.per_seed then self:assign(knob, knob.default) end
  end
  self.seed = seed
  self:rewind()
end

function Session:rewind()
  self.stale = true
  self.skip_to = nil
  self.changes = self.changes + 1
end

---@return boolean undone
function Session:undo()
  local last = table.remove(self.history)
  if not last then return false end
  for _, knob in ipairs(self.scene.knobs) do
    if not knob.view then self:assign(knob, last.values[knob.name]) end
  end
  if last.seed ~= self.seed then
    self.seed = last.seed
    self:rewind()
  end
  return true
end

---@private
---@return Origin? origin from which a worker can make the same run
function Session:origin()
  if not self.path then return nil end
  local words = {}
  for _, knob in ipairs(self.scene.knobs) do
    if not (knob.view or knob.live) then table.insert(words, knobs.word(knob, self.values[knob.name])) end
  end
  return { path = self.path, words = words }
end

---@private
---@param run Run
function Session:make_live(run)
  run.finished = self.unseen == true
  if self.unseen then return end
  local live = self.scene.live(run)
  local can_step = type(live) == "table" and type(live.step) == "function"
  if not can_step then check.fail "a scene's live function must return a table that has a function called step" end
  run.live = live
end

---Makes a new run. If its setup fails, the old one stays.
function Session:start()
  local run = setmetatable({
    session = self,
    knobs = check.merge(self.values),
    seed = self.seed,
    rng = random.rng(self.seed),
    step = 0,
    finished = not self.scene.step,
  }, Run)
  random.restart(self.seed)
  sweep.restart(self:origin())
  if self.scene.setup then self.scene.setup(run) end
  sweep.stop_previous()
  if self.scene.live then self:make_live(run) end
  self.run = run
  self.stale = false
  self.rested = false
  while not run.finished and run.step < (self.skip_to or 0) do self:step() end
  self.skip_to = nil
end

function Session:step()
  local run = assert(self.run)
  if run.finished then return end
  run.step = run.step + 1
  run.finished = self.scene.step(run) == true
  self.rested = false
end

function Session:work()
  self.rested = not self.scene.work or self.scene.work(self.run) == true
end

---@param pane Pane
---@return Figure
function Session:draw(pane)
  local drawn = pane.draw(self.run)
  if not figure.is_figure(drawn) then check.fail("pane %s must return a frm.figure, not %s", pane.name, type(drawn)) end
  drawn.title = drawn.title or pane.name
  return drawn
end

---@param pane Pane
---@return Figure figure with the user's zoom, scales and hidden layers
function Session:present(pane)
  return self.presentation:apply(self:draw(pane), pane.name)
end

---@return Pane[] panes those that the run has on screen now
function Session:shown_panes()
  local panes = {}
  for _, pane in ipairs(self.scene.panes) do
    if not pane.shown or pane.shown(self.run) then table.insert(panes, pane) end
  end
  return panes
end

---@return string
function Session:title()
  if not self.scene.title then return self.scene.name end
  return self.scene.name .. ": " .. self.scene.title
end

---@return string[] words KNOB=VALUE for those that are not at their defaults
function Session:changed_knobs()
  local values = self.run and self.run.knobs or self.values
  local words = {}
  for _, knob in ipairs(self.scene.knobs) do
    if values[knob.name] ~= knob.default then table.insert(words, knobs.word(knob, values[knob.name])) end
  end
  return words
end

---Runs it without the screen, until its background work is done too.
---@param steps? integer by default all
function Session:play(steps)
  local progress <close> = Progress.new()
  local function describe_progress()
    local of_sweep = sweep.progress()
    if of_sweep or not self.scene.notes then return of_sweep end
    return self.scene.notes(self.run)[1]
  end
  if self.stale then self:start() end
  while not self.run.finished and self.run.step < (steps or math.huge) do self:step() end
  repeat
    self:work()
    progress:show(describe_progress)
  until self.rested
end

return Session
