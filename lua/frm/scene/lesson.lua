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

local STEP = { text = "string!", formula = "string", pane = "string", knobs = "table", hide = "table",
  replay = "boolean" }

---@param defined Scene with its knobs and panes checked
---@return LessonStep[]
function lesson.define(defined)
  local panes = tree.map(defined.panes, function(pane) return pane.name end)
  return tree.map(defined.lesson or {}, function(given, number)
    local where = ("frm.scene: lesson, step %d"):format(number)
    local step, values = check.options(where, type(given) == "string" and { text = given } or given, STEP), {}
    check.value(where, "pane", step.pane, panes)
    for name, value in pairs(step.knobs or {}) do
      local knob = defined.knobs[name] or check.fail("%s: %s", where, knobs.unknown(defined.knobs, name))
      local parsed, problem = knobs.parse(knob, knobs.format(value))
      if problem then check.fail("%s: %s", where, problem) end
      values[name] = parsed
    end
    for _, label in ipairs(step.hide or {}) do check.value(where, "what is hidden", label, "string!") end
    step.text, step.knobs, step.hide = step.text:gsub("%s+", " "):match "^ ?(.-) ?$", values, step.hide or {}
    return step
  end)
end

---Goes to a step. Leaving the lesson brings back the knobs that it found.
---@param session Session
---@param place integer 0 for outside the lesson
function lesson.go_to(session, place)
  local steps, presentation = session.scene.lesson or {}, session.presentation
  local step = steps[place]
  if session.place == 0 then session.before_lesson = check.merge(session.values) end
  for _, other in ipairs(steps) do
    for name in pairs(other.knobs) do
      local knob = session.scene.knobs[name]
      local value = (step and step.knobs or session.before_lesson or {})[name]
      if value == nil then value = knob.default end
      session:assign(knob, value)
    end
    for _, label in ipairs(other.hide) do
      presentation.hidden[label] = step and check.index_of(step.hide, label) and true or nil
    end
  end
  if step and step.replay then session:rewind() end
  session.place, presentation.frames = place, {}
end

return lesson
