-- The explorer's commands for a lecture: the lesson, the menus, ranges, speed and theme.
local check = require "frm.base.check"
local core = require "frm.core"
local lesson = require "frm.scene.lesson"
local opening = require "frm.explorer.opening"
local Presentation = require "frm.scene.presentation"
local scene = require "frm.scene"
local state = require "frm.explorer.state"
local tree = require "frm.base.tree"

local commands = {}

local FASTEST = 16

commands.walk = state.on_scene(function(session, steps)
  local count = #session.scene.lesson
  if count == 0 then return print "this scene has no lesson" end
  lesson.go_to(session, (session.place + (math.tointeger(tonumber(steps)) or 1)) % (count + 1))
end)

---@param factor string
function commands.speed(factor)
  state.speed, state.changed = math.max(1 / FASTEST, math.min(state.speed * (tonumber(factor) or 1), FASTEST)), true
end

function commands.theme()
  state.contrast, state.changed = not state.contrast, true
end

---@param number string the pane's
---@param ... string the ends of x and of y, and "range"; or "x" or "y", which switch logarithms; or "0"
function commands.frame(number, ...)
  local pane, given, presentation = state.shown[tonumber(number)], { ... },
    (state.session or state.monitor).presentation
  local action = table.remove(given)
  if not pane then return end
  state.changed = true
  if action == "0" then
    presentation.frames[pane.name] = nil
  elseif action == "range" then
    presentation:reframe(pane.name, pane.figure, "x", { min = tonumber(given[1]), max = tonumber(given[2]) })
    presentation:reframe(pane.name, pane.figure, "y", { min = tonumber(given[3]), max = tonumber(given[4]) })
  else
    presentation:reframe(pane.name, pane.figure, action,
      { log = not (action == "x" and pane.figure.x or pane.figure.y).log })
  end
end

local FIRST = { "house", "curve", "losses", "linear", "pruning", "autoencoder" }

---@return Key[] items the bundled scenes, the gentlest first; then the files here, which are not run until chosen
local function list_scenes()
  local names, latest, words, arguments = check.merge(FIRST), scene.latest, scene.words, _G.arg
  for _, name in ipairs(scene.bundled()) do names[#names + 1] = not check.index_of(FIRST, name) and name or nil end
  local items = tree.map(names, function(name)
    local defined = assert(scene.load((scene.find(name)), {}))
    return { key = name, help = defined.title, hint = defined.lesson[1] and defined.lesson[1].text }
  end)
  scene.latest, scene.words, _G.arg = latest, words, arguments
  local here = core.list_folder "."
  table.sort(here)
  for _, name in ipairs(here) do
    local help = name:find "%.lua$" and "a program in this folder"
      or name:find "%-state[-%d]*%.json$" and "a saved state"
    items[#items + 1] = help and { key = name, help = help } or nil
  end
  return items
end

---@return Key[] items the entries of the legends
local function list_labels()
  local hidden, labels = state.session and state.session.presentation.hidden or {}, {}
  for _, label in ipairs(Presentation.labels(state.drawing.figures)) do labels[label] = true end
  return tree.map(check.sorted_keys(check.merge(labels, hidden)), function(label)
    return { key = label, help = hidden[label] and "hidden: reveal it" or "hide it" }
  end)
end

---By their titles, which the screen asks for.
local MENUS = {
  Scenes = { list = list_scenes, choose = opening.go_to },
  ["Hide or reveal"] = { list = list_labels, choose = state.on_scene(function(session, label)
    session.presentation.hidden[label] = not session.presentation.hidden[label] or nil
  end) },
}

---@param title string
function commands.menu(title)
  state.menu, state.changed = { title = title, items = MENUS[title].list() }, true
end

---@param title string
---@param item string
function commands.choose(title, item)
  state.menu, state.changed = nil, true
  MENUS[title].choose(item)
end

return commands
