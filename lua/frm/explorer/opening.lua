-- Opening scenes in the explorer, and opening them again when their files are saved.
local check = require "frm.base.check"
local copy_scene = require "frm.scene.copy"
local core = require "frm.core"
local drive = require "frm.fit.drive"
local knobs = require "frm.scene.knobs"
local modules = require "frm.scene.modules"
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
  drive.watcher = function(training)
    if state.monitor:watch(training) then view.publish(state) end
  end
  plot.sink = function(drawn) state.monitor.plotted = drawn end
  local outer_origin = origin.current
  origin.current = nil -- a worker could not reach a sweep that is made here
  state.changed = true
  state.evaluating = true
  local fine, result = xpcall(fn, core.locate)
  origin.current = origin.current or outer_origin
  core.heed_interrupt()
  opening.stop_watching()
  state.evaluating = false
  if not fine then error(result, 0) end
  return result
end

function opening.stop_watching()
  drive.watcher = nil
  plot.sink = nil
end

---@param session? Session
function opening.show(session)
  state.session = session
  state.course = nil
  state.drawing = { panes = {}, figures = {}, notes = {} }
  state.words = nil
  state.failure = nil
  state.pinned = nil
  state.halted = false
  state.paused = state.request.paused
  state.changed = true
end

---@param defined Scene
---@param wanted Opening
function opening.begin(defined, wanted)
  local session = saved.restore(Session.new(defined, wanted.words, wanted.seed, wanted.path), wanted)
  opening.show(session)
  state.target = wanted.target
  state.typed = false
  state.reloads = 0
  local kept = wanted.state
  if not kept then return end
  session.skip_to = kept.step or math.huge
  state.paused = kept.paused or state.paused
  state.contrast = kept.contrast or state.contrast
  if kept.speed and not state.request.speed then state.speed = kept.speed end
end

---@param wanted Opening
---@return Scene?
local function load_file(wanted)
  modules.forget()
  state.watched = not wanted.bundled and Watch.new(wanted) or nil
  state.failure = nil
  local defined
  state.guarded(function()
    defined = opening.watching(function() return (scene.load(wanted.path, wanted.words)) end)
  end)
  -- At once, or a module that is saved from now on would pass for the text that was loaded.
  if state.watched then state.watched:add_modules(state.failure) end
  return defined
end

---@param wanted Opening
function opening.open(wanted)
  local defined = load_file(wanted)
  if defined then state.guarded(function() opening.begin(defined, wanted) end) end
end

---The knobs that the user has changed stay so, if they still can. The others take the file's new defaults.
---@param old Session
---@param session Session
local function keep_changed_knobs(old, session)
  for _, old_knob in ipairs(old.scene.knobs) do
    local value = old.values[old_knob.name]
    local knob = session.scene.knobs[old_knob.name]
    if knob and value ~= old_knob.default then
      local accepted, problem = knobs.accept(knob, value)
      if problem then
        print(problem .. "; it is back at its default")
      else
        session.values[knob.name] = accepted
      end
    end
  end
end

---Loads a file in place of the scene on screen, with the same knobs, seed, view and step of the lesson.
---@param wanted Opening
local function replace_scene(wanted)
  local old = assert(state.session)
  local defined = load_file(wanted)
  if not defined then return end
  local session = Session.new(defined, {}, old.seed, wanted.path)
  keep_changed_knobs(old, session)
  session.presentation = old.presentation
  session.place = math.min(old.place, #defined.lesson)
  local is_question = (defined.lesson[session.place] or {}).ask ~= nil
  session.reply.revealed = is_question and old.reply.revealed
  state.session = session
  state.halted = false
  state.typed = false
end

---@param wanted Opening
function opening.reload(wanted)
  local is_on_screen = state.session and state.target == wanted.target
  if not is_on_screen then return opening.open(wanted) end
  state.reloads = state.reloads + 1
  replace_scene(wanted)
end

---The copy runs at once, so that this process and a sweep's workers run the same files.
local function switch_to_a_copy()
  local path, folder = copy_scene(state.target)
  state.target = path
  replace_scene { target = path, path = path, bundled = false, words = {}, seed = state.session.seed }
  if folder then
    print(("editing a copy, %s, with its modules in %s; saving any of them reruns the scene"):format(path, folder))
  else
    print(("editing a copy, %s; saving it reruns the scene"):format(path))
  end
end

---A bundled scene is copied to the current folder first, so that the original stays whole.
function opening.edit()
  if state.course and not state.session then return print "this page has no scene to edit; n opens the chapter's" end
  if state.typed then return print "this scene was defined at the prompt, so it has no file" end
  if not state.watched then switch_to_a_copy() end
  local path = state.watched.opening.path
  state.edited = path:find "^/" and path or "./" .. path -- or the editor might take it for an option
  state.edits = state.edits + 1
  state.changed = true
end

---@param target string a scene's name, a file or a saved state
---@return Opening wanted without the knobs of the command line
function opening.resolve(target)
  return saved.resolve(target, check.merge(state.request, { operands = {}, hide = "", seeded = false }))
end

---@param target string
function opening.go_to(target)
  state.pending = opening.resolve(target)
  state.course = nil
end

return opening
