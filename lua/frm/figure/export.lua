-- Figures to a folder: each picture, its script, its numbers, and the command behind them. Nothing is written until
-- the last picture is drawn, and then all at once, so that the folder holds the earlier set or the new one.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local gnuplot = require "frm.figure.gnuplot"
local notice = require "frm.base.notice"
local numbers_of = require "frm.figure.numbers"
local page = require "frm.figure.page"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local export = {}

export.FORMATS = gnuplot.FORMATS
export.DEFAULT_FOLDER = "figures"

---@param folder string
---@param names string[]
---@return boolean
local function holds_any(folder, names)
  for _, name in ipairs(names) do
    if core.path_kind(folder .. "/" .. name) then return true end
  end
  return false
end

---@param options { out?: string, force?: boolean } with `force`, any name will do
---@param name string
---@param list_files fun(stem: string): string[] those that would be written under that stem
---@return string folder which now exists, and can be written
---@return string stem the name, numbered if need be
function export.unused_stem(options, name, list_files)
  local folder = (options.out or export.DEFAULT_FOLDER):gsub("(.)/+$", "%1")
  core.make_folder(folder)
  files.require_writable_folder(folder)
  local first_choice = name:gsub("[^%w_-]", "_")
  local stem = first_choice
  local number = 1
  while not options.force and holds_any(folder, list_files(stem)) do
    number = number + 1
    stem = first_choice .. "-" .. number
  end
  return folder, stem
end

---The work is done by now, so a mistyped label is worth a note but not the figures.
---@param chosen Page
---@param figures Figure[]
function export.note_unused_styles(chosen, figures)
  for _, problem in ipairs(page.unused_styles(chosen, figures)) do notice.say("--style: " .. problem) end
end

---@class ExportRequest
---@field name string starts every file's name
---@field title? string
---@field panes { name: string, figure: Figure }[]
---@field folder string
---@field format? string
---@field page? Page
---@field force? boolean replace files, rather than number the new ones
---@field command? string[] the words that make the same figures again, if any do
---@field state? string in their place, a saved state that does

---@class ExportedPicture: Picture
---@field suffix string what follows the stem in its files' names
---@field image? string once it is drawn

---@param request ExportRequest
---@param format string
---@return ExportedPicture[] pictures all panes together first
local function pictures_of(request, format)
  local function picture(suffix, figures)
    return { suffix = suffix, figures = figures, format = format, page = request.page or {} }
  end
  local together = picture("", tree.map(request.panes, function(pane) return pane.figure end))
  if #request.panes == 1 then return { together } end
  together.title = request.title
  local pictures = { together }
  for _, pane in ipairs(request.panes) do table.insert(pictures, picture("-" .. pane.name, { pane.figure })) end
  return pictures
end

---@class Export
---@field request ExportRequest
---@field format string
---@field pictures ExportedPicture[]
---@field drawn integer
---@field folder string
---@field stem string
---@field process? core.Process gnuplot, at work on the next picture
local Export = {}
Export.__index = Export

---@param stem string
---@param endings string[]
---@return string[] names of every picture's files with those endings
function Export:names(stem, endings)
  local names = {}
  for _, picture in ipairs(self.pictures) do
    for _, ending in ipairs(endings) do table.insert(names, stem .. picture.suffix .. "." .. ending) end
  end
  return names
end

function Export:choose_stem()
  local request = self.request
  local endings = { self.format, "gp", "csv", "sh" }
  if request.state then table.insert(endings, "json") end
  local place = { out = request.folder, force = request.force }
  self.folder, self.stem = export.unused_stem(place, request.name, function(stem) return self:names(stem, endings) end)
end

---@param picture ExportedPicture
---@param ending string
---@return string
function Export:path(picture, ending)
  return ("%s/%s%s.%s"):format(self.folder, self.stem, picture.suffix, ending)
end

---@return boolean
function Export:is_repeatable()
  return self.request.command ~= nil or self.request.state ~= nil
end

---@param picture ExportedPicture
---@return string script for the user, which draws into a file beside itself
function Export:gnuplot_script(picture)
  local output = self.stem .. picture.suffix .. "." .. self.format
  return "# frmlab figure, format 1. Run it with gnuplot.\n" .. gnuplot.script(picture, output)
end

---@return string
function Export:shell_script()
  local command = self.request.command or { "frmlab", "run", self:path(self.pictures[1], "json") }
  local words = tree.map(command, text.shell_word)
  local flags = self.pictures[1].page.flags or {}
  for _, word in ipairs { "--out", self.request.folder, "--format", self.format, table.unpack(flags) } do
    table.insert(words, text.shell_word(word))
  end
  return ("#!/bin/sh\n# frmlab %s makes these figures again, from the folder that it was run in.\n%s\n"):format(
    core.version, table.concat(words, " "))
end

function Export:write_files()
  self:choose_stem() -- again, as another program may have taken the name meanwhile
  local set = {}
  local function add(picture, ending, content)
    table.insert(set, { self:path(picture, ending), content })
  end
  for _, picture in ipairs(self.pictures) do
    add(picture, "gp", self:gnuplot_script(picture))
    if #picture.figures == 1 then add(picture, "csv", numbers_of(picture.figures[1])) end
    if picture.image then add(picture, self.format, picture.image) end
  end
  if self.request.state then add(self.pictures[1], "json", self.request.state) end
  if self:is_repeatable() then add(self.pictures[1], "sh", self:shell_script()) end
  core.write_files(set)
end

---The scripts are worth having, unless they would stand beside the pictures of an earlier set.
---@param problem string
function Export:fail_without_gnuplot(problem)
  if holds_any(self.folder, self:names(self.stem, { self.format })) then
    check.fail("%s, so the earlier figures in %s/ are kept; %s", problem, self.folder, gnuplot.INSTALL)
  end
  self:write_files()
  check.fail("%s. The scripts and data are in %s/. To draw them, %s, and run there: gnuplot %s.gp", problem,
    self.folder, gnuplot.INSTALL, self.stem)
end

---Draws a little more, and after the last picture writes the files.
---@param seconds number how long it may wait for gnuplot
---@return boolean finished
function Export:advance(seconds)
  local picture = self.pictures[self.drawn + 1]
  if not self.process then
    local process, problem = gnuplot.start(gnuplot.script(picture))
    if not process then self:fail_without_gnuplot(problem --[[@as string]]) end
    self.process = process
  end
  local image = gnuplot.collect(self.process, self:path(picture, self.format), seconds)
  if not image then return false end
  picture.image = gnuplot.finish(picture, image)
  self.process = nil
  self.drawn = self.drawn + 1
  if self.drawn < #self.pictures then return false end
  self:write_files()
  return true
end

---@return string
function Export:report()
  local others = #self.pictures > 1 and " and each pane alone" or ""
  local beside = self:is_repeatable() and "scripts, data and the command" or "scripts and data"
  return ("wrote %s%s, with %s"):format(self:path(self.pictures[1], self.format), others, beside)
end

---@param request ExportRequest
---@return Export job whose :advance() does the work, a little at a time
function export.start(request)
  if #request.panes == 0 then check.fail "there is no figure to export" end
  local format = request.format or "png"
  local pictures = pictures_of(request, format)
  export.note_unused_styles(pictures[1].page, pictures[1].figures)
  local job = setmetatable({ request = request, format = format, pictures = pictures, drawn = 0 }, Export)
  job:choose_stem()
  return job
end

---@param request ExportRequest
---@return string report
function export.write(request)
  local job = export.start(request)
  repeat until job:advance(gnuplot.POLL_SECONDS)
  return job:report()
end

return export
