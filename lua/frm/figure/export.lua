-- Figures to files: the picture through gnuplot, its script, its numbers and the command behind it.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"

local export = {}

export.FORMATS = { "png", "svg", "pdf" }

local INSTALL = "install it (Debian, Ubuntu: sudo apt install gnuplot-nox)"

---@class Picture
---@field name string the file's, without an ending
---@field figures Figure[] its panels
---@field title? string

---@param script string
---@return core.Process? gnuplot
---@return string? problem
local function start_gnuplot(script)
  -- -d skips ~/.gnuplot, and a named input stops at the first error. The picture comes back on
  -- standard output, because gnuplot would not report a full disk.
  return core.spawn(script, "gnuplot", "-d", "/dev/stdin")
end

---@param gnuplot core.Process
---@param path string
---@param seconds number
---@return string? image none while gnuplot still runs
local function collect(gnuplot, path, seconds)
  local status, image, errors = gnuplot:poll(seconds)
  if not status then return nil end
  if status ~= 0 or image == "" then
    check.fail("gnuplot could not draw %s (exit status %d): %s", path, status, errors:match "([^\n]*)%s*$")
  end
  return image
end

---@param script string for gnuplot, which draws on standard output
---@param path string
---@return string path
function export.draw(script, path)
  local gnuplot, problem = start_gnuplot(script)
  if not gnuplot then check.fail("%s; %s", problem, INSTALL) end
  local image
  repeat image = collect(gnuplot --[[@as core.Process]], path, 0.1) until image
  core.write_file(path, image --[[@as string]])
  return path
end

---@param figures Figure[]
---@param path string
---@param title? string
---@return string path
function export.save(figures, path, title)
  check.value("save", "the file's name", path, "string!")
  local format = (path:match "%.(%w+)$" or ""):lower()
  check.value("save", "file ending", format, export.FORMATS)
  return export.draw(core.gnuplot_script(figures, title, format), path)
end

---@param options { out?: string, force?: boolean } with `force`, any name will do
---@param name string
---@param list_files fun(stem: string): string[] those that would be written under that stem
---@return string folder which now exists
---@return string stem the name, numbered if need be
---@return boolean taken some of those files exist
function export.unused_stem(options, name, list_files)
  local folder, number = (options.out or "figures"):gsub("(.)/+$", "%1"), 0
  core.make_folder(folder)
  while true do
    number = number + 1
    local stem, taken = name:gsub("[^%w_-]", "_") .. (number > 1 and "-" .. number or ""), false
    for _, file in ipairs(list_files(stem)) do taken = taken or core.path_kind(folder .. "/" .. file) ~= nil end
    if options.force or not taken then return folder, stem, taken end
  end
end

---@param figure Figure
---@return string csv a row for each point of each layer
local function numbers_of(figure)
  local lines = { "layer,kind,label,x,y,z" }
  local function cell(value) return value and value == value and text.exact(value) or "" end
  for i, layer in ipairs(figure) do
    local prefix = ("%d,%s,%s,"):format(i, layer.kind, text.csv_cell(layer.label or layer.text or ""))
    local x, y = core.tensor(layer.x):flatten():totable(), core.tensor(layer.y or layer.low or {}):flatten():totable()
    local z = core.tensor(layer.z or layer.high or {}):flatten():totable()
    local channels = layer.z and #z > #x * #y and 3 or 1 -- a colour takes three rows
    for row = 1, layer.z and #z or #x do
      local j = (row - 1) // channels + 1
      lines[#lines + 1] = ("%s%s,%s,%s"):format(prefix, cell(x[(j - 1) % #x + 1]),
        cell(y[layer.z and (j - 1) // #x + 1 or j]), cell(z[row]))
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

---@class ExportRequest
---@field name string starts every file's name
---@field title? string
---@field panes { name: string, figure: Figure }[]
---@field folder string
---@field format? string
---@field force? boolean replace files, rather than number the new ones
---@field command? string[] the words that make the same figures again, if any do
---@field state? string in their place, a saved state that does

---@param request ExportRequest
---@param stem string
---@return Picture[] pictures all panes together first
local function plan(request, stem)
  local pictures = { { name = stem, figures = {}, title = #request.panes > 1 and request.title or nil } }
  for i, pane in ipairs(request.panes) do
    pictures[1].figures[i] = pane.figure
    if #request.panes > 1 then pictures[i + 1] = { name = stem .. "-" .. pane.name, figures = { pane.figure } } end
  end
  return pictures
end

---@class Export
---@field folder string
---@field format string
---@field pictures Picture[]
---@field drawn integer
---@field repeatable boolean
---@field held? string[][] paths and contents that wait for the last picture, because they replace earlier files
---@field gnuplot? core.Process
local Export = {}
Export.__index = Export

---@param picture Picture
---@param ending string
---@return string
function Export:path(picture, ending)
  return ("%s/%s.%s"):format(self.folder, picture.name, ending)
end

---@param picture Picture
---@param ending string
---@param content string
function Export:put(picture, ending, content)
  if not self.held then return core.write_file(self:path(picture, ending), content) end
  self.held[#self.held + 1] = { self:path(picture, ending), content }
end

function Export:release()
  for _, file in ipairs(self.held or {}) do core.write_file(file[1], file[2]) end
  self.held = nil
end

---Makes the scripts, numbers and command now; :advance() draws the pictures.
---@param request ExportRequest
---@return Export
function export.start(request)
  if #request.panes == 0 then check.fail "there is no figure to export" end
  local format = request.format or "png"
  local place = { out = request.folder, force = request.force }
  local folder, stem, taken = export.unused_stem(place, request.name, function(own)
    local files = {}
    for _, picture in ipairs(plan(request, own)) do
      for _, ending in ipairs { format, "gp", "csv", "sh", request.state and "json" } do
        files[#files + 1] = picture.name .. "." .. ending
      end
    end
    return files
  end)
  local self = setmetatable({
    folder = folder, format = format, pictures = plan(request, stem), drawn = 0,
    repeatable = (request.command or request.state) ~= nil, held = taken and {} or nil,
  }, Export)
  for _, picture in ipairs(self.pictures) do
    self:put(picture, "gp", "# frmlab figure, format 1. Run it with gnuplot.\n"
      .. core.gnuplot_script(picture.figures, picture.title, format, picture.name .. "." .. format))
    if #picture.figures == 1 then self:put(picture, "csv", numbers_of(picture.figures[1])) end
  end
  if not self.repeatable then return self end
  local state = self:path(self.pictures[1], "json")
  if request.state then self:put(self.pictures[1], "json", request.state) end
  local words = { table.unpack(request.command or { "frmlab", "run", state }) }
  for _, word in ipairs { "--out", request.folder, "--format", format } do words[#words + 1] = word end
  for i, word in ipairs(words) do words[i] = text.shell_word(word) end
  self:put(self.pictures[1], "sh",
    ("#!/bin/sh\n# frmlab %s makes these figures again, from the folder that it was run in.\n%s\n"):format(
      core.version, table.concat(words, " ")))
  return self
end

---@param seconds number how long it may wait for gnuplot
---@return boolean finished
function Export:advance(seconds)
  local picture = self.pictures[self.drawn + 1]
  if not self.gnuplot then
    local gnuplot, problem = start_gnuplot(core.gnuplot_script(picture.figures, picture.title, self.format))
    if not gnuplot then self:release() end
    self.gnuplot = gnuplot or check.fail(
      "%s. The scripts and data are in %s/. To draw them, %s, and run there: gnuplot %s.gp",
      problem, self.folder, INSTALL, picture.name)
  end
  local image = collect(self.gnuplot, self:path(picture, self.format), seconds)
  if not image then return false end
  self:put(picture, self.format, image)
  self.gnuplot, self.drawn = nil, self.drawn + 1
  if self.drawn == #self.pictures then self:release() end
  return self.drawn == #self.pictures
end

---@return string
function Export:report()
  return ("wrote %s%s, with %s"):format(self:path(self.pictures[1], self.format),
    #self.pictures > 1 and " and each pane alone" or "",
    self.repeatable and "scripts, data and the command" or "scripts and data")
end

---@param request ExportRequest
---@return string report
function export.write(request)
  local job = export.start(request)
  repeat until job:advance(0.1)
  return job:report()
end

return export
