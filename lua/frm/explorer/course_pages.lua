-- The course's pages without a picture: the one that opens each chapter, and the last.
local chapters = require "frm.course.chapters"
local contents = require "frm.course.contents"

local pages = {}

local BLANK = { text = "" }

local WELCOME = "Welcome. This course starts from least squares and leads through two research papers. In each chapter "
  .. "you watch a model learn, predict what will happen, and turn its knobs. The core chapters are enough for the main "
  .. "ideas. You can quit at any time, and frmlab course will bring you back to the same step."

local CONCLUSIONS = {
  "ERM (empirical risk minimization, such as least squares) assumes one function plus equal noise on every row. FRM "
    .. "(functional risk minimization) assumes that each row has a function of its own. So it gives less weight to "
    .. "rows whose prediction a small change of the function would move a long way.",
  "FRM beats ERM when those rows really are the noisiest, as when the slope varies and some inputs lie far out. ERM "
    .. "wins when all rows are equally noisy, because FRM then wastes good evidence. If all rows get the same weight, "
    .. "the two agree. On your own table, frmlab fit measures which is better.",
  "Data without labels can rule out models, so that fewer labels are needed. That helps only if the regularizer's "
    .. "assumption is true of your task.",
}

---@param page LessonPage
---@param text? string
---@param tone? string
local function add_paragraph(page, text, tone)
  if not text then return end
  if page.passages[1] then table.insert(page.passages, BLANK) end
  table.insert(page.passages, { text = text, tone = tone })
end

---@param chapter Chapter
---@return string
local function advice(chapter)
  if chapter.core then return "This is a core chapter. Press n to begin." end
  return "This chapter is optional. Press n to begin, s to skip it, or S to go to the next core chapter."
end

---@param record CourseRecord
---@param number integer
---@return LessonPage
local function opening(record, number)
  local chapter = chapters[number]
  local page = { passages = {}, keys = { { key = "n", hint = "begin" }, { key = "s", hint = "skip" } } }
  if number == 1 then add_paragraph(page, WELCOME) end
  add_paragraph(page, chapter.part, "dim")
  table.insert(page.passages, { text = ("Chapter %d: %s"):format(number, chapter.title), tone = "accent" })
  add_paragraph(page, chapter.about)
  add_paragraph(page, contents.needs(chapter))
  add_paragraph(page, advice(chapter), "strong")
  if next(record.chapters) then add_paragraph(page, contents.score(record), "dim") end
  if not chapter.core then table.insert(page.keys, { key = "S", hint = "next core chapter" }) end
  return page
end

---@param record CourseRecord
---@return LessonPage
local function ending(record)
  local page = { passages = {}, keys = {} }
  add_paragraph(page, "The end: when FRM beats ERM, and why", "accent")
  for _, conclusion in ipairs(CONCLUSIONS) do add_paragraph(page, conclusion) end
  add_paragraph(page, contents.score(record), "dim")
  return page
end

---@param record CourseRecord
---@param number integer a chapter's, or contents.END
---@return LessonPage
function pages.of(record, number)
  local page = number == contents.END and ending(record) or opening(record, number)
  if number > 1 then table.insert(page.keys, { key = "N", hint = "back" }) end
  table.insert(page.keys, { key = "C", hint = "contents" })
  return page
end

return pages
