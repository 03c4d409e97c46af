-- The explorer's Lua half. src/tui/ calls each public function here as a command, with strings for
-- arguments, and `tick` whenever no command waits.
local check = require "frm.base.check"
local core = require "frm.core"
local course = require "frm.explorer.course"
local knobs = require "frm.scene.knobs"
local learning = require "frm.explorer.learning"
local lesson = require "frm.scene.lesson"
local Monitor = require "frm.explorer.monitor"
local notice = require "frm.base.notice"
local opening = require "frm.explorer.opening"
local origin = require "frm.experiment.sweep.origin"
local Presentation = require "frm.scene.presentation"
local presenting = require "frm.explorer.presenting"
local prompt = require "frm.explorer.prompt"
local scene = require "frm.scene"
local scrubbing = require "frm.explorer.scrubbing"
local Session = require "frm.scene.session"
local sharing = require "frm.explorer.sharing"
local state = require "frm.explorer.state"
local view = require "frm.explorer.view"
local window = require "frm.explorer.window"

local explorer = check.merge(learning.commands, presenting, scrubbing, sharing.commands, window.commands)
explorer.edit = opening.edit

local DEFAULT_PACE = 25 -- steps a second
local SLICE_SECONDS = 0.008 -- of work, between looks at the keyboard
local PROGRESS_SECONDS = 0.1 -- between pictures of background work
local FRAME_SECONDS = 0.02 -- steps that come faster share a picture
local MOST_LAG_SECONDS = 0.05 -- steps that are later than this are not made up for
local OPENING_SECONDS = 0.15 -- for which a new run shows its starting point

local guarded = state.guarded
local on_scene = state.on_scene
local next_step = 0 -- on the clock
local next_progress = 0

---@param session Session one with a run
local function draw(session)
  local timeline = state.timeline
  state.words = session.place > 0 and lesson.words(session) or nil
  if timeline.looking then
    state.drawing = timeline.looking.drawing
    return
  end
  state.drawing = view.draw(session)
  if not session.stale then timeline:record(session.run.step, state.drawing) end
end

local function publish()
  local session = state.session
  state.timeline:follow(session)
  if session and session.run and not state.failure then guarded(function() draw(session) end) end
  if state.request.hide and state.drawing.figures[1] then
    notice.each(Presentation.misnamed(state.request.hide, state.drawing.figures))
    state.request.hide = nil
  end
  course.keep_progress()
  state.changed = false
  next_progress = core.clock() + PROGRESS_SECONDS
  -- Before the frame shows, or a save made on seeing it would pass for the text that was loaded.
  if state.watched then state.watched:add_modules(state.failure) end
  view.publish(state)
end

---@param message string
local function hold(message)
  table.insert(state.held, message)
end

---@param request Request
local function take_request(request)
  state.request = request
  state.speed = request.speed or 1
  state.contrast = request.contrast
  origin.live = true
  origin.caching = not request["no-cache"]
  prompt.scope = function() return state.session and state.session.run end
end

---@param request Request
---@param chapter? integer
function explorer.prepare_course(request, chapter)
  take_request(request)
  course.open(chapter)
end

---A bundled scene starts at once, so that a wrong knob or file ends the command. A user's file
---waits for the screen, where its errors and its fits can be seen.
---@param request Request
---@param wanted Opening
function explorer.prepare(request, wanted)
  take_request(request)
  state.target = wanted.target
  if not wanted.bundled then
    state.pending = wanted
    return
  end
  local sink = notice.sink
  notice.sink = hold
  opening.begin(assert(scene.load(wanted.path, wanted.words)), wanted)
  state.session:start()
  notice.sink = sink
end

local function open_pending()
  local wanted = assert(state.pending)
  publish()
  state.pending = nil
  opening.open(wanted)
end

---Brings the run up to date with the knobs. Changes only mark it stale, so that a burst of them costs one setup.
local function refresh()
  local session = state.session
  if not session or not session.stale or state.failure then return end
  guarded(function() session:start() end)
  state.monitor = Monitor.new()
  state.changed = true
  next_step = core.clock() + OPENING_SECONDS
end

---@param session Session
---@return number? delay until the next step is due
local function take_due_steps(session)
  if state.paused or session.run.finished or state.exporting == "waiting" then return nil end
  local period = 1 / ((session.scene.pace or DEFAULT_PACE) * state.speed)
  local now = core.clock()
  next_step = math.max(next_step, now - math.max(period, MOST_LAG_SECONDS))
  while next_step <= now and not session.run.finished and core.clock() < now + SLICE_SECONDS do
    session:step()
    next_step = next_step + period
    state.changed = true
  end
  local has_time_to_spare = core.clock() < now + SLICE_SECONDS
  local least_delay = 0
  if period < FRAME_SECONDS and has_time_to_spare then least_delay = FRAME_SECONDS end
  return math.max(next_step - core.clock(), least_delay)
end

---@param session Session
local function work_a_slice(session)
  local deadline = core.clock() + SLICE_SECONDS
  repeat session:work() until session.rested or core.clock() > deadline
  local is_worth_showing = session.rested or core.clock() > next_progress
  if session.scene.work and is_worth_showing then state.changed = true end
end

---@return number? seconds until the next tick; nil when there is nothing to do
function explorer.tick()
  while #state.held > 0 do notice.say(table.remove(state.held, 1)) end
  if state.pending then open_pending() end
  if state.watched and state.watched:poll() then opening.reload(state.watched.opening) end
  local session = state.session
  local delay ---@type number?
  refresh()
  if session and not state.failure then guarded(function() delay = take_due_steps(session) end) end
  if state.changed then publish() end
  if session and not (session.rested or state.failure or state.halted) then
    guarded(function() work_a_slice(session) end)
    delay = 0
  end
  if state.watched then state.watched:add_modules(state.failure) end
  local soonest = math.min(delay or math.huge, sharing.advance() or math.huge, window.advance() or math.huge)
  if state.watched then soonest = math.min(soonest, state.watched.SECONDS) end
  if state.changed then return 0 end
  if soonest < math.huge then return soonest end
end

---@param command fun(session: Session, knob: Knob, argument: string)
---@return function
local function on_knob(command)
  return on_scene(function(session, number, argument)
    local knob = view.shown_knobs(session)[tonumber(number)]
    if knob then command(session, knob, argument) end
    if knob and knob.view and not session.stale then state.failure = nil end
  end)
end

explorer.adjust = on_knob(function(session, knob, notches)
  session:set(knob.name, knobs.turn(knob, session:value(knob), math.tointeger(tonumber(notches)) or 0))
end)

explorer.enter = on_knob(function(session, knob, typed) session:set(knob.name, typed) end)

explorer.slide = on_scene(function(session, number, fraction, action)
  local knob = view.shown_knobs(session)[tonumber(number)]
  if not knob then return end
  if action == "press" then state.drags = state.drags + 1 end
  if knobs.fraction(knob, session:value(knob)) then
    session:set(knob.name, knobs.at(knob, tonumber(fraction) or 0), "slide " .. state.drags)
  elseif action == "press" then
    session:set(knob.name, knobs.turn(knob, session:value(knob), 1))
  end
end)

explorer.pause = on_scene(function(session)
  refresh()
  local over = state.failure or session.run.finished
  if over then session:rewind() end
  state.paused = not (state.paused or over)
end)

local take_step = on_scene(function(session)
  state.paused = true
  refresh()
  if not state.failure then guarded(function() session:step() end) end
end)

function explorer.step()
  if state.timeline.looking then return scrubbing.step_by "1" end
  take_step()
end

explorer.rewind = on_scene(function(session) session:rewind() end)

explorer.reseed = on_scene(function(session, change)
  session:reseed(math.max(session.seed + (math.tointeger(tonumber(change)) or 1), 0))
end)

explorer.undo = on_scene(function(session)
  if not session:undo() then print "there is nothing to undo" end
end)

explorer.pin = on_scene(function()
  if state.pinned then
    state.pinned = nil
    return print "unpinned"
  end
  state.pinned = {}
  for i, pane in ipairs(state.drawing.panes) do state.pinned[pane.name] = state.drawing.figures[i] end
  print "pinned: this run stays in grey while you change things; p again removes it"
end)

local press_scene_key = on_scene(function(session, name)
  if not session.run then return end
  if learning.choice_for(session, name) then return learning.commands.answer(name) end
  for _, entry in ipairs(session.scene.keys) do
    if (" " .. entry.key .. " "):find(" " .. name .. " ", 1, true) then
      refresh()
      state.timeline:forget_pictures()
      return entry.action(session.run, name)
    end
  end
end)

---@param name string
function explorer.key(name)
  if state.course and not state.session then return course.press(name) end
  press_scene_key(name)
end

explorer.point = on_scene(function(session, number, x, y, width, height, action)
  local pane = (state.shown[tonumber(number)] or {}).pane
  if not (pane and pane.point and session.run) then return end
  state.timeline:forget_pictures()
  if action ~= "drag" then refresh() end
  pane.point(session.run, {
    action = action, x = tonumber(x) or 0, y = tonumber(y) or 0,
    width = tonumber(width) or 0, height = tonumber(height) or 0,
  })
end)

---@param line string
---@return boolean unfinished
function explorer.evaluate(line)
  state.settle()
  refresh()
  scene.latest = nil
  local changes = state.session and state.session.changes
  local unfinished = opening.watching(function() return prompt.evaluate(line) end)
  if scene.latest then
    opening.show(Session.new(scene.latest, {}, state.session and state.session.seed or state.request.seed))
    state.typed = true
  end
  if state.session and state.session.changes ~= changes then state.failure = nil end
  return unfinished
end

explorer.complete = prompt.complete

function explorer.interrupted()
  local session = state.session
  prompt.discard()
  state.changed = true
  opening.stop_watching()
  sharing.stop()
  if state.evaluating then
    state.evaluating = false
    return core.complain "interrupted"
  end
  if session and session.stale then state.failure = "interrupted; w starts again" end
  state.paused = true
  state.halted = true
  print "stopped; space goes on, and q quits"
end

return explorer
