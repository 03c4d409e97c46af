-- The panes in a gnuplot window that follows the run.
local core = require "frm.core"
local state = require "frm.explorer.state"

local commands = {}
local window = { commands = commands }

local OPENING_POLL_SECONDS = 0.1

local current ---@type core.Window? kept after it has closed, since collecting one waits for its gnuplot
local is_following = false

---@return boolean
local function has_display()
  return (os.getenv "DISPLAY" or "") ~= "" or (os.getenv "WAYLAND_DISPLAY" or "") ~= ""
end

function window.open()
  if not has_display() then
    return core.complain "cannot open a window: there is no display (DISPLAY is not set; over ssh, try ssh -X)"
  end
  current = core.open_window()
  is_following = true
  state.changed = true
end

---Notices that the user has closed the window, or says why it has failed.
---@return string? stage "opening" or "open"; none without a window
local function look()
  if not (current and is_following) then return nil end
  local stage, problem = current:stage()
  if problem then core.complain("cannot show the window: " .. core.printable(problem)) end
  is_following = stage == "opening" or stage == "open"
  return is_following and stage or nil
end

function commands.window()
  if not look() then return window.open() end
  assert(current):close()
  is_following = false
end

---@param snapshot table as the screen gets it
function window.show(snapshot)
  if not look() then return end
  local title = snapshot.status == "" and snapshot.title or ("%s  (%s)"):format(snapshot.title, snapshot.status)
  assert(current):show(snapshot.panes, title, snapshot.contrast)
end

---@return number? seconds until it should be called again
function window.advance()
  if state.request.window then
    state.request.window = nil
    window.open()
  end
  if look() == "opening" then return OPENING_POLL_SECONDS end
end

return window
