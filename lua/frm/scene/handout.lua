-- A lesson as Markdown, with a figure for each step.
local core = require "frm.core"
local export = require "frm.figure.export"
local gnuplot = require "frm.figure.gnuplot"
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local text = require "frm.base.text"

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
  local candidates = step.pane and session.scene.panes or session:shown_panes()
  local figures = {}
  for _, pane in ipairs(candidates) do
    if not step.pane or pane.name == step.pane then table.insert(figures, session:present(pane)) end
  end
  return figures
end

---@param session Session at the step
---@param target string
---@param step LessonStep
---@return string command that opens the explorer as the step has it
local function live_command(session, target, step)
  local words = { "frmlab", text.shell_word(target) }
  for _, word in ipairs(session:changed_knobs()) do table.insert(words, text.shell_word(word)) end
  if #step.hide > 0 then table.insert(words, "--hide " .. text.shell_word(table.concat(step.hide, ","))) end
  if session.seed ~= 1 then table.insert(words, "--seed " .. knobs.format(session.seed)) end
  return table.concat(words, " ")
end

---@param session Session
---@param target string
---@param request Request
---@return string[][] set the path and the bytes of each file, which the caller writes
---@return string report
return function(session, target, request)
  local defined = session.scene
  local format = request.format or "png"
  local function figure_name(stem, place)
    return ("%s-step%d.%s"):format(stem, place, format)
  end
  local folder, stem = export.unused_stem(request, defined.name .. "-lesson", function(candidate)
    local names = { candidate .. ".md" }
    for place = 1, #defined.lesson do table.insert(names, figure_name(candidate, place)) end
    return names
  end)

  local set = {}
  local drawn = {}
  local page = { "# " .. escaped(session:title()) }
  for place, step in ipairs(defined.lesson) do
    lesson.go_to(session, place)
    session:play()
    table.insert(page, ("## Step %d\n\n%s"):format(place, escaped(lesson.words(session).text)))
    if step.formula then table.insert(page, block(step.formula)) end
    local figures = figures_of(session, step)
    if #figures > 0 then
      local name = figure_name(stem, place)
      local description = #figures == 1 and figures[1].title or defined.name
      local path = folder .. "/" .. name
      table.insert(set, { path, gnuplot.draw({ figures = figures, format = format, page = request.page }, path) })
      table.move(figures, 1, #figures, #drawn + 1, drawn)
      table.insert(page, ("![%s](%s)"):format(escaped(description), name))
    end
    table.insert(page, "To see it live:\n\n" .. block(live_command(session, target, step)))
  end
  local path = ("%s/%s.md"):format(folder, stem)
  table.insert(set, { path, table.concat(page, "\n\n") .. "\n" })
  export.note_unused_styles(request.page, drawn)
  return set, ("wrote %s, with its figures"):format(path)
end
