-- frmlab course
local chapters = require "frm.course.chapters"
local check = require "frm.base.check"
local contents = require "frm.course.contents"
local core = require "frm.core"
local notice = require "frm.base.notice"
local parse_request = require "frm.commands.request"
local progress = require "frm.course.progress"
local text = require "frm.base.text"

local course = {}

---@param record CourseRecord
local function list(record)
  local misplaced = contents.misplaced(record)
  if misplaced then notice.say(misplaced) end
  local rows = {}
  for number, chapter in ipairs(chapters) do
    local mark = contents.mark(record, number)
    rows[number] = { mark, tostring(number), chapter.scene, chapter.title, contents.kind(chapter) }
  end
  local part
  local number = 0
  for line in text.table(rows, "lrlll"):gmatch "[^\n]+" do
    number = number + 1
    if chapters[number].part ~= part then print(chapters[number].part) end
    part = chapters[number].part
    print(line)
  end
  print("\n" .. contents.score(record):gsub("%. ", ".\n"))
  local current, step = contents.place(record)
  if step > 0 then print(("frmlab course goes on at step %d of chapter %d."):format(step, current)) end
end

local function restart()
  local kept = progress.set_aside()
  if kept then print(("Your progress so far is kept in %s."):format(core.printable(kept))) end
  print "frmlab course will start at its first chapter."
end

---@param ... string
function course.main(...)
  local request = parse_request(...)
  local wanted = request.operands[1]
  if wanted and (request.list or request.restart) then
    check.misuse("--list and --restart are for the whole course, so leave out '%s'", wanted)
  end
  local number = wanted and contents.find(wanted)
  if request.restart then restart() end
  if request.list then list(progress.load()) end
  if request.list or request.restart then return end
  require("frm.explorer").prepare_course(request, number)
end

return course
