-- A run as an animated GIF.
local check = require "frm.base.check"
local core = require "frm.core"
local export = require "frm.figure.export"
local gnuplot = require "frm.figure.gnuplot"
local page = require "frm.figure.page"
local tree = require "frm.base.tree"

local MOST_FRAMES = 60
local FRAME_DELAY = 10 -- in hundredths of a second
local LAST_DELAY = 130 -- before the loop starts again
local WORK_SECONDS = 0.1 -- between frames, in a scene without steps

---@alias Still { title: string, figures: Figure[] }

---@param session Session
---@param panes Pane[]
---@return Still
local function capture(session, panes)
  local title = session:title()
  if session.scene.step then title = ("%s, step %d"):format(title, session.run.step) end
  return { title = title, figures = tree.map(panes, function(pane) return session:present(pane) end) }
end

---A scene with steps is filmed by those; any other as its background work comes in.
---@param session Session
---@param last_step number
---@return boolean ended
local function advance(session, last_step)
  if not session.scene.step then
    local deadline = core.clock() + WORK_SECONDS
    repeat session:work() until session.rested or core.clock() > deadline
    return session.rested
  end
  session:step()
  local ended = session.run.finished or session.run.step >= last_step
  if ended then session:play(session.run.step) end
  return ended
end

---The run's length is not known beforehand, so every other frame goes whenever there are too many.
---@param session Session
---@param panes Pane[]
---@param last_step number
---@return Still[]
local function film(session, panes, last_step)
  local stills = { capture(session, panes) }
  if session.scene.step and last_step == 0 then return stills end
  local stride = 1
  local ticks = 0
  while not advance(session, last_step) do
    ticks = ticks + 1
    if ticks % stride == 0 then table.insert(stills, capture(session, panes)) end
    if #stills > MOST_FRAMES then
      for i = 1, #stills do stills[i] = stills[2 * i - 1] end
      stride = 2 * stride
    end
  end
  table.insert(stills, capture(session, panes))
  return stills
end

---@param figure Figure
---@return boolean
local function has_data(figure)
  for _, layer in ipairs(figure) do
    if not layer.background and core.size(layer.x) > 1 then return true end
  end
  return false
end

---Gives a pane the ranges that hold all its frames, so that the axes stand still.
---@param stills Still[]
---@param pane integer
local function steady(stills, pane)
  local with_data = {}
  for _, still in ipairs(stills) do
    if has_data(still.figures[pane]) then table.insert(with_data, still.figures[pane]) end
  end
  if #with_data == 0 then return end
  local ranges = core.figure_ranges(with_data) -- [figures, 4]: left, right, bottom and top
  local least = ranges:min(1):totable()
  local greatest = ranges:max(1):totable()
  for _, still in ipairs(stills) do
    local figure = still.figures[pane]
    still.figures[pane] = check.merge(figure, {
      x = check.merge(figure.x, { min = least[1], max = greatest[2] }),
      y = check.merge(figure.y, { min = least[3], max = greatest[4] }),
    })
  end
end

---@param session Session
---@param request Request
---@return string[][] set the path and the bytes of the file, which the caller writes
---@return string report
return function(session, request)
  session:rewind() -- or a change of an instant knob would start the run where the last one ended
  session:start()
  local defined = session.scene
  local panes = session:shown_panes()
  local moves = defined.step or defined.work
  if #panes == 0 or not moves then check.fail("nothing moves in the scene %s", defined.name) end
  local stills = film(session, panes, request.steps or math.huge)
  for pane = 1, #panes do steady(stills, pane) end

  local figures = {}
  local titles = {}
  for frame, still in ipairs(stills) do
    local dressed, title = page.dress(request.page, still.figures, still.title)
    titles[frame] = title or ""
    table.move(dressed, 1, #panes, #figures + 1, figures)
  end
  export.note_unused_styles(request.page, figures)
  local folder, stem = export.unused_stem(request, defined.name, function(candidate) return { candidate .. ".gif" } end)
  local path = ("%s/%s.gif"):format(folder, stem)
  local pictures = gnuplot.render(core.gnuplot_frames(figures, titles, request.page), path)
  return { { path, core.gif_of_pngs(pictures, FRAME_DELAY, LAST_DELAY) } }, "wrote " .. path
end
