-- The state of a session as JSON, and opening what a command line names. docs/explorer.md has the format.
local axes = require "frm.tensor.axes"
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local json = require "frm.base.json"
local knobs = require "frm.scene.knobs"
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
---@field hidden? string[]
---@field frames? table<string, Frame>
---@field paused? boolean
---@field speed? number
---@field contrast? boolean

local FORMAT = 1
local RULES = {
  frmlab_state = "count!", scene = "string!", seed = "integer!", knobs = "table!", step = "integer", lesson = "integer",
  hidden = "table", frames = "table", paused = "boolean", speed = "positive", contrast = "boolean",
}
local AXIS = { label = "string", min = "number", max = "number", log = "boolean" }

---@param session Session
---@param target string
---@param more? table how the explorer plays it
---@return string
function saved.encode(session, target, more)
  local run = not session.stale and session.run or { step = 0 }
  return json.encode(check.merge({
    frmlab_state = FORMAT, scene = target, seed = session.seed, knobs = session.values, lesson = session.place,
    step = not run.finished and run.step or nil,
    hidden = check.sorted_keys(session.presentation.hidden),
    frames = session.presentation.frames,
  }, more or {})) .. "\n"
end

---@param where string
---@param state table
---@return SavedState
local function checked(where, state)
  if not state.frmlab_state then check.fail("%s is not a saved state of the explorer", where) end
  check.value(where, "frmlab_state", state.frmlab_state, "count")
  if state.frmlab_state ~= FORMAT then check.fail("%s is in a format from a newer frmlab", where) end
  state = check.options(where, state, RULES)
  for _, label in ipairs(state.hidden or {}) do check.value(where, "what is hidden", label, "string!") end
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

---@param target string a scene's name, a Lua file or a saved state
---@param request Request whose operands and seed override those of a state
---@return Opening
function saved.resolve(target, request)
  local state, words = nil, {}
  if request.piped then
    state = checked("the piped state", json.decode(io.read "a"))
  elseif target:lower():find "%.json$" then
    state = checked(core.printable(target), files.json(target))
    local beside = (target:match "^(.*/)" or "") .. state.scene:match "[^/]*$" -- both may have been sent on together
    target = not core.path_kind(state.scene) and beside:find "%.lua$" and core.path_kind(beside) and beside
      or state.scene
  end
  for i, name in ipairs(check.sorted_keys(state and state.knobs or {})) do
    words[i] = name .. "=" .. knobs.format(assert(state).knobs[name])
  end
  table.move(request.operands, 1, #request.operands, #words + 1, words)
  local opening = { target = target, words = words, state = state, hide = state and state.hidden or {} }
  opening.seed = state and not request.seeded and math.floor(state.seed) or request.seed
  opening.path, opening.bundled = scene.find(target)
  for label in (request.hide or ""):gmatch "%s*([^,]+)" do table.insert(opening.hide, label) end
  random.restart(opening.seed)
  return opening
end

---@param session Session new
---@param opening Opening
---@return Session
function saved.restore(session, opening)
  local state = opening.state or {}
  for _, label in ipairs(opening.hide or {}) do session.presentation.hidden[label] = true end
  session.presentation.frames = state.frames or {}
  session.place = session.scene.lesson[state.lesson] and math.floor(state.lesson) or 0
  return session
end

---@param session Session
---@param target? string the scene as a command line names it, if one can
---@param options { out?: string, format?: string, force?: boolean }
---@return ExportRequest
function saved.export_request(session, target, options)
  local run, plain = assert(session.run), session.presentation:is_plain()
  local ending = { "--seed", tostring(run.seed), not run.finished and "--steps" or nil,
    not run.finished and tostring(run.step) or nil }
  return {
    name = session.scene.name, title = session:title(), folder = options.out or "figures", format = options.format,
    force = options.force,
    command = target and plain and axes.join({ "frmlab", "run", target }, session:changed_knobs(), ending) or nil,
    state = target and not plain and saved.encode(session, target) or nil,
    panes = tree.map(session.scene.panes, function(pane)
      return { name = pane.name:gsub("[^%w_-]", "_"), figure = session:present(pane) }
    end),
  }
end

return saved
