-- Remarks that are not results. They go to standard error, which the explorer shows too.
local core = require "frm.core"

local notice = {}

---@type fun(message: string)
notice.sink = function(message) io.stderr:write(message, "\n") end

---@param message string
function notice.say(message)
  notice.sink(core.printable(message, true))
end

---@param notes string[]
function notice.each(notes)
  for _, note in ipairs(notes) do notice.say("note: " .. note) end
end

return notice
