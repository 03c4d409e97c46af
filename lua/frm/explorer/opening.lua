-- Opening scenes in the explorer, and opening them again when their files are saved.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local fitting = require "frm.fit"
local knobs = require "frm.scene.knobs"
local origin = require "frm.experiment.sweep.origin"
local plot = require "frm.figure.plot"
local saved = require "frm.scene.saved"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local state = require "frm.explorer.state"
local view = require "frm.explorer.view"
local Watch = require "frm.explorer.watch"

local opening = {}

---Runs the user's code with frm.fit and frm.plot drawing in a pane.
---@param fn fun(): any
---@return any
function opening.watching(fn)
  fitting.watcher = function(training)
    if state.monitor:watch(training) then core.publish(view.snapshot(state)) end
  end
  plot.sink = function(drawn) state.monitor.plotted = drawn end
  local from = origin.current -- a worker could not reach a sweep that is made here
  state.changed, state.evaluating, origin.current = true, true, nil
  local fine, result = xpcall(fn, core.locate)
  origin.current = origin.current or from
  core.heed_interrupt()
  fitting.watcher, plot.sink, state.evaluating = nil, nil, false
  if not fine then error(result, 0) end
  return result
end

---@param session Session
function opening.show(session)
  state.session, state.failure, state.pinned, state.halted, state.changed = session, nil, nil, false, true
  state.drawing, state.paused = { panes = {}, figures = {}, notes = {} }, state.request.paused
end

---@param defined Scene
---@param wanted Opening
function opening.begin(defined, wanted)
  local session, kept = saved.restore(Session.new(defined, wanted.words, wanted.seed, wanted.path), wanted),
    wanted.state
  opening.show(session)
  state.target, state.typed, state.reloads = wanted.target, false, 0
  if not kept then return end
  session.skip_to, state.paused = kept.step or math.huge, kept.paused or state.paused
  state.speed, state.contrast = not state.request.speed and kept.speed or state.speed, kept.contrast or state.contrast
end

---@param wanted Opening
---@return Scene?
local function load_file(wanted)
  local defined
  state.watched = not wanted.bundled and Watch.new(wanted) or nil
  state.failure = nil
  state.guarded(function()
    defined = opening.watching(function() return (scene.load(wanted.path, wanted.words)) end)
  end)
  return defined
end

---@param wanted Opening
function opening.open(wanted)
  local defined = load_file(wanted)
  if defined then state.guarded(function() opening.begin(defined, wanted) end) end
end

---The knobs that the user has changed stay so, if they still can. The others take the file's new defaults.
---@param old Session
---@param defined Scene
---@param path string
---@return Session
local function successor(old, defined, path)
  local session = Session.new(defined, {}, old.seed, path)
  for _, knob in ipairs(old.scene.knobs) do
    local value = old.values[knob.name]
    if value ~= knob.default and defined.knobs[knob.name] then
      local parsed, problem = knobs.parse(defined.knobs[knob.name], knobs.format(value))
      if problem then print(problem .. "; it is back at its default") else session.values[knob.name] = parsed end
    end
  end
  session.presentation, session.place = old.presentation, math.min(old.place, #defined.lesson)
  return session
end

---@param wanted Opening
function opening.reload(wanted)
  local old = state.target == wanted.target and state.session
  if not old then return opening.open(wanted) end
  state.reloads = state.reloads + 1
  local defined = load_file(wanted)
  if not defined then return end
  state.session, state.halted, state.typed = successor(old, defined, wanted.path), false, false
end

---A bundled scene is copied to the current folder first, so that the original stays whole.
function opening.edit()
  if state.typed then return print "this scene was defined at the prompt, so it has no file" end
  if not state.watched then
    local session, name = assert(state.session), state.target .. ".lua"
    for number = 2, math.huge do
      if not core.path_kind(name) then break end
      name = ("%s-%d.lua"):format(state.target, number)
    end
    core.write_file(name, files.read(assert(session.path)))
    state.target, session.path = name, name
    state.watched = Watch.new { target = name, path = name, bundled = false, words = {}, seed = session.seed }
    print(("editing a copy, %s; saving it reruns the scene"):format(name))
  end
  local path = state.watched.opening.path
  state.edited, state.edits, state.changed = (path:find "^/" and "" or "./") .. path, state.edits + 1, true
end

---@param target string a scene's name, a file or a saved state
function opening.go_to(target)
  state.pending = saved.resolve(target, check.merge(state.request, { operands = {}, hide = "", seeded = false }))
end

return opening
