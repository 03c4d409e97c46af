-- Walking a scene's lesson: going to a step, answering its question, and what it says about the run.
local check = require "frm.base.check"
local knobs = require "frm.scene.knobs"
local steps = require "frm.scene.steps"
local tree = require "frm.base.tree"

local lesson = { define = steps.define }

---@class Reply what the student has done in the current step
---@field revealed? boolean the question's answer is on show
---@field choice? integer absent if the answer was revealed without one
---@field answer? integer the right choice. It stays, whatever is turned afterwards
---@field because? string as it was last said with the question's own settings
---@field changes? integer the session's, when the answer was revealed
---@field hints? integer how often one has been asked for
---@field achieved? boolean the task has been done at some time

---@param step LessonStep
---@return table<string, KnobValue>[] settings all that the step can make
local function settings_of(step)
  return { step.knobs, step.ask and step.ask.knobs or {}, step.task and step.task.solution or {} }
end

---@param session Session
---@return table<string, KnobValue> values the default of every knob that some step sets
local function lesson_defaults(session)
  local values = {}
  for _, step in ipairs(session.scene.lesson) do
    for name in pairs(check.merge(table.unpack(settings_of(step)))) do
      values[name] = session.scene.knobs[name].default
    end
  end
  return values
end

---What `values` leaves open goes back to how the lesson found it, so that no step depends on what was tried in another.
---@param session Session
---@param values table<string, KnobValue>
local function set_knobs(session, values)
  local found = session.before_lesson or { values = {}, seed = session.seed }
  for name, value in pairs(check.merge(found.values, lesson_defaults(session), values)) do
    session:assign(session.scene.knobs[name], value)
  end
  if session.seed == found.seed then return end
  session.seed = found.seed
  session:rewind()
end

---Of all that some step hides, hides `labels` and reveals the rest.
---@param session Session
---@param labels string[]
local function hide_only(session, labels)
  local hidden = session.presentation.hidden
  for _, step in ipairs(session.scene.lesson) do
    for _, label in ipairs(step.hide) do hidden[label] = nil end
    for _, label in ipairs(step.ask and step.ask.hide or {}) do hidden[label] = nil end
  end
  for _, label in ipairs(labels) do hidden[label] = true end
end

---Goes to a step. Leaving the lesson brings back the knobs that it found.
---@param session Session
---@param place integer 0 for outside the lesson
function lesson.go_to(session, place)
  if session.place == 0 then session.before_lesson = { values = check.merge(session.values), seed = session.seed } end
  local outside = { knobs = session.before_lesson and session.before_lesson.values or {}, hide = {} }
  local step = session.scene.lesson[place] or outside
  set_knobs(session, step.knobs)
  hide_only(session, step.hide)
  if step.replay then session:rewind() end
  session.place = place
  session.reply = {}
  session.presentation.frames = {}
end

---Answers the current step's question, and shows the picture that settles it.
---@param session Session
---@param choice? integer the student's
function lesson.reveal(session, choice)
  local step = session.scene.lesson[session.place]
  set_knobs(session, check.merge(step.knobs, step.ask.knobs))
  hide_only(session, step.ask.hide)
  if step.replay then session:rewind() end
  session.reply = { revealed = true, choice = choice, changes = session.changes }
end

---Sets the knobs to the solution of the current step's task.
---@param session Session
function lesson.solve(session)
  local step = session.scene.lesson[session.place]
  set_knobs(session, check.merge(step.knobs, step.task.solution))
end

---@param session Session
---@return string[] names of the panes that the current step speaks of, the main one first
function lesson.panes(session)
  local step = session.scene.lesson[session.place]
  if not step then return {} end
  local main = session.reply.revealed and step.ask.pane or step.pane
  return { main, step.beside ~= main and step.beside or nil }
end

---@class StepWords what a step says about a run
---@field text string
---@field formula? string
---@field choices? string[] of a question
---@field answer? integer the right choice, once it is revealed and the run has settled it
---@field hint? string of a task
---@field solution? string of a task, as in "noise to 2 and rows to 10"
---@field done? boolean whether a task is met; nil until the run has settled it
---@field because? string once there is an answer, or the task is done
---@field holds? boolean whether the text is true of the run; nil if it asserts nothing, or until the run has settled it

---@param session Session
---@param name string
---@param words? Words
---@return string?
local function spoken(session, name, words)
  if type(words) ~= "function" then return words end
  local said = words(session.run)
  if type(said) ~= "string" then
    check.fail("lesson, step %d: the function for %s must return a string, not a %s", session.place, name, type(said))
  end
  return steps.one_line(said)
end

---@param session Session
---@param judge? fun(run: Run): any
---@return any verdict nil until the run's steps have ended
local function judged(session, judge)
  local has_ended = not session.stale and session.run.finished
  if judge and has_ended then return judge(session.run) end
end

---@param session Session
---@param question Question
---@return integer?
local function right_choice(session, question)
  local given = question.answer
  local answer = judged(session, type(given) == "function" and given or function() return given end)
  if answer == nil then return nil end
  return steps.check_answer(("lesson, step %d, ask"):format(session.place), question, answer)
end

---@param session Session
---@param solution table<string, KnobValue>
---@return string?
local function describe_solution(session, solution)
  local settings = tree.map(check.sorted_keys(solution), function(name)
    local knob = session.scene.knobs[name]
    local value = knob.shown == false and "a prepared example" or knobs.format(solution[name])
    return ("%s to %s"):format(knob.label, value)
  end)
  if settings[1] then return table.concat(settings, " and ") end
end

---@param session Session
---@param question Question one that is revealed
local function settle_question(session, question)
  local reply = session.reply
  local has_other_settings = reply.changes ~= session.changes
  if reply.answer and has_other_settings then return end
  reply.answer = reply.answer or right_choice(session, question)
  if reply.answer then reply.because = spoken(session, "because", question.because) end
end

---The current step's words. The screen, the handouts and the tests all read a lesson through this.
---@param session Session one with a run, and inside its lesson
---@return StepWords
function lesson.words(session)
  local step = session.scene.lesson[session.place]
  local words = { text = spoken(session, "text", step.text), formula = step.formula }
  if step.ask then
    words.choices = step.ask.choices
    if session.reply.revealed then settle_question(session, step.ask) end
    words.answer = session.reply.answer
    words.because = session.reply.because
  elseif step.task then
    words.hint = spoken(session, "hint", step.task.hint)
    words.solution = describe_solution(session, step.task.solution)
    words.done = judged(session, step.task.done)
    if words.done then
      words.because = spoken(session, "because", step.task.because)
      session.reply.achieved = true
    end
  end
  local is_open_question = step.ask and not session.reply.revealed
  if not is_open_question then words.holds = judged(session, step.holds) end
  return words
end

return lesson
