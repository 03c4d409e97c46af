-- What a handout says and shows, whatever its format. It walks the lesson as a student would.
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local secrets = require "frm.scene.handout.secrets"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local contents = {}

---@class HandoutBlock
---@field kind "title"|"step"|"text"|"remark"|"formula"|"command"|"choices"|"figure"
---@field text? string plain, as all the words here are; a figure's description
---@field lead? string a word that stands out before the text, such as "Hint"
---@field choices? string[]
---@field figures? Figure[] the panels of one picture
---@field name? string of a figure, for its file
---@field caption? string of a figure
---@field file? string of a figure, once it is drawn
---@field image? string likewise

---@class Handout
---@field session Session
---@field target string
---@field blocks HandoutBlock[]

local LETTERS = { "a", "b", "c", "d" }

---@param handout Handout
---@param kind string
---@param words? string nothing is added without them
---@param lead? string
local function say(handout, kind, words, lead)
  if words then table.insert(handout.blocks, { kind = kind, text = words, lead = lead }) end
end

---@param session Session
---@return Pane[] panes the step's own, or else all that are on screen
local function panes_of_step(session)
  local names = lesson.panes(session)
  if not names[1] then return session:shown_panes() end
  local by_name = {}
  for _, pane in ipairs(session.scene.panes) do by_name[pane.name] = by_name[pane.name] or pane end
  return tree.map(names, function(name) return by_name[name] end)
end

---@param session Session
---@param name string
---@return HandoutBlock? block nil if the scene has no panes
local function picture(session, name)
  local panes = panes_of_step(session)
  if #panes == 0 then return nil end
  local block = { kind = "figure", name = name, text = session.scene.name }
  block.figures = tree.map(panes, function(pane) return session:present(pane) end)
  if #panes == 1 then
    block.text = block.figures[1].title
    block.caption = panes[1].help
  end
  return block
end

---@param handout Handout
---@param hidden string[]
---@return string command that opens the explorer as the step has it
local function live_command(handout, hidden)
  local session = handout.session
  local words = { "frmlab", text.shell_word(handout.target) }
  for _, word in ipairs(session:changed_knobs()) do table.insert(words, text.shell_word(word)) end
  if #hidden > 0 then table.insert(words, "--hide " .. text.shell_word(table.concat(hidden, ","))) end
  if session.seed ~= 1 then table.insert(words, "--seed " .. knobs.format(session.seed)) end
  return table.concat(words, " ")
end

---@param words StepWords
---@param number integer
---@return string
local function choice_text(words, number)
  return ("(%s) %s"):format(LETTERS[number], words.choices[number])
end

---@param handout Handout
---@param words StepWords
local function warn_if_untrue(handout, words)
  if words.holds ~= false then return end
  say(handout, "remark", "With these knobs and this seed, the picture differs from what the text says.")
end

---@param handout Handout
---@param step LessonStep
---@param words StepWords
local function add_words(handout, step, words)
  local lead = step.ask and "Question" or step.task and "Task" or nil
  say(handout, "text", words.text, lead)
  say(handout, "formula", words.formula)
  if words.choices then
    local choices = tree.map(words.choices, function(_, number) return choice_text(words, number) end)
    table.insert(handout.blocks, { kind = "choices", choices = choices })
  end
  say(handout, "text", words.hint, "Hint")
  if not step.task then warn_if_untrue(handout, words) end
end

---@param handout Handout
---@param step LessonStep
local function add_answer(handout, step)
  local session = handout.session
  lesson.reveal(session)
  session:play()
  local words = lesson.words(session)
  local answer = words.answer and choice_text(words, words.answer)
  say(handout, "text", answer or "This run does not settle the question.", "Answer")
  say(handout, "text", words.because)
  warn_if_untrue(handout, words)
  local has_new_picture = next(step.ask.knobs) or #step.hide > 0 or step.ask.pane
  if has_new_picture then table.insert(handout.blocks, picture(session, ("step%d-answer"):format(session.place))) end
end

---@param handout Handout
local function add_solution(handout)
  local session = handout.session
  lesson.solve(session)
  session:play()
  local words = lesson.words(session)
  if not words.solution then return say(handout, "remark", "The lesson gives no solution to this task.") end
  say(handout, "text", ("Set %s."):format(words.solution), "Solution")
  say(handout, "text", words.because)
  if not words.done then say(handout, "remark", "With these knobs and this seed, that does not meet the task.") end
  table.insert(handout.blocks, picture(session, ("step%d-answer"):format(session.place)))
end

---@param handout Handout
---@param step LessonStep
---@param kept Secret[] the answers of earlier steps, which must not show
local function add_picture(handout, step, kept)
  local session = handout.session
  local block = picture(session, "step" .. session.place)
  local given_away = secrets.given_away(kept, session, block and block.figures or {})
  if given_away then
    local remark = "The figure is left out, because it would give away the answer to step %d. "
      .. "To see it, walk the lesson in frmlab with the key n."
    return say(handout, "remark", remark:format(given_away))
  end
  table.insert(handout.blocks, block)
  say(handout, "command", live_command(handout, step.hide), "To see it live")
end

---@param session Session
---@param target string the scene, as a command line names it
---@param with_answers boolean
---@return HandoutBlock[]
function contents.gather(session, target, with_answers)
  local handout = { session = session, target = target, blocks = {} }
  local kept = {}
  say(handout, "title", session:title())
  for place, step in ipairs(session.scene.lesson) do
    lesson.go_to(session, place)
    session:play()
    say(handout, "step", "Step " .. place)
    add_words(handout, step, lesson.words(session))
    add_picture(handout, step, kept)
    if not with_answers then
      table.insert(kept, secrets.of_step(session))
      if step.ask then say(handout, "remark", "Write down your answer before you read on.") end
    elseif step.ask then
      add_answer(handout, step)
    elseif step.task then
      add_solution(handout)
    end
  end
  return handout.blocks
end

return contents
