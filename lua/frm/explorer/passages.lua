-- A lesson's step as the screen shows it: passages of text, and the keys that matter at this moment.
local passages = {}

---@class Passage
---@field text string
---@field tone? "plain"|"strong"|"accent"|"dim"
---@field key? string the letter of a choice, which a click presses
---@field optional? boolean it has been read already, so a low screen may leave it out

---@class LessonPage
---@field passages Passage[]
---@field keys { key: string, hint: string }[] for the bottom line

passages.LETTERS = { "a", "b", "c", "d" }

---@param page LessonPage
---@param text? string
---@param tone? string
local function say(page, text, tone)
  if text then table.insert(page.passages, { text = text, tone = tone }) end
end

---@param page LessonPage
---@param key string
---@param hint string
local function offer(page, key, hint)
  table.insert(page.keys, { key = key, hint = hint })
end

---@param page LessonPage
local function make_optional(page)
  for _, passage in ipairs(page.passages) do passage.optional = true end
end

---@param words StepWords
---@param number integer
---@return string
local function choice_text(words, number)
  return ("[%s] %s"):format(passages.LETTERS[number], words.choices[number])
end

---@param page LessonPage
---@param words StepWords
local function add_choices(page, words)
  for number = 1, #words.choices do
    table.insert(page.passages, { text = choice_text(words, number), tone = "strong", key = passages.LETTERS[number] })
  end
  offer(page, "a-" .. passages.LETTERS[#words.choices], "answer")
  offer(page, "n", "reveal")
end

---@param words StepWords with an answer
---@param choice? integer
---@return string
local function verdict(words, choice)
  local answer = choice_text(words, words.answer)
  if not choice then return "The answer is " .. answer end
  if choice == words.answer then return "You are right: " .. answer end
  return ("Not quite. You chose [%s], and the answer is %s"):format(passages.LETTERS[choice], answer)
end

---@param page LessonPage
---@param words StepWords
---@param reply Reply
---@param waiting string what the run still needs, before it can settle anything
local function add_answer(page, words, reply, waiting)
  if not words.answer then
    say(page, reply.choice and "You chose " .. choice_text(words, reply.choice), "strong")
    say(page, "The run will settle it. " .. waiting, "dim")
    return
  end
  make_optional(page)
  say(page, verdict(words, reply.choice), "accent")
  say(page, words.because)
end

---@param words StepWords
---@param hints integer how often the hint has been asked for
---@return string? next what another press of the key gives
function passages.next_help(words, hints)
  if words.hint and hints == 0 then return "hint" end
  if not words.solution then return nil end
  return hints <= (words.hint and 1 or 0) and "solution" or "set the knobs"
end

---@param page LessonPage
---@param words StepWords
---@param reply Reply
---@param waiting string
local function add_task(page, words, reply, waiting)
  if words.done then
    make_optional(page)
    say(page, "The task is done.", "accent")
    say(page, words.because)
    return
  end
  local hints = reply.hints or 0
  local help = passages.next_help(words, hints)
  if help == "set the knobs" then
    say(page, ("One solution: set %s."):format(words.solution), "strong")
  elseif words.hint and hints > 0 then
    say(page, "Hint: " .. words.hint, "strong")
  end
  local status = reply.achieved and "You have done this task before." or "The task is not done yet."
  say(page, words.done == nil and "Checking the task. " .. waiting or status, "accent")
  offer(page, "↑↓", "knob")
  offer(page, "←→", "turn it")
  if help then offer(page, "!", help) end
end

---@param session Session inside its lesson
---@param words StepWords
---@param paused? boolean
---@param onward string where n leads from the last step
---@return LessonPage
function passages.of_step(session, words, paused, onward)
  local count = #session.scene.lesson
  local step = session.scene.lesson[session.place]
  local reply = session.reply
  local page = { passages = {}, keys = {} }
  local is_held = paused and not session.run.finished
  local waiting = is_held and "Press the space bar to go on." or "Watch the picture."
  say(page, ("%d/%d  %s"):format(session.place, count, words.text))
  say(page, words.formula, "accent")

  local is_open_question = step.ask and not reply.revealed
  if is_open_question then
    add_choices(page, words)
  elseif step.ask then
    add_answer(page, words, reply, waiting)
  elseif step.task then
    add_task(page, words, reply, waiting)
  end
  if words.holds == false and not step.task then
    say(page, "With these knobs and this seed, the picture differs from what the text says.", "dim")
  end

  local is_open_task = step.task and not (words.done or reply.achieved)
  local forward = session.place == count and onward or "next"
  if not is_open_question then offer(page, "n", is_open_task and "skip" or forward) end
  offer(page, "N", "back")
  return page
end

return passages
