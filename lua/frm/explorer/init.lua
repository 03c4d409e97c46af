-- The explorer's Lua half. src/tui/ calls each public function here as a command, with strings for
-- arguments, and `tick` whenever no command waits.
local core = require "frm.core"
local export = require "frm.export"
local fitting = require "frm.learn.fit"
local knobs = require "frm.scene.knobs"
local Monitor = require "frm.explorer.monitor"
local notice = require "frm.notice"
local origin = require "frm.sweep.origin"
local prompt = require "frm.prompt"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local view = require "frm.explorer.view"

local explorer = {}

local SLICE_SECONDS, PROGRESS_SECONDS, DEFAULT_PACE = 0.008, 0.1, 25
local OPENING_SECONDS = 0.15 -- for which a new run shows its starting point

---@class ExplorerState
---@field request Request
---@field target string the scene or file, as the command line named it
---@field pending? string a file that is still to be run
---@field session? Session
---@field typed? boolean the scene was defined at the prompt, so no command repeats it
---@field drawing Drawing the last good one
---@field monitor Monitor
---@field pinned? table<Pane, Figure>
---@field failure? string the error that has stopped the scene
---@field paused? boolean
---@field halted? boolean Ctrl-C has stopped the background work too
---@field evaluating? boolean
---@field exporting? "waiting"|Export
---@field held string[] notices from before the screen opened
---@field drags integer
local state = { drawing = { panes = {}, figures = {}, notes = {} }, monitor = Monitor.new(), held = {}, drags = 0 }

local changed, next_step, next_progress = true, 0, 0

---An error stops the scene, and leaves its last picture and the prompt.
---@param fn function
local function guarded(fn)
  local fine, problem = xpcall(fn, core.locate)
  if fine then return end
  core.heed_interrupt()
  state.failure, changed = tostring(problem), true
  core.complain(state.failure)
end

local function publish()
  local session = state.session
  if session and session.run and not state.failure then guarded(function() state.drawing = view.draw(session) end) end
  changed, next_progress = false, core.clock() + PROGRESS_SECONDS
  core.publish(view.snapshot(state))
end

---Runs the user's code with frm.fit drawing in the Training pane.
---@param fn fun(): any
---@return any
local function watching(fn)
  fitting.watcher = function(training)
    if state.monitor:watch(training) then core.publish(view.snapshot(state)) end
  end
  local from = origin.current -- a worker could not reach a sweep that is made here
  changed, state.evaluating, origin.current = true, true, nil
  local fine, result = xpcall(fn, core.locate)
  origin.current = origin.current or from
  core.heed_interrupt()
  fitting.watcher, state.evaluating = nil, false
  if not fine then error(result, 0) end
  return result
end

---@param defined Scene
---@param words string[]
---@param path? string
local function open(defined, words, path)
  state.session = Session.new(defined, words, state.session and state.session.seed or state.request.seed, path)
  state.failure, state.pinned, state.paused, state.halted = nil, nil, false, false
  state.drawing = { panes = {}, figures = {}, notes = {} }
end

---@param message string
local function hold(message)
  table.insert(state.held, message)
end

---A bundled scene starts at once, so that a wrong knob or file ends the command. A user's file
---waits for the screen, where its errors and its fits can be seen.
---@param request Request
---@param target string
---@param path string
---@param bundled boolean
function explorer.prepare(request, target, path, bundled)
  state.request, state.target = request, target
  origin.live = true
  prompt.scope = function() return state.session and state.session.run end
  if not bundled then
    state.pending = path
    return
  end
  local sink = notice.sink
  notice.sink = hold
  open(assert(scene.load(path, request.operands)), request.operands, path)
  state.session:start()
  notice.sink = sink
end

local function run_pending_file()
  local path = assert(state.pending)
  publish()
  state.pending = nil
  guarded(function()
    local defined = watching(function() return (scene.load(path, state.request.operands)) end)
    if defined then open(defined, state.request.operands, path) end
  end)
end

---Brings the run up to date with the knobs. Changes only mark it stale, so that a burst of them costs one setup.
local function refresh()
  local session = state.session
  if not session or not session.stale or state.failure then return end
  guarded(function() session:start() end)
  state.monitor, changed, next_step = Monitor.new(), true, core.clock() + OPENING_SECONDS
end

---@param session Session
---@return number? delay until the next step is due
local function take_due_steps(session)
  if state.paused or session.run.finished or state.exporting == "waiting" then return nil end
  local period, now = 1 / (session.scene.pace or DEFAULT_PACE), core.clock()
  next_step = math.max(next_step, now - math.max(period, 0.05))
  while next_step <= now and not session.run.finished and core.clock() < now + SLICE_SECONDS do
    session:step()
    next_step, changed = next_step + period, true
  end
  return math.max(next_step - core.clock(), period < 0.02 and core.clock() < now + SLICE_SECONDS and 0.02 or 0)
end

---@param session Session
local function work_a_slice(session)
  local deadline = core.clock() + SLICE_SECONDS
  repeat session:work() until session.rested or core.clock() > deadline
  changed = changed or (session.scene.work ~= nil and (session.rested or core.clock() > next_progress))
end

---Waits for the scene's background work, so that the figures are those that the command repeats.
local function advance_export()
  local job, session = state.exporting, assert(state.session)
  if job == "waiting" and not (session.rested or state.failure) then return end
  state.exporting = nil
  if job == "waiting" then
    local request = session:export_request(state.target, state.request)
    if state.typed then request.command = nil end
    job = export.start(request)
  end
  ---@cast job Export
  if job:advance(0) then print(job:report()) else state.exporting = job end
end

---@return number? seconds until the next tick; nil when there is nothing to do
function explorer.tick()
  while #state.held > 0 do notice.say(table.remove(state.held, 1)) end
  if state.pending then run_pending_file() end
  local session, delay = state.session, nil
  refresh()
  if session and not state.failure then guarded(function() delay = take_due_steps(session) end) end
  if changed then publish() end
  if session and not (session.rested or state.failure or state.halted) then
    guarded(function() work_a_slice(session) end)
    delay = 0
  end
  if state.exporting then
    local fine, problem = pcall(advance_export)
    core.heed_interrupt()
    if not fine then core.complain(tostring(problem)) end
    delay = math.min(delay or 1, 0.005)
  end
  return changed and 0 or delay
end

---Makes a command that needs a scene, and that gives a failed one another chance.
---@param command fun(session: Session, ...: string)
---@return function
local function on_scene(command)
  return function(...)
    local session = state.session
    if not session then return print "there is no scene; frm.explore { model = ..., data = ... } opens one" end
    local failure = state.failure
    changed, state.halted = true, false
    command(session, ...)
    if session.stale and state.failure == failure then state.failure = nil end
  end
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
  session:set(knob.name, knobs.turn(knob, session.values[knob.name], math.tointeger(tonumber(notches)) or 0))
end)

explorer.enter = on_knob(function(session, knob, typed) session:set(knob.name, typed) end)

explorer.slide = on_scene(function(session, number, fraction, action)
  local knob = view.shown_knobs(session)[tonumber(number)]
  if not knob then return end
  if action == "press" then state.drags = state.drags + 1 end
  if knobs.fraction(knob, session.values[knob.name]) then
    session:set(knob.name, knobs.at(knob, tonumber(fraction) or 0), "slide " .. state.drags)
  elseif action == "press" then
    session:set(knob.name, knobs.turn(knob, session.values[knob.name], 1))
  end
end)

explorer.pause = on_scene(function(session)
  refresh()
  local over = state.failure or session.run.finished
  if over then session:rewind() end
  state.paused = not (state.paused or over)
end)

explorer.step = on_scene(function(session)
  state.paused = true
  refresh()
  if not state.failure then guarded(function() session:step() end) end
end)

explorer.rewind = on_scene(function(session) session:rewind() end)

explorer.reseed = on_scene(function(session, change)
  session:reseed(math.max(session.seed + (math.tointeger(tonumber(change)) or 1), 0))
end)

explorer.undo = on_scene(function(session)
  if not session:undo() then print "there is nothing to undo" end
end)

explorer.pin = on_scene(function()
  local pinned = {}
  for i, pane in ipairs(state.drawing.panes) do pinned[pane] = state.drawing.figures[i] end
  state.pinned = not state.pinned and pinned or nil
  print(state.pinned and "pinned: this run stays in grey while you change things; p again removes it" or "unpinned")
end)

explorer.export = on_scene(function(session)
  if not session.run then return print "there is no figure to export" end
  state.exporting = state.exporting or "waiting"
  print "exporting…"
end)

explorer.key = on_scene(function(session, name)
  for _, entry in ipairs(session.run and session.scene.keys or {}) do
    if (" " .. entry.key .. " "):find(" " .. name .. " ", 1, true) then
      refresh()
      return entry.action(session.run, name)
    end
  end
end)

explorer.point = on_scene(function(session, number, x, y, width, height, action)
  local pane = state.drawing.panes[tonumber(number)]
  if not (pane and pane.point) then return end
  if action ~= "drag" then refresh() end
  pane.point(session.run, {
    action = action, x = tonumber(x) or 0, y = tonumber(y) or 0,
    width = tonumber(width) or 0, height = tonumber(height) or 0,
  })
end)

---@param line string
---@return boolean unfinished
function explorer.evaluate(line)
  refresh()
  scene.latest = nil
  local changes = state.session and state.session.changes
  local unfinished = watching(function() return prompt.evaluate(line) end)
  if scene.latest then
    open(scene.latest, {})
    state.typed = true
  end
  if state.session and state.session.changes ~= changes then state.failure = nil end
  return unfinished
end

explorer.complete = prompt.complete

function explorer.interrupted()
  local session = state.session
  prompt.discard()
  changed, fitting.watcher, state.exporting = true, nil, nil
  if state.evaluating then
    state.evaluating = false
    return core.complain "interrupted"
  end
  if session and session.stale then state.failure = "interrupted; w starts again" end
  state.paused, state.halted = true, true
  print "stopped; space goes on, and q quits"
end

return explorer
