-- A lesson as Markdown, with a figure for each step.
local check = require "frm.base.check"
local core = require "frm.core"
local export = require "frm.figure.export"
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@param words string
---@return string markdown that shows them as they are
local function escaped(words)
  return (core.printable(words):gsub("[\\`*_<>%[%]#|&]", "\\%0"))
end

---@param code string
---@return string
local function block(code)
  return "    " .. core.printable(code)
end

---@param session Session
---@param step LessonStep
---@return Figure[] figures the step's pane, or else all that are on screen
local function figures_of(session, step)
  local figures = {}
  for _, pane in ipairs(step.pane and session.scene.panes or session:shown_panes()) do
    if not step.pane or pane.name == step.pane then figures[#figures + 1] = session:present(pane) end
  end
  return figures
end

---@param session Session
---@param target string
---@param request Request
---@return string report
return function(session, target, request)
  local defined, format = session.scene, request.format or "png"
  if #defined.lesson == 0 then check.fail("the scene %s has no lesson", defined.name) end
  local folder, stem = export.unused_stem(request, defined.name .. "-lesson", function(own)
    return { own .. ".md", table.unpack(tree.map(defined.lesson, function(_, place)
      return ("%s-step%d.%s"):format(own, place, format)
    end)) }
  end)
  local page = { "# " .. escaped(session:title()) }
  for place, step in ipairs(defined.lesson) do
    lesson.go_to(session, place)
    session:play()
    local figures, name = figures_of(session, step), ("%s-step%d.%s"):format(stem, place, format)
    page[#page + 1] = ("## Step %d\n\n%s"):format(place, escaped(step.text))
    page[#page + 1] = step.formula and block(step.formula)
    if #figures > 0 then
      export.save(figures, folder .. "/" .. name)
      page[#page + 1] = ("![%s](%s)"):format(escaped(figures[2] and defined.name or figures[1].title), name)
    end
    local words = { "frmlab", text.shell_word(target) }
    for _, word in ipairs(session:changed_knobs()) do words[#words + 1] = text.shell_word(word) end
    words[#words + 1] = step.hide[1] and "--hide " .. text.shell_word(table.concat(step.hide, ",")) or nil
    words[#words + 1] = session.seed ~= 1 and "--seed " .. knobs.format(session.seed) or nil
    page[#page + 1] = "To see it live:\n\n" .. block(table.concat(words, " "))
  end
  local path = ("%s/%s.md"):format(folder, stem)
  core.write_file(path, table.concat(page, "\n\n") .. "\n")
  return ("wrote %s, with its figures"):format(path)
end
