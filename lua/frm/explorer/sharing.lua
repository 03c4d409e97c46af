-- The explorer's commands that write files.
local check = require "frm.base.check"
local core = require "frm.core"
local export = require "frm.figure.export"
local saved = require "frm.scene.saved"
local state = require "frm.explorer.state"

local commands = {}
local sharing = { commands = commands }

local EXPORT_POLL_SECONDS = 0.005
local JOB_POLL_SECONDS = 0.05

---@param session Session
---@return string
local function encoded(session)
  if state.typed then check.fail "this scene was defined at the prompt; put it in a file first" end
  return saved.encode(session, state.target, { paused = state.paused, speed = state.speed, contrast = state.contrast })
end

commands.export = state.on_scene(function(session)
  if not session.run then return print "there is no figure to export" end
  state.exporting = state.exporting or "waiting"
  print "exporting…"
end)

commands.save = state.on_scene(function(session)
  local content = encoded(session)
  local _, stem = export.unused_stem({ out = "." }, session.scene.name .. "-state",
    function(candidate) return { candidate .. ".json" } end)
  core.write_file(stem .. ".json", content)
  print(("saved; to come back here: frmlab %s.json"):format(stem))
end)

---Another process does the work, as it runs the scene anew.
---@param flag string
---@param doing string
---@return function
local function delegate(flag, doing)
  return state.on_scene(function(session)
    if state.job then return print "still writing the last one" end
    local request = state.request
    local words = { "run", flag, "--piped", "--out", request.out or "figures", "--format", request.format or "png" }
    table.move(request.page.flags, 1, #request.page.flags, #words + 1, words)
    if flag == "--handout" and request.html then table.insert(words, "--html") end
    if flag == "--handout" and request.answers then table.insert(words, "--answers") end
    table.move({ "--", state.target }, 1, 2, #words + 1, words)
    local job, problem = core.spawn(encoded(session), core.program, table.unpack(words))
    state.job = job or check.fail("%s", problem)
    print(doing)
  end)
end

commands.handout = delegate("--handout", "writing the handout…")
commands.animate = delegate("--gif", "filming the run…")

---Waits for the scene's background work, so that the figures are those that the command repeats.
local function advance_export()
  local job = state.exporting
  local session = assert(state.session)
  if job == "waiting" and not (session.rested or state.failure) then return end
  state.exporting = nil
  if job == "waiting" then
    job = export.start(saved.export_request(session, not state.typed and state.target or nil, state.request))
  end
  ---@cast job Export
  if job:advance(0) then print(job:report()) else state.exporting = job end
end

---@return number? seconds until it should be called again
function sharing.advance()
  if state.exporting then
    local fine, problem = pcall(advance_export)
    core.heed_interrupt()
    if not fine then core.complain(tostring(problem)) end
  end
  if state.job then
    local status, _, errors = state.job:poll(0)
    if status then
      local tell = status == 0 and print or core.complain
      state.job = nil
      tell(errors:match "([^\n]*)\n?$")
    end
  end
  if state.exporting then return EXPORT_POLL_SECONDS end
  if state.job then return JOB_POLL_SECONDS end
end

function sharing.stop()
  if state.job then state.job:kill() end
  state.exporting = nil
  state.job = nil
end

return sharing
