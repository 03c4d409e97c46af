-- A scene's lesson: steps, each with its words, its knobs and its pane.
local check = require "frm.base.check"
local knobs = require "frm.scene.knobs"
local tree = require "frm.base.tree"

local lesson = {}

---@class LessonStep
---@field text string a few plain sentences
---@field formula? string
---@field pane? string the name of the one to look at
---@field knobs? table<string, KnobValue> a knob that any step sets is at its default in the others
---@field hide? string[] entries of the legends, not yet revealed
---@field replay? boolean the run starts again, even if no knob has changed

local STEP = {
  text = "string!", formula = "string", pane = "string", knobs = "table", hide = "table", replay = "boolean",
}

---@param where string
---@param definitions Knob[]
---@param given table<string, KnobValue>
---@return table<string, KnobValue>
local function check_values(where, definitions, given)
  local values = {}
  for name, value in pairs(given) do
    local knob = definitions[name]
    if not knob then check.fail("%s: %s", where, knobs.unknown(definitions, name)) end
    local accepted, problem = knobs.accept(knob, value)
    if problem then check.fail("%s: %s", where, problem) end
    values[name] = accepted
  end
  return values
end

---@param defined Scene with its knobs and panes checked
---@return LessonStep[]
function lesson.define(defined)
  local pane_names = tree.map(defined.panes, function(pane) return pane.name end)
  return tree.map(defined.lesson or {}, function(given, number)
    local where = ("frm.scene: lesson, step %d"):format(number)
    if type(given) == "string" then given = { text = given } end
    local step = check.options(where, given, STEP)
    check.value(where, "pane", step.pane, pane_names)
    step.knobs = check_values(where, defined.knobs, step.knobs or {})
    step.hide = step.hide or {}
    for _, label in ipairs(step.hide) do check.value(where, "what is hidden", label, "string!") end
    step.text = step.text:gsub("%s+", " "):match "^ ?(.-) ?$"
    return step
  end)
end

---Sets every knob that some step sets: to its value in `values`, or else to its default.
---@param session Session
---@param values table<string, KnobValue>
local function set_knobs(session, values)
  for _, step in ipairs(session.scene.lesson) do
    for name in pairs(step.knobs) do
      local knob = session.scene.knobs[name]
      local value = values[name]
      if value == nil then value = knob.default end
      session:assign(knob, value)
    end
  end
end

---Of all that some step hides, hides `labels` and reveals the rest.
---@param session Session
---@param labels string[]
local function hide_only(session, labels)
  local hidden = session.presentation.hidden
  for _, step in ipairs(session.scene.lesson) do
    for _, label in ipairs(step.hide) do hidden[label] = nil end
  end
  for _, label in ipairs(labels) do hidden[label] = true end
end

---Goes to a step. Leaving the lesson brings back the knobs that it found.
---@param session Session
---@param place integer 0 for outside the lesson
function lesson.go_to(session, place)
  if session.place == 0 then session.before_lesson = check.merge(session.values) end
  local outside = { knobs = session.before_lesson or {}, hide = {} }
  local step = session.scene.lesson[place] or outside
  set_knobs(session, step.knobs)
  hide_only(session, step.hide)
  if step.replay then session:rewind() end
  session.place = place
  session.presentation.frames = {}
end

return lesson
