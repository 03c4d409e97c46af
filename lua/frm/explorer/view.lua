-- The snapshot that the screen draws, made from the explorer's state.
local check = require "frm.base.check"
local core = require "frm.core"
local course_pages = require "frm.explorer.course_pages"
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local passages = require "frm.explorer.passages"
local Presentation = require "frm.scene.presentation"
local sliders = require "frm.scene.sliders"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local window = require "frm.explorer.window"

local view = {}

local METHOD_MARKERS = require("frm.figure.layer").METHOD_MARKERS -- which grey would lose

---@param session Session
---@return Knob[] knobs those that the Knobs pane lists
function view.shown_knobs(session)
  local shown = {}
  for _, knob in ipairs(session.scene.knobs) do
    local rule = knob.shown
    if type(rule) == "function" then rule = rule(session.values) or false end
    local entries = rule == false and {} or knob.sliders and sliders.of(knob, session.values) or { knob }
    table.move(entries, 1, #entries, #shown + 1, shown)
  end
  return shown
end

---@param figure Figure
---@param pinned? Figure the same pane when the run was pinned
---@return Figure
local function with_ghost(figure, pinned)
  if not pinned or pinned.x.label ~= figure.x.label or pinned.y.label ~= figure.y.label then return figure end
  local layers = {}
  for _, layer in ipairs(pinned) do
    if layer.ghost then
      local ghost = check.merge(layer, { color = "dim", background = layer.kind ~= "line" })
      ghost.label = #layers == 0 and "pinned" or nil
      ghost.marker = layer.marker or METHOD_MARKERS[layer.color]
      table.insert(layers, ghost)
    end
  end
  table.move(figure, 1, #figure, #layers + 1, layers)
  return check.merge(figure, layers)
end

---@param session Session
---@return Pane[] panes those that the run shows, and those that the lesson speaks of
local function panes_on_screen(session)
  local shown = session:shown_panes()
  local spoken_of = lesson.panes(session)
  local panes = {}
  for _, pane in ipairs(session.scene.panes) do
    if check.index_of(spoken_of, pane.name) or check.index_of(shown, pane) then table.insert(panes, pane) end
  end
  return panes
end

---@class Drawing what a scene shows of its run
---@field panes Pane[]
---@field figures Figure[]
---@field caption? string
---@field notes string[]

---@param session Session one with a run
---@return Drawing
function view.draw(session)
  local scene = session.scene
  local run = assert(session.run)
  local panes = panes_on_screen(session)
  local caption = scene.caption
  if type(caption) == "function" then caption = caption(run) end
  return {
    panes = panes, figures = tree.map(panes, function(pane) return session:draw(pane) end),
    caption = caption and tostring(caption), notes = tree.map(scene.notes and scene.notes(run) or {}, tostring),
  }
end

---@param state ExplorerState
---@param session Session
---@return string
local function activity(state, session)
  if state.failure then return "error" end
  if state.timeline.looking then return "paused" end
  local finished = session.run and session.run.finished
  if not finished then return state.paused and "paused" or "running" end
  if session.scene.work and not session.rested then return "working" end
  return "done"
end

---@param state ExplorerState
---@return string
local function status(state)
  local session = state.session
  if not session then return state.failure and "error" or "" end
  local step = (state.timeline.looking or session.run or { step = 0 }).step
  local speed = state.speed ~= 1 and ("speed %g  "):format(state.speed) or ""
  local reloads = state.reloads > 0 and ("reload %d  "):format(state.reloads) or ""
  return ("%s%sseed %d  step %d  %s"):format(reloads, speed, session.seed, step, activity(state, session))
end

---@param state ExplorerState
---@param snapshot table gets the panes, and which of them are special
---@param spoken_of string[] the names of the lesson's panes
local function add_panes(state, snapshot, spoken_of)
  local presentation = (state.session or state.monitor).presentation
  local shown = {}
  for i, pane in ipairs(state.drawing.panes) do
    if check.index_of(spoken_of, pane.name) or not presentation.closed[pane.name] then
      local pinned = state.pinned and state.pinned[pane.name]
      table.insert(shown, { name = pane.name, pane = pane, figure = with_ghost(state.drawing.figures[i], pinned) })
      if pane.name == "training" then snapshot.prompt_pane = #shown end
      if pane.name == spoken_of[1] then snapshot.highlight = #shown end
      if pane.name == spoken_of[2] then snapshot.beside = #shown end
    end
  end
  local watched = state.monitor:figure()
  if watched then
    snapshot.prompt_pane = snapshot.prompt_pane or #shown + 1
    shown[snapshot.prompt_pane] = { name = "(prompt)", figure = watched }
  end
  for _, pane in ipairs(shown) do pane.figure = presentation:apply(pane.figure, pane.name) end
  state.shown = shown
  snapshot.panes = tree.map(shown, function(pane) return pane.figure end)
  snapshot.pane_helps = tree.map(shown, function(entry)
    if not entry.pane then return { text = "This pane shows what was last fitted or plotted at the prompt." } end
    return { text = entry.pane.help or "The scene does not explain this pane." }
  end)
end

---@param knob Knob
---@param value KnobValue
---@return string
local function value_text(knob, value)
  local shown = type(value) == "number" and text.number(value) or knobs.format(value)
  if knob.choices or type(value) == "boolean" then return "‹ " .. shown .. " ›" end
  if shown == "" then return "(none)" end
  return shown
end

---@param snapshot table
---@param session Session
---@param timeline Timeline
local function add_session(snapshot, session, timeline)
  snapshot.has_steps = session.scene.step ~= nil
  snapshot.step = timeline:step()
  snapshot.furthest_step = timeline.furthest
  snapshot.knobs_closed = session.presentation.closed[Presentation.KNOBS]
  snapshot.title = session:title()
  snapshot.keys = session.scene.keys
  for i, knob in ipairs(view.shown_knobs(session)) do
    local value = session:value(knob)
    snapshot.knobs[i] = {
      label = knob.label, fraction = knobs.fraction(knob, value), value = value_text(knob, value),
      help = knob.help or ("The scene does not explain this knob. Its values: %s."):format(knobs.range(knob)),
    }
    if type(value) == "string" and not knob.choices then snapshot.knobs[i].text = value end
  end
end

---@param session Session
---@param step LessonStep
---@return integer number of the first knob on screen that the step is about, or else of the first of all
local function knob_of_step(session, step)
  local settings = step.task and step.task.solution or step.ask and step.ask.knobs or step.knobs or {}
  for number, knob in ipairs(view.shown_knobs(session)) do
    if settings[(knob.owner or knob).name] ~= nil then return number end
  end
  return 1
end

---@param snapshot table
---@param state ExplorerState with a session, and the words of its step
---@param step LessonStep
local function add_lesson(snapshot, state, step)
  local session = assert(state.session)
  local onward = state.course and "next chapter" or "finish"
  local page = passages.of_step(session, assert(state.words), state.paused, onward)
  if state.course then table.insert(page.keys, { key = "C", hint = "contents" }) end
  table.insert(page.keys, { key = "esc", hint = state.course and "explore" or "leave" })
  table.insert(page.keys, { key = "I", hint = "explain" })
  local last_digit = math.min(#snapshot.panes, 9)
  if last_digit > 1 then table.insert(page.keys, { key = "1-" .. last_digit, hint = "panes" }) end
  snapshot.passages = page.passages
  snapshot.lesson_keys = page.keys
  snapshot.lesson_knob = knob_of_step(session, step)
  snapshot.has_task = step.task ~= nil
  if step.task then snapshot.knobs_closed = false end
end

---@param snapshot table
---@param state ExplorerState in the course
local function add_course(snapshot, state)
  local visit = assert(state.course)
  local session = state.session
  if not session then
    local page = course_pages.of(visit.record, visit.number)
    snapshot.passages = page.passages
    snapshot.lesson_keys = page.keys
    return
  end
  snapshot.title = ("%d. %s"):format(visit.number, snapshot.title)
  if state.failure and not session.run then
    snapshot.lesson_keys = { { key = "n", hint = "skip this chapter" }, { key = "C", hint = "contents" } }
  elseif session.place == 0 then
    snapshot.lesson_keys = { { key = "n", hint = "back to the course" } }
  end
end

---@param state ExplorerState
---@return table snapshot as core.publish takes it
function view.snapshot(state)
  local session = state.session
  local menu = state.menu or {}
  local snapshot = {
    title = state.target,
    status = status(state),
    knobs = {},
    notes = {},
    keys = {},
    passages = {},
    lesson_keys = {},
    lesson_turn = state.lesson_turn,
    wants_prompt = not (session or state.pending or state.course),
    menu = menu.title,
    items = menu.items or {},
    first_item = menu.first,
    menu_stays = menu.stays,
    caption = state.failure,
    long_caption = state.failure ~= nil and state.reloads > 0,
    contrast = state.contrast,
    edits = state.edits,
    edited = state.edited,
  }
  local function may_tell(words) return not (session and session.presentation:gives_away(words)) end
  local caption = state.drawing.caption
  if caption and not state.failure and may_tell(caption) then snapshot.caption = caption end

  local step ---@type LessonStep?
  if session and not state.failure then step = session.scene.lesson[session.place] end
  local shows_notes = not step or step.notes ~= false
  for _, note in ipairs(state.drawing.notes) do
    if shows_notes and may_tell(note) then table.insert(snapshot.notes, { text = note }) end
  end
  add_panes(state, snapshot, session and step and lesson.panes(session) or {})
  if session then add_session(snapshot, session, state.timeline) end
  if step and state.words then add_lesson(snapshot, state, step) end
  if state.course then add_course(snapshot, state) end
  return snapshot
end

---Sends the state to the screen, and to the window if there is one.
---@param state ExplorerState
function view.publish(state)
  local snapshot = view.snapshot(state)
  core.publish(snapshot)
  window.show(snapshot)
end

return view
