-- The course in the explorer: moving between its chapters, and keeping the student's progress.
local chapters = require "frm.course.chapters"
local contents = require "frm.course.contents"
local core = require "frm.core"
local lesson = require "frm.scene.lesson"
local Monitor = require "frm.explorer.monitor"
local opening = require "frm.explorer.opening"
local progress = require "frm.course.progress"
local state = require "frm.explorer.state"
local tree = require "frm.base.tree"

local course = {}

---@class CourseVisit without a session, the page that opens the chapter is on screen
---@field record CourseRecord
---@field number integer the chapter's, or contents.END
---@field step integer the last one seen; 0 on the opening page
---@field noted? string what was last written about that step
---@field warned? boolean of progress that could not be saved

---A student who cannot save can still go on.
---@param edit fun(record: CourseRecord)
local function save(edit)
  local visit = assert(state.course)
  edit(visit.record)
  local fine, result = pcall(progress.change, edit)
  core.heed_interrupt()
  if fine then
    visit.record = result
  elseif not visit.warned then
    core.complain("your progress is not being saved: " .. tostring(result))
  end
  visit.warned = not fine
end

---Saves the place and the reply, if they have changed.
function course.keep_progress()
  local visit = state.course
  local session = state.session
  if not visit then return end
  local in_lesson = session ~= nil and session.place > 0
  if session and in_lesson then visit.step = session.place end
  local reply = session and in_lesson and session.reply or {}
  local name = contents.name(visit.number)
  local noted = ("%s %d %s %s %s"):format(name, visit.step, reply.revealed, reply.answer, reply.achieved)
  if noted == visit.noted then return end
  visit.noted = noted
  save(function(record)
    record.chapter = name
    record.step = visit.step
    progress.note(record, name, visit.step, reply)
  end)
end

---@param number integer
local function show_opening(number)
  local visit = assert(state.course)
  visit.number = math.max(1, math.min(number, contents.END))
  visit.step = 0
  opening.show(nil)
  state.course = visit
  state.target = "course"
  state.watched = nil
  state.monitor = Monitor.new()
  state.lesson_turn = state.lesson_turn + 1
end

---@param session Session
---@return StepRecord
local function step_record(session)
  local chapter = assert(state.course).record.chapters[contents.name(state.course.number)]
  return chapter and chapter.steps[tostring(session.place)] or {}
end

---Call it on arriving at a step, so that a task that was done on an earlier visit says so.
---@param session Session
function course.recall_task(session)
  local step = session.scene.lesson[session.place]
  if state.course and step and step.task then session.reply.achieved = step_record(session).done end
end

---Goes to a step as the student left it.
---@param session Session
---@param place integer
local function resume_step(session, place)
  lesson.go_to(session, math.max(1, math.min(place, #session.scene.lesson)))
  local question = session.scene.lesson[session.place].ask
  local choice = step_record(session).choice
  if question and choice then lesson.reveal(session, question.choices[choice] and math.floor(choice) or nil) end
  course.recall_task(session)
  state.paused = false
  state.changed = true
  state.lesson_turn = state.lesson_turn + 1
end

---@return Session? session of the current chapter's scene
local function open_scene()
  local visit = state.course
  opening.open(opening.resolve(chapters[assert(visit).number].scene))
  state.course = visit
  return state.session
end

---@param number? integer a chapter; by default the student goes on where they were
function course.open(number)
  local record = progress.load()
  local last_number, last_step = contents.place(record)
  local misplaced = contents.misplaced(record)
  if misplaced then table.insert(state.held, misplaced) end
  state.course = { record = record, number = 1, step = 0 }
  show_opening(number or last_number)
  local session = not number and last_step > 0 and open_scene()
  if session then resume_step(session, last_step) end
end

---@param number integer
local function finish_chapter(number)
  save(function(record) progress.chapter(record, contents.name(number)).finished = true end)
  show_opening(number + 1)
end

---@param forward boolean
local function leave_opening(forward)
  local number = assert(state.course).number
  if not forward then return show_opening(number - 1) end
  if number == contents.END then return print "this is the end of the course; C lists its chapters" end
  local session = open_scene()
  if not session then return end
  lesson.go_to(session, 1)
  course.recall_task(session)
  state.paused = false
  state.lesson_turn = state.lesson_turn + 1
end

---Makes the moves of n and N that lie outside a lesson.
---@param forward boolean
---@return boolean moved
function course.walk(forward)
  local visit = state.course
  local session = state.session
  if not visit then return false end
  course.keep_progress()
  if not session then
    leave_opening(forward)
  elseif state.failure and not session.run then
    show_opening(forward and visit.number + 1 or visit.number)
  elseif session.place == 0 then
    resume_step(session, visit.step)
  elseif forward and session.place == #session.scene.lesson then
    finish_chapter(visit.number)
  elseif not forward and session.place == 1 then
    show_opening(visit.number)
  else
    return false
  end
  return true
end

---The keys of a chapter's opening page.
---@param key string
function course.press(key)
  local number = assert(state.course).number + 1
  while key == "S" and chapters[number] and not chapters[number].core do number = number + 1 end
  if key == "s" or key == "S" then show_opening(number) end
end

---@return Key[] items the table of contents
---@return integer current
function course.list()
  local record = state.course and state.course.record or progress.load()
  local items = tree.map(chapters, function(chapter, number)
    return {
      key = ("%s %2d %s"):format(contents.mark(record, number), number, chapter.scene),
      help = chapter.core and chapter.title or chapter.title .. " (optional)",
      hint = chapter.about .. " " .. (contents.needs(chapter) or ""),
    }
  end)
  local current = contents.place(record)
  return items, math.min(current, #chapters)
end

---@param item string the key of one in the table of contents
function course.choose(item)
  local number = contents.find(item:match "%d+")
  if state.course then return show_opening(number) end
  course.open(number)
end

return course
