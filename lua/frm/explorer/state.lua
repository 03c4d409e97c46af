-- What the explorer's commands share.
local core = require "frm.core"
local Monitor = require "frm.explorer.monitor"
local Timeline = require "frm.explorer.timeline"

---@class ExplorerState
---@field request Request
---@field target string the scene or file, as a command line would name it
---@field pending? Opening what is still to be opened
---@field session? Session
---@field course? CourseVisit while the screen shows a part of the course
---@field typed? boolean the scene was defined at the prompt, so no command repeats it
---@field drawing Drawing the last good one
---@field words? StepWords of the lesson's step
---@field lesson_turn integer counts the lesson's moves, so that the screen starts each one afresh
---@field timeline Timeline
---@field shown { name: string, figure: Figure, pane?: Pane }[] the panes as they were last published
---@field monitor Monitor
---@field pinned? table<string, Figure> by the pane's name
---@field failure? string the error that has stopped the scene
---@field changed boolean the screen is out of date
---@field paused? boolean
---@field halted? boolean Ctrl-C has stopped the background work too
---@field evaluating? boolean
---@field speed number
---@field contrast? boolean
---@field menu? { title: string, items: Key[], stays?: boolean, first?: integer }
---@field watched? Watch the user's files
---@field reloads integer of the scene's file
---@field edits integer how often the editor has been asked for
---@field edited? string
---@field exporting? "waiting"|Export
---@field job? core.Process another frmlab, which writes a handout or an animation
---@field held string[] notices from before the screen opened
---@field drags integer
local state = {
  drawing = { panes = {}, figures = {}, notes = {} }, shown = {}, monitor = Monitor.new(), held = {}, drags = 0,
  changed = true, speed = 1, edits = 0, reloads = 0, lesson_turn = 0, timeline = Timeline.new(),
}

---An error stops the scene, and leaves its last picture and the prompt.
---@param fn function
function state.guarded(fn)
  local fine, problem = xpcall(fn, core.locate)
  if fine then return end
  core.heed_interrupt()
  state.failure = tostring(problem)
  state.changed = true
  local caption_shows_it = state.reloads > 0 and state.drawing.panes[1]
  if not caption_shows_it then core.complain(state.failure) end
end

---Takes the run to the step on screen, if that is an earlier picture.
function state.settle()
  state.timeline:follow(state.session)
  state.guarded(function() state.timeline:settle() end)
end

---Makes a command that needs a scene, and that gives a failed one another chance.
---@param command fun(session: Session, ...: string)
---@return function
function state.on_scene(command)
  return function(...)
    local session = state.session
    if not session and state.course then return print "this page has no scene; n and N turn the pages" end
    if not session then return print "there is no scene; g lists some, and frm.explore makes one" end
    local failure = state.failure
    state.changed = true
    state.halted = false
    state.settle()
    command(session, ...)
    if session.stale and state.failure == failure then state.failure = nil end
  end
end

return state
