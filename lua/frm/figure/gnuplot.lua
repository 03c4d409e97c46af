-- Pictures from scripts, through gnuplot.
local check = require "frm.base.check"
local core = require "frm.core"

local gnuplot = {}

gnuplot.FORMATS = { "png", "svg", "pdf" }
gnuplot.INSTALL = "install it (Debian, Ubuntu: sudo apt install gnuplot-nox)"
gnuplot.POLL_SECONDS = 0.1

---@param script string which draws on standard output
---@return core.Process? process
---@return string? problem
function gnuplot.start(script)
  -- -d skips ~/.gnuplot, and a named input stops at the first error. The picture comes back on
  -- standard output, because gnuplot would not report a full disk.
  return core.spawn(script, "gnuplot", "-d", "/dev/stdin")
end

---@param process core.Process
---@param path string for the message, if it fails
---@param seconds number how long it may wait
---@return string? image none while gnuplot still runs
function gnuplot.collect(process, path, seconds)
  local status, image, complaints = process:poll(seconds)
  if not status then return nil end
  if status ~= 0 or image == "" then
    local last_line = complaints:match "([^\n]*)%s*$"
    check.fail("gnuplot could not draw %s (exit status %d): %s", path, status, last_line)
  end
  return image
end

---@param script string
---@param path string for the message, if it fails; nothing is written
---@return string image
function gnuplot.render(script, path)
  local process, problem = gnuplot.start(script)
  if not process then check.fail("%s; %s", problem, gnuplot.INSTALL) end
  ---@cast process core.Process
  while true do
    local image = gnuplot.collect(process, path, gnuplot.POLL_SECONDS)
    if image then return image end
  end
end

---@param script string
---@param path string
---@return string path
function gnuplot.draw(script, path)
  core.write_file(path, gnuplot.render(script, path))
  return path
end

---@param figures Figure[] the panels of one picture
---@param path string whose ending chooses the format
---@param title? string
---@return string path
function gnuplot.save(figures, path, title)
  check.value("save", "the file's name", path, "string!")
  local format = (path:match "%.(%w+)$" or ""):lower()
  check.value("save", "file ending", format, gnuplot.FORMATS)
  return gnuplot.draw(core.gnuplot_script(figures, title, format), path)
end

return gnuplot
