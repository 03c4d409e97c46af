-- The explorer's commands for a lesson: walking it, answering its questions, and asking for hints.
local check = require "frm.base.check"
local course = require "frm.explorer.course"
local lesson = require "frm.scene.lesson"
local passages = require "frm.explorer.passages"
local state = require "frm.explorer.state"

local commands = {}
local learning = { commands = commands }

---A step's text describes the run as it ends, so the run must play even if it was paused.
---@param session Session
local function play_on(session)
  if state.failure then session:rewind() end
  state.paused = false
  state.lesson_turn = state.lesson_turn + 1
end

---@param session Session
---@return Question? question that waits for its answer
local function open_question(session)
  local step = session.scene.lesson[session.place]
  if step and not session.reply.revealed and not state.failure then return step.ask end
end

---@param session Session
---@return boolean
local function answer_awaits_the_run(session)
  local has_ended = not session.stale and session.run.finished
  return session.reply.revealed == true and not (session.reply.answer or has_ended or state.failure)
end

local reveal = state.on_scene(function(session)
  lesson.reveal(session)
  play_on(session)
end)

local finish_run = state.on_scene(function(session)
  state.guarded(function()
    if session.stale then session:start() end
    session:seek(math.maxinteger)
  end)
end)

local move = state.on_scene(function(session, steps)
  local count = #session.scene.lesson
  if count == 0 then return print "this scene has no lesson" end
  lesson.go_to(session, (session.place + (math.tointeger(tonumber(steps)) or 1)) % (count + 1))
  course.recall_task(session)
  play_on(session)
end)

---A clicker has only this key, so it never passes a question without showing its answer.
---@param steps string "1" or "-1"
function commands.walk(steps)
  local session = state.session
  local forward = steps ~= "-1"
  if session and forward and open_question(session) then return reveal() end
  if session and forward and answer_awaits_the_run(session) then return finish_run() end
  if not course.walk(forward) then move(steps) end
end

local leave_lesson = state.on_scene(function(session) lesson.go_to(session, 0) end)

function commands.leave_lesson()
  if state.session and state.session.place > 0 then leave_lesson() end
end

---@param session Session
---@param key string
---@return integer? choice that the key stands for. Only while a question is open does it hide a scene's own key
function learning.choice_for(session, key)
  local question = open_question(session)
  local number = check.index_of(passages.LETTERS, key)
  if question and number and question.choices[number] then return number end
end

commands.answer = state.on_scene(function(session, key)
  local choice = learning.choice_for(session, key)
  if not choice then return end
  lesson.reveal(session, choice)
  play_on(session)
end)

commands.hint = state.on_scene(function(session)
  local step = session.scene.lesson[session.place]
  if not (step and step.task and state.words) then return print "only a lesson's tasks have hints" end
  local hints = session.reply.hints or 0
  local help = passages.next_help(state.words, hints)
  if not help then return print "this task has no more hints" end
  if help == "set the knobs" then
    session:remember()
    lesson.solve(session)
    play_on(session)
  end
  session.reply.hints = hints + 1
end)

return learning
