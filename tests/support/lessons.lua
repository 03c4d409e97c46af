-- Walks a scene's lesson as a student would, and lists where its words and its screen disagree.
local check = require "frm.base.check"
local core = require "frm.core"
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local Presentation = require "frm.scene.presentation"
local Session = require "frm.scene.session"

local lessons = {}

local WIDTH = 78 -- of the text, at 80 by 24
local MOST_ROWS = { text = 5, because = 5, hint = 2, choices = 2, formula = 2 }
local MOST_STEPS = 20000
local MOST_WORK = 5000 -- calls of `work` that a lesson may wait for at one time

local function rows_of(words)
  local rows, used = 1, -1
  for word in words:gmatch "%S+" do
    used = used + 1 + utf8.len(word)
    if used > WIDTH then rows, used = rows + 1, utf8.len(word) end
  end
  return rows
end

local function check_fit(words, fault)
  local passages = { text = "8/8 " .. words.text, because = words.because, hint = words.hint, formula = words.formula }
  if words.choices then passages.choices = "[A] " .. table.concat(words.choices, " . [B] ") end
  for name, passage in pairs(passages) do
    local rows = rows_of(passage)
    if rows > MOST_ROWS[name] then fault("its %s takes %d rows at 80x24, and %d fit", name, rows, MOST_ROWS[name]) end
  end
end

local finished_runs = setmetatable({}, { __mode = "k" }) -- of each session, by their knobs

local function knobs_of(session)
  local words = {}
  for i, knob in ipairs(session.scene.knobs) do words[i] = knobs.word(knob, session.values[knob.name]) end
  return table.concat(words, " ")
end

-- The screen asks for the words at every step of the run, so they must also work before its end. A lesson often
-- comes back to the same knobs, and then the run that they gave before is taken up again.
local function finish_run(session)
  if session.stale then session:start() end
  lesson.words(session)
  local earlier, setting = finished_runs[session], knobs_of(session)
  if earlier[setting] then
    earlier[setting].knobs = session.run.knobs
    session.run = earlier[setting]
  end
  while not session.run.finished do
    assert(session.run.step < MOST_STEPS, "the run does not end")
    session:step()
  end
  earlier[setting] = session.run
end

-- Does background work only until `ask` returns something.
local function wait_for(session, ask)
  for _ = 1, MOST_WORK do
    local found = ask()
    if found ~= nil or session.rested then return found end
    session:work()
  end
end

local function settled(session, field)
  return wait_for(session, function() return lesson.words(session)[field] end)
end

local function has_content(figure)
  for _, layer in ipairs(figure) do
    if core.size(layer.x) > 0 or layer.kind == "paragraph" then return true end
  end
  return false
end

local function check_pane(session, name, fault)
  for _, pane in ipairs(session:shown_panes()) do
    if pane.name == name then
      local is_drawn = wait_for(session, function()
        local figure = session:present(pane)
        local shows_progress = figure.note ~= nil and session.scene.work ~= nil and not session.rested
        return has_content(figure) or shows_progress or nil
      end)
      if not is_drawn then fault("its pane '%s' is empty", name) end
      return
    end
  end
  fault("its pane '%s' is not shown", name)
end

local function check_hidden(session, label, fault)
  local exists = wait_for(session, function()
    for _, pane in ipairs(session.scene.panes) do
      if check.index_of(Presentation.labels { session:draw(pane) }, label) then return true end
    end
  end)
  if not exists then fault("it hides '%s', which no legend has", label) end
end

local function check_screen(session, fault)
  finish_run(session)
  for _, name in ipairs(lesson.panes(session)) do check_pane(session, name, fault) end
  for label in pairs(session.presentation.hidden) do check_hidden(session, label, fault) end
end

local function check_task(session, step, fault)
  local at_first = settled(session, "done")
  if at_first ~= false then fault("its task's done is %s at the start", at_first) end
  check_fit(lesson.words(session), fault)
  if not next(step.task.solution) then return fault "its task has no solution" end
  lesson.solve(session)
  check_screen(session, fault)
  local solved = settled(session, "done")
  if not solved then fault("its task's done is %s with the solution", solved) end
  for name in pairs(step.task.solution) do
    local shown = session.scene.knobs[name].shown
    if type(shown) == "function" then shown = shown(session.values) or false end
    local is_set_by_mouse = name == "edits"
    if shown == false and not is_set_by_mouse then
      fault("its solution turns '%s', which is not among the knobs on screen", name)
    end
  end
end

local function check_step(session, step, fault)
  check_screen(session, fault)
  if step.ask then
    check_fit(lesson.words(session), fault)
    lesson.reveal(session)
    check_screen(session, fault)
    if not settled(session, "answer") then fault "its question never gets an answer" end
  end
  if step.holds then
    local holds = settled(session, "holds")
    if not holds then fault("holds is %s, of the text: %s", holds, lesson.words(session).text) end
  end
  if step.task then check_task(session, step, fault) end
  check_fit(lesson.words(session), fault)
end

-- Returns the faults, each a line that names its step. `visit` is given the session at the end of each step.
function lessons.walk(defined, seed, visit)
  local session = Session.new(defined, {}, seed or 1)
  finished_runs[session] = {}
  local faults = {}
  for place, step in ipairs(defined.lesson) do
    local function fault(format, ...)
      local line = ("step %d: %s"):format(place, format:format(...))
      if not check.index_of(faults, line) then table.insert(faults, line) end
    end
    lesson.go_to(session, place)
    local fine, problem = pcall(check_step, session, step, fault)
    if not fine then fault("%s", problem) end
    if fine and visit then visit(session) end
  end
  return faults, session
end

-- Whether the scene says how to download data, in an error or on its screen.
function lessons.lacks_data(faults, session)
  local said = { table.unpack(faults) }
  if session.run then
    local drawing = require("frm.explorer.view").draw(session)
    table.insert(said, table.concat(drawing.notes, " ") .. (drawing.caption or ""))
    for _, figure in ipairs(drawing.figures) do
      table.insert(said, figure.note or "")
      for _, layer in ipairs(figure) do table.insert(said, layer.text or "") end
    end
  end
  return table.concat(said, " "):find("frmlab data", 1, true) ~= nil
end

return lessons
