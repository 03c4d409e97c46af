-- Where a student is in the course, and what they have done. docs/course.md has the file's format.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local json = require "frm.base.json"

local progress = {}

---@class StepRecord
---@field choice? integer the first answer to its question; 0 if that was revealed without one
---@field right? boolean
---@field done? boolean its task

---@class ChapterRecord
---@field finished? boolean
---@field steps table<string, StepRecord> by the step's number

---@class CourseRecord
---@field frmlab_course integer
---@field chapter? string its scene's name, or "end"; absent before the first move
---@field step? integer 0 for the page that opens the chapter
---@field chapters table<string, ChapterRecord> by the scene's name

local FORMAT = 1
local RECORD = { frmlab_course = "count!", chapter = "string", step = "integer", chapters = "table!" }
local CHAPTER = { finished = "boolean", steps = "table!" }
local STEP = { choice = "integer", right = "boolean", done = "boolean" }

---@return string
function progress.path()
  return files.folder "state" .. "/course.json"
end

---@param path string
---@return CourseRecord
local function read(path)
  local where = core.printable(path)
  local record = files.json(path)
  check.value(where, "frmlab_course", record.frmlab_course, "count!")
  if record.frmlab_course ~= FORMAT then check.fail("%s is in a format from a newer frmlab", where) end
  check.options(where, record, RECORD)
  for name, chapter in pairs(record.chapters) do
    local in_chapter = ("%s, chapter %s"):format(where, core.printable(tostring(name)))
    if type(name) ~= "string" then check.fail("%s: chapters must be an object, not a list", where) end
    for number, step in pairs(check.options(in_chapter, chapter, CHAPTER).steps) do
      if type(number) ~= "string" then check.fail("%s: steps must be an object, not a list", in_chapter) end
      check.options(("%s, step %s"):format(in_chapter, core.printable(number)), step, STEP)
    end
  end
  return record --[[@as CourseRecord]]
end

---@return CourseRecord record an empty one if the course has not been begun
function progress.load()
  local path = progress.path()
  if not core.path_kind(path) then return { frmlab_course = FORMAT, chapters = {} } end
  local fine, record = pcall(read, path)
  if fine then return record end
  error(("%s\nThe file is left as it is. To set it aside and start again: frmlab course --restart"):format(record), 0)
end

---The file is read again first, so that two terminals do not undo each other's work.
---@param edit fun(record: CourseRecord)
---@return CourseRecord
function progress.change(edit)
  local record = progress.load()
  edit(record)
  core.make_folder(files.folder "state")
  core.write_file(progress.path(), json.encode(record) .. "\n")
  return record
end

---@return string? path under which the old progress is kept, if there was any
function progress.set_aside()
  local path = progress.path()
  if not core.path_kind(path) then return nil end
  local number = 0
  local kept
  repeat
    number = number + 1
    kept = ("%s/course-old-%d.json"):format(files.folder "state", number)
  until not core.path_kind(kept)
  core.rename_all { { path, kept } }
  return kept
end

---@param record CourseRecord
---@param name string
---@return ChapterRecord entry which is added if there is none
function progress.chapter(record, name)
  record.chapters[name] = record.chapters[name] or { steps = {} }
  return record.chapters[name]
end

---Only the first answer to a question counts, since later ones are no longer predictions.
---@param record CourseRecord
---@param name string
---@param place integer
---@param reply Reply
function progress.note(record, name, place, reply)
  if not (reply.revealed or reply.achieved) then return end
  local steps = progress.chapter(record, name).steps
  local step = steps[tostring(place)] or {}
  steps[tostring(place)] = step
  if reply.achieved then step.done = true end
  if reply.revealed then step.choice = step.choice or reply.choice or 0 end
  local is_settled = reply.answer and reply.choice and reply.choice == step.choice
  if is_settled and step.right == nil then step.right = reply.choice == reply.answer end
end

---@class Tally
---@field answered integer
---@field right integer
---@field tasks integer

---@param entries table<string, ChapterRecord>
---@return Tally
function progress.tally(entries)
  local tally = { answered = 0, right = 0, tasks = 0 }
  for _, chapter in pairs(entries) do
    for _, step in pairs(chapter.steps) do
      if step.right ~= nil then tally.answered = tally.answered + 1 end
      if step.right then tally.right = tally.right + 1 end
      if step.done then tally.tasks = tally.tasks + 1 end
    end
  end
  return tally
end

return progress
