-- The steps of a lesson as a teacher writes them, and the checks on them.
local check = require "frm.base.check"
local knobs = require "frm.scene.knobs"
local tree = require "frm.base.tree"

local steps = {}

---@alias Words string|fun(run: Run): string

---@class LessonStep
---@field text Words a few plain sentences
---@field formula? string
---@field pane? string the name of the one to look at
---@field beside? string the name of a second one, to compare it with
---@field knobs? table<string, KnobValue> a knob that any step sets is at its default in the others
---@field hide? string[] entries of the legends, not yet revealed
---@field notes? boolean false hides the scene's notes, whose numbers would answer a later question
---@field replay? boolean the run starts again, even if no knob has changed
---@field holds? fun(run: Run): boolean? whether what the text asserts is true; nil while it waits for `work`
---@field ask? Question
---@field task? Task

---@class Question a prediction, which the step's text asks for
---@field choices string[]
---@field answer integer|fun(run: Run): integer? the right choice; nil while it waits for `work`
---@field knobs? table<string, KnobValue> once it is answered, these are added to the step's
---@field hide? string[] once it is answered, these are hidden in place of the step's
---@field pane? string once it is answered, this is the one to look at
---@field because? Words

---@class Task something to achieve with the knobs, which the step's text describes
---@field done fun(run: Run): boolean? nil while it waits for `work`
---@field hint? Words
---@field solution? table<string, KnobValue> added to the step's knobs
---@field because? Words

local STEP = {
  text = "any!", formula = "string", pane = "string", knobs = "table", hide = "table", replay = "boolean",
  notes = "boolean",
  holds = "function", ask = "table", task = "table", beside = "string",
}
local QUESTION = {
  choices = "table!", answer = "any!", knobs = "table", hide = "table", pane = "string", because = "any",
}
local TASK = { done = "function!", hint = "any", solution = "table", because = "any" }
local FEWEST_CHOICES, MOST_CHOICES = 2, 4

---@param words string
---@return string line with single spaces
function steps.one_line(words)
  return (words:gsub("%s+", " "):match "^ ?(.-) ?$")
end

---@param where string
---@param name string
---@param words any
---@return any words
local function check_words(where, name, words)
  if type(words) == "string" then return steps.one_line(words) end
  if words == nil or type(words) == "function" then return words end
  check.fail("%s: %s must be a string, or a function that returns one, not a %s", where, name, type(words))
end

---@param where string
---@param definitions Knob[]
---@param given? table<string, KnobValue>
---@return table<string, KnobValue>
local function check_values(where, definitions, given)
  local values = {}
  for name, value in pairs(given or {}) do
    local knob = definitions[name]
    if type(name) ~= "string" then check.fail("%s: give each knob by its name, as in { noise = 2 }", where) end
    if not knob then check.fail("%s: %s", where, knobs.unknown(definitions, name)) end
    local accepted, problem = knobs.accept(knob, value)
    if problem then check.fail("%s: %s", where, problem) end
    values[name] = accepted
  end
  return values
end

---@param where string
---@param labels? string[]
---@return string[]
local function check_labels(where, labels)
  for _, label in ipairs(labels or {}) do check.value(where, "what is hidden", label, "string!") end
  return labels or {}
end

---@param where string
---@param question Question
---@param answer any
---@return integer
function steps.check_answer(where, question, answer)
  local number = math.type(answer) and math.tointeger(answer)
  if not (number and question.choices[number]) then
    local found = type(answer) == "number" and tostring(answer) or "a " .. type(answer)
    check.fail("%s: answer must be the number of a choice, from 1 to %d, not %s", where, #question.choices, found)
  end
  return number --[[@as integer]]
end

---@param where string
---@param definitions Knob[]
---@param given table
---@return Question
local function check_question(where, definitions, given)
  local question = check.options(where, given, QUESTION)
  local count = #question.choices
  if count < FEWEST_CHOICES or count > MOST_CHOICES then
    check.fail("%s: give %d to %d choices, not %d", where, FEWEST_CHOICES, MOST_CHOICES, count)
  end
  local choices = {}
  for number = 1, count do
    check.value(where, "choice " .. number, question.choices[number], "string!")
    choices[number] = steps.one_line(question.choices[number])
  end
  question.choices = choices
  if type(question.answer) ~= "function" then question.answer = steps.check_answer(where, question, question.answer) end
  question.knobs = check_values(where, definitions, question.knobs)
  question.hide = check_labels(where, question.hide)
  question.because = check_words(where, "because", question.because)
  return question
end

---@param where string
---@param definitions Knob[]
---@param given table
---@return Task
local function check_task(where, definitions, given)
  local task = check.options(where, given, TASK)
  task.hint = check_words(where, "hint", task.hint)
  task.solution = check_values(where .. ", solution", definitions, task.solution)
  task.because = check_words(where, "because", task.because)
  return task
end

---@param defined Scene with its knobs and panes checked
---@return LessonStep[]
function steps.define(defined)
  local pane_names = tree.map(defined.panes, function(pane) return pane.name end)
  return tree.map(defined.lesson or {}, function(given, number)
    local where = ("frm.scene: lesson, step %d"):format(number)
    if type(given) == "string" or type(given) == "function" then given = { text = given } end
    local step = check.options(where, given, STEP)
    check.value(where, "pane", step.pane, pane_names)
    check.value(where .. ", beside", "pane", step.beside, pane_names)
    check.value(where .. ", ask", "pane", step.ask and step.ask.pane, pane_names)
    if step.beside and not step.pane then check.fail("%s: beside names a second pane, so give pane too", where) end
    step.text = check_words(where, "text", step.text)
    step.knobs = check_values(where, defined.knobs, step.knobs)
    step.hide = check_labels(where, step.hide)
    if step.ask and step.task then check.fail("%s: give either ask or task, or make two steps", where) end
    if step.ask then step.ask = check_question(where .. ", ask", defined.knobs, step.ask) end
    if step.task then step.task = check_task(where .. ", task", defined.knobs, step.task) end
    return step
  end)
end

return steps
