-- The snapshot that the screen draws, made from the explorer's state.
local check = require "frm.base.check"
local knobs = require "frm.scene.knobs"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local view = {}

---@param session Session
---@return Knob[] knobs those that the Knobs pane lists
function view.shown_knobs(session)
  local shown = {}
  for _, knob in ipairs(session.scene.knobs) do
    local rule = knob.shown
    if type(rule) == "function" then rule = rule(session.values) or false end
    if rule ~= false then shown[#shown + 1] = knob end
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
      layers[#layers + 1] = check.merge(layer, { color = "dim", background = layer.kind ~= "line", label = "pinned" })
      if #layers > 1 then layers[#layers].label = nil end
      layers[#layers].marker = layer.marker or ({ erm = "square", frm = "triangle", adaptive = "diamond" })[layer.color]
    end
  end
  table.move(figure, 1, #figure, #layers + 1, layers)
  return check.merge(figure, layers)
end

---@class Drawing what a scene shows of its run
---@field panes Pane[]
---@field figures Figure[]
---@field caption? string
---@field notes string[]

---@param session Session one with a run
---@return Drawing
function view.draw(session)
  local scene, run, panes = session.scene, assert(session.run), session:shown_panes()
  local caption = scene.caption
  if type(caption) == "function" then caption = caption(run) end
  return {
    panes = panes, figures = tree.map(panes, function(pane) return session:draw(pane) end),
    caption = caption and tostring(caption), notes = tree.map(scene.notes and scene.notes(run) or {}, tostring),
  }
end

---@param state ExplorerState
---@return string
local function status(state)
  local session = state.session
  if not session then return state.failure and "error" or "" end
  local run = session.run
  local ending = session.scene.work and not session.rested and "working" or "done"
  local activity = state.failure and "error" or run and run.finished and ending
    or state.paused and "paused" or "running"
  local speed = state.speed ~= 1 and ("speed %g  "):format(state.speed) or ""
  local reloads = state.reloads > 0 and ("reload %d  "):format(state.reloads) or ""
  return ("%s%sseed %d  step %d  %s"):format(reloads, speed, session.seed, run and run.step or 0, activity)
end

---@param state ExplorerState
---@param snapshot table gets the panes, and which of them are special
---@param step? LessonStep
local function add_panes(state, snapshot, step)
  local presentation, shown = (state.session or state.monitor).presentation, {}
  for i, pane in ipairs(state.drawing.panes) do
    shown[i] = { name = pane.name,
      figure = with_ghost(state.drawing.figures[i], state.pinned and state.pinned[pane.name]) }
    if pane.name == "training" then snapshot.prompt_pane = i end
    if step and pane.name == step.pane then snapshot.highlight = i end
  end
  local watched = state.monitor:figure()
  if watched then
    snapshot.prompt_pane = snapshot.prompt_pane or #shown + 1
    shown[snapshot.prompt_pane] = { name = "(prompt)", figure = watched }
  end
  state.shown, snapshot.panes = shown, tree.map(shown, function(pane)
    pane.figure = presentation:apply(pane.figure, pane.name)
    return pane.figure
  end)
end

---@param state ExplorerState
---@return table snapshot as core.publish takes it
function view.snapshot(state)
  local session, drawing, menu = state.session, state.drawing, state.menu or {}
  local step = session and not state.failure and session.scene.lesson[session.place] or nil
  local function told(words)
    return words and not (session and session.presentation:gives_away(words)) and words or nil
  end
  local snapshot = {
    title = session and session:title() or state.target, status = status(state), knobs = {}, notes = {},
    caption = state.failure or told(drawing.caption), keys = session and session.scene.keys or {},
    wants_prompt = not session and not state.pending, menu = menu.title, items = menu.items or {},
    long_caption = state.failure ~= nil and state.reloads > 0, contrast = state.contrast, edits = state.edits,
    edited = state.edited,
  }
  for _, note in ipairs(drawing.notes) do snapshot.notes[#snapshot.notes + 1] = told(note) and { text = note } end
  add_panes(state, snapshot, step)
  if session and step then
    snapshot.caption = ("%d/%d  %s"):format(session.place, #session.scene.lesson, step.text)
    snapshot.formula, snapshot.long_caption = step.formula, true
  end
  if not session then return snapshot end
  for i, knob in ipairs(view.shown_knobs(session)) do
    local value = session.values[knob.name]
    local shown = type(value) == "number" and text.number(value) or knobs.format(value)
    snapshot.knobs[i] = {
      label = knob.label, fraction = knobs.fraction(knob, value),
      value = (knob.choices or type(value) == "boolean") and "‹ " .. shown .. " ›" or shown == "" and "(none)" or shown,
    }
  end
  return snapshot
end

return view
