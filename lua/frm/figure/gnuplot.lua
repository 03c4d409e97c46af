-- Pictures from scripts, through gnuplot.
local check = require "frm.base.check"
local core = require "frm.core"
local page = require "frm.figure.page"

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

---@class Picture
---@field figures Figure[] its panels
---@field title? string
---@field format string
---@field page Page

---@param picture Picture
---@param output? string the file that it draws into, in place of standard output
---@return string
function gnuplot.script(picture, output)
  local figures, title = page.dress(picture.page, picture.figures, picture.title)
  return core.gnuplot_script(figures, title, picture.format, output, picture.page)
end

---gnuplot does not record a PNG's resolution, from which a document takes its size.
---@param picture Picture
---@param image string as gnuplot drew it
---@return string image
function gnuplot.finish(picture, image)
  if picture.format ~= "png" or not picture.page.dpi then return image end
  return core.png_with_resolution(image, picture.page.dpi)
end

---@param picture Picture
---@param path string for the message, if it fails; nothing is written
---@return string image
function gnuplot.draw(picture, path)
  return gnuplot.finish(picture, gnuplot.render(gnuplot.script(picture), path))
end

---@param figures Figure[] the panels of one picture
---@param path string whose ending chooses the format
---@param title? string
---@param options? PageOptions
---@return string path
function gnuplot.save(figures, path, title, options)
  check.value("save", "the file's name", path, "string!")
  local format = (path:match "%.(%w+)$" or ""):lower()
  check.value("save", "file ending", format, gnuplot.FORMATS)
  local chosen = page.read("save", options)
  local unused = page.unused_styles(chosen, figures)[1]
  if unused then check.fail("save: styles: %s", unused) end
  core.write_file(path, gnuplot.draw({ figures = figures, title = title, format = format, page = chosen }, path))
  return path
end

return gnuplot
