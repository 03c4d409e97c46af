-- The progress of long work, on standard error: one line that is rewritten on a terminal, and an occasional new one
-- in a log.
local core = require "frm.core"

---@class Progress
---@field private due number
---@field private live boolean
---@field private shown? boolean
local Progress = {}
Progress.__index = Progress

local SILENT_SECONDS, LIVE_SECONDS, LOG_SECONDS = 0.5, 0.1, 10
local CLEAR_REST = "\27[K"

---@return Progress progress to be closed, which clears its line
function Progress.new()
  local live = core.stderr_is_terminal()
  local wait = live and SILENT_SECONDS or LOG_SECONDS
  return setmetatable({ live = live, due = core.clock() + wait }, Progress)
end

---@param describe fun(): string? is called only when a line is due
function Progress:show(describe)
  if core.clock() < self.due then return end
  local line = describe()
  if not line then return end
  if self.live then
    self.due = core.clock() + LIVE_SECONDS
    self.shown = true
    io.stderr:write("\r" .. core.printable(line) .. CLEAR_REST)
  else
    self.due = core.clock() + LOG_SECONDS
    io.stderr:write(core.printable(line) .. "\n")
  end
end

function Progress:__close()
  if self.shown then io.stderr:write("\r" .. CLEAR_REST) end
end

return Progress
