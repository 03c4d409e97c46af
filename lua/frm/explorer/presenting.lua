-- The explorer's commands for a lecture: the menus, ranges, speed and theme.
local check = require "frm.base.check"
local core = require "frm.core"
local course = require "frm.explorer.course"
local opening = require "frm.explorer.opening"
local Presentation = require "frm.scene.presentation"
local scene = require "frm.scene"
local state = require "frm.explorer.state"
local tree = require "frm.base.tree"

local commands = {}

local FASTEST = 16

---@param factor string
function commands.speed(factor)
  local wanted = state.speed * (tonumber(factor) or 1)
  state.speed = math.max(1 / FASTEST, math.min(wanted, FASTEST))
  state.changed = true
end

function commands.theme()
  state.contrast = not state.contrast
  state.changed = true
end

---@param number string the pane's
---@param ... string the ends of x and of y, and "range"; or "x" or "y", which switch logarithms; or "0"
function commands.frame(number, ...)
  local pane = state.shown[tonumber(number)]
  local presentation = (state.session or state.monitor).presentation
  local given = { ... }
  local action = table.remove(given)
  if not pane then return end
  state.changed = true
  if action == "0" then
    presentation.frames[pane.name] = nil
  elseif action == "range" then
    presentation:reframe(pane.name, pane.figure, "x", { min = tonumber(given[1]), max = tonumber(given[2]) })
    presentation:reframe(pane.name, pane.figure, "y", { min = tonumber(given[3]), max = tonumber(given[4]) })
  else
    local axis = pane.figure[action] --[[@as Axis]]
    presentation:reframe(pane.name, pane.figure, action, { log = not axis.log })
  end
end

local FIRST = { "house", "curve", "losses", "linear", "pruning", "autoencoder" }

---@return Key[] items the course; the scenes, the gentlest first; the files here, which are not run until chosen
---@return integer first the one to start on
local function list_scenes()
  local names = check.merge(FIRST)
  for _, name in ipairs(scene.bundled()) do
    if not check.index_of(FIRST, name) then table.insert(names, name) end
  end
  local items = tree.map(names, function(name)
    local defined = scene.peek(name)
    local introduction = defined.lesson[1] and defined.lesson[1].text
    return { key = name, help = defined.title, hint = type(introduction) == "string" and introduction or nil }
  end)
  table.insert(items, 1, { key = "course", help = "all the lessons in order, from where you left off" })
  local here = core.list_folder "."
  table.sort(here)
  for _, name in ipairs(here) do
    if name:find "%.lua$" then
      table.insert(items, { key = name, help = "a program in this folder" })
    elseif name:find "%-state[-%d]*%.json$" then
      table.insert(items, { key = name, help = "a saved state" })
    end
  end
  return items, 2
end

---@return Key[] items the entries of the legends
local function list_labels()
  local hidden = state.session and state.session.presentation.hidden or {}
  local labels = {}
  for _, label in ipairs(Presentation.labels(state.drawing.figures)) do labels[label] = true end
  return tree.map(check.sorted_keys(check.merge(labels, hidden)), function(label)
    return { key = label, help = hidden[label] and "hidden: reveal it" or "hide it" }
  end)
end

---@return Key[] items the scene's panes, and that of its knobs
local function list_panes()
  if not state.session then return {} end
  local closed = state.session.presentation.closed
  local function item(name, title)
    return { key = name, help = ("[%s] %s"):format(closed[name] and " " or "x", title) }
  end
  local items = tree.map(state.drawing.panes, function(pane, i)
    return item(pane.name, state.drawing.figures[i].title)
  end)
  table.insert(items, item(Presentation.KNOBS, "Knobs and results"))
  return items
end

---@param name string
local function open_or_close(name)
  local closed = assert(state.session).presentation.closed
  local leaves_a_figure = name == Presentation.KNOBS
  for _, pane in ipairs(state.drawing.panes) do
    if pane.name ~= name and not closed[pane.name] then leaves_a_figure = true end
  end
  if not (closed[name] or leaves_a_figure) then return print "this is the last figure on screen, so it stays" end
  closed[name] = not closed[name] or nil
end

---@param target string
local function go_to(target)
  if target == "course" then return course.open() end
  opening.go_to(target)
end

---By their titles, which the screen asks for.
local MENUS = {
  Panes = { list = list_panes, choose = open_or_close, stays = true },
  Scenes = { list = list_scenes, choose = go_to },
  Course = { list = course.list, choose = course.choose },
  ["Hide or reveal"] = { list = list_labels, choose = state.on_scene(function(session, label)
    session.presentation.hidden[label] = not session.presentation.hidden[label] or nil
  end) },
}

---@param title string
function commands.menu(title)
  local items, first = MENUS[title].list()
  state.menu = { title = title, items = items, first = first, stays = MENUS[title].stays }
  state.changed = true
end

---@param title string
---@param item string
function commands.choose(title, item)
  state.menu = nil
  state.changed = true
  MENUS[title].choose(item)
  if MENUS[title].stays then commands.menu(title) end
end

return commands
