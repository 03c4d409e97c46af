-- The course's chapters beside a student's progress, in words.
local catalogue = require "frm.data.catalogue"
local chapters = require "frm.course.chapters"
local check = require "frm.base.check"
local progress = require "frm.course.progress"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---END is the number of the page after the last chapter.
local contents = { END = #chapters + 1 }

local NAMES = tree.map(chapters, function(chapter) return chapter.scene end)
local END_NAME = "end"

---@param number integer
---@return string name that the progress file has for it
function contents.name(number)
  return NAMES[number] or END_NAME
end

---@param typed string a chapter's number, or its scene's name
---@return integer number
function contents.find(typed)
  local number = typed:find "^%d+$" and math.tointeger(tonumber(typed))
  if number and not chapters[number] then check.misuse("the chapters are 1 to %d, not %s", #chapters, typed) end
  number = number or check.index_of(NAMES, typed)
  if not number then check.misuse("%s", check.unknown("chapter", typed, NAMES)) end
  return number --[[@as integer]]
end

---@param record CourseRecord
---@return integer number of the chapter that the student was in; the first, if the record names none of today's
---@return integer step
function contents.place(record)
  if record.chapter == END_NAME then return contents.END, 0 end
  local number = check.index_of(NAMES, record.chapter)
  if not number then return 1, 0 end
  return number, math.floor(record.step or 0)
end

---@param record CourseRecord
---@return string? note if it names a chapter that this frmlab lacks
function contents.misplaced(record)
  local name = record.chapter
  if not name or name == END_NAME or check.index_of(NAMES, name) then return nil end
  return ("note: your progress is in the chapter '%s', which this frmlab does not have"):format(name)
end

---@param record CourseRecord
---@param chapter Chapter
---@return boolean
function contents.is_finished(record, chapter)
  return (record.chapters[chapter.scene] or {}).finished == true
end

---@param record CourseRecord
---@param number integer
---@return string mark "[x]" if it is finished, "[>]" if the student is in it, or else "[ ]"
function contents.mark(record, number)
  if contents.is_finished(record, chapters[number]) then return "[x]" end
  return contents.place(record) == number and "[>]" or "[ ]"
end

---@param chapter Chapter
---@return string
function contents.kind(chapter)
  if chapter.core then return "core" end
  return (chapter.images or chapter.download) and "optional, data" or "optional"
end

---@param chapter Chapter
---@return string? sentences on what it needs that frmlab does not bring along
function contents.needs(chapter)
  if not chapter.images then return chapter.download end
  if catalogue.locate(chapter.images) then return nil end
  return ("It is made for the pictures of %s, which are not on this machine. To download them, %s."):format(
    catalogue.SETS[chapter.images].title, catalogue.advice(chapter.images))
end

---@param record CourseRecord
---@return string sentences
function contents.score(record)
  local core_count, core_finished, optional_finished = 0, 0, 0
  for _, chapter in ipairs(chapters) do
    local finished = contents.is_finished(record, chapter) and 1 or 0
    if chapter.core then
      core_count = core_count + 1
      core_finished = core_finished + finished
    else
      optional_finished = optional_finished + finished
    end
  end
  local score = ("You have finished %d of the %d core chapters, and %d of the %d optional ones."):format(
    core_finished, core_count, optional_finished, #chapters - core_count)
  local tally = progress.tally(record.chapters)
  if tally.answered + tally.tasks == 0 then return score end
  return ("%s You were right in %d of %s, and have done %s."):format(
    score, tally.right, text.count(tally.answered, "prediction"), text.count(tally.tasks, "task"))
end

return contents
