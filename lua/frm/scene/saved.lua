-- The state of a session as JSON, and opening what a command line names. docs/explorer.md has the format.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local json = require "frm.base.json"
local knobs = require "frm.scene.knobs"
local Presentation = require "frm.scene.presentation"
local random = require "frm.tensor.random"
local scene = require "frm.scene"
local tree = require "frm.base.tree"

local saved = {}

---@class SavedState
---@field frmlab_state integer
---@field scene string a bundled one's name, or a file
---@field seed integer
---@field knobs table<string, KnobValue>
---@field step? integer absent once the run has ended
---@field lesson? integer
---@field answered? integer the choice for that step's question; 0 if its answer was revealed without one
---@field hidden? string[]
---@field closed? string[] the panes that are put away
---@field frames? table<string, Frame>
---@field paused? boolean
---@field speed? number
---@field contrast? boolean

local FORMAT = 2 -- which added `answered` and `closed`; a state without them keeps version 1
local RULES = {
  frmlab_state = "count!", scene = "string!", seed = "integer!", knobs = "table!", step = "integer", lesson = "integer",
  hidden = "table", closed = "table", frames = "table", paused = "boolean", speed = "positive", contrast = "boolean",
  answered = "integer",
}
local AXIS = { label = "string", min = "number", max = "number", log = "boolean" }

---@param session Session
---@param target string
---@param more? table how the explorer plays it
---@return string
function saved.encode(session, target, more)
  local state = {
    frmlab_state = 1,
    scene = target,
    seed = session.seed,
    knobs = session.values,
    lesson = session.place,
    hidden = check.sorted_keys(session.presentation.hidden),
    frames = session.presentation.frames,
  }
  local has_ended = not session.stale and session.run.finished
  if not has_ended then state.step = math.tointeger(session:wanted_step()) end
  if session.reply.revealed then state.answered = session.reply.choice or 0 end
  if next(session.presentation.closed) then state.closed = check.sorted_keys(session.presentation.closed) end
  if state.answered or state.closed then state.frmlab_state = FORMAT end
  return json.encode(check.merge(state, more or {})) .. "\n"
end

---@param where string
---@param state table
---@return SavedState
local function checked(where, state)
  if not state.frmlab_state then check.fail("%s is not a saved state of the explorer", where) end
  check.value(where, "frmlab_state", state.frmlab_state, "count")
  if state.frmlab_state > FORMAT then check.fail("%s is in a format from a newer frmlab", where) end
  state = check.options(where, state, RULES)
  for _, label in ipairs(state.hidden or {}) do check.value(where, "what is hidden", label, "string!") end
  for _, name in ipairs(state.closed or {}) do check.value(where, "a closed pane", name, "string!") end
  for _, frame in pairs(state.frames or {}) do
    for _, axis in pairs(check.options(where, frame, { x = "table", y = "table" })) do
      check.options(where, axis, AXIS)
    end
  end
  return state
end

---@class Opening what to open
---@field target string a scene's name or a Lua file
---@field path string
---@field bundled boolean
---@field words string[]
---@field seed integer
---@field state? SavedState
---@field hide? string[]

---A state and its scene may have been sent on together, to another folder.
---@param state SavedState
---@param state_path string
---@return string target
local function scene_of(state, state_path)
  if core.path_kind(state.scene) then return state.scene end
  local folder = state_path:match "^(.*/)" or ""
  local beside = folder .. state.scene:match "[^/]*$"
  if beside:find "%.lua$" and core.path_kind(beside) then return beside end
  return state.scene
end

---@param list any[]
---@param more any[]
local function append(list, more)
  table.move(more, 1, #more, #list + 1, list)
end

---@param target string a scene's name, a Lua file or a saved state
---@param request Request whose operands and seed override those of a state
---@return Opening
function saved.resolve(target, request)
  local state ---@type SavedState?
  if request.piped then
    state = checked("the piped state", json.decode(io.read "a"))
  elseif target:lower():find "%.json$" then
    state = checked(core.printable(target), files.json(target))
    target = scene_of(state, target)
  end

  local opening = { target = target, state = state, seed = request.seed, words = {}, hide = {} }
  if state then
    for _, name in ipairs(check.sorted_keys(state.knobs)) do
      table.insert(opening.words, name .. "=" .. knobs.format(state.knobs[name]))
    end
    append(opening.hide, state.hidden or {})
    if not request.seeded then opening.seed = math.floor(state.seed) end
  end
  append(opening.words, request.operands)
  append(opening.hide, Presentation.split_labels(request.hide))
  opening.path, opening.bundled = scene.find(target)
  random.restart(opening.seed)
  return opening
end

---@param session Session new
---@param opening Opening
---@return Session
function saved.restore(session, opening)
  local state = opening.state or {}
  for _, label in ipairs(opening.hide or {}) do session.presentation.hidden[label] = true end
  for _, name in ipairs(state.closed or {}) do session.presentation.closed[name] = true end
  session.presentation.frames = state.frames or {}
  session.place = session.scene.lesson[state.lesson] and math.floor(state.lesson) or 0
  local question = (session.scene.lesson[session.place] or {}).ask
  if question and state.answered then
    session.reply = { revealed = true, choice = question.choices[state.answered] and math.floor(state.answered) }
  end
  return session
end

---@param session Session
---@param target string
---@return string[] words of the command that repeats the run
local function command_for(session, target)
  local run = assert(session.run)
  local words = { "frmlab", "run", target }
  append(words, session:changed_knobs())
  append(words, { "--seed", tostring(run.seed) })
  if not run.finished then append(words, { "--steps", tostring(run.step) }) end
  return words
end

---@param session Session
---@param target? string the scene as a command line names it, if one can
---@param options { out?: string, format?: string, page?: Page, force?: boolean }
---@return ExportRequest
function saved.export_request(session, target, options)
  local request = {
    name = session.scene.name,
    title = session:title(),
    folder = options.out or "figures",
    format = options.format,
    page = options.page,
    force = options.force,
  }
  if target and session.presentation:is_plain() then
    request.command = command_for(session, target)
  elseif target then -- no command line can say what is zoomed
    request.state = saved.encode(session, target)
  end
  request.panes = tree.map(session.scene.panes, function(pane)
    return { name = pane.name:gsub("[^%w_-]", "_"), figure = session:present(pane) }
  end)
  return request
end

return saved
