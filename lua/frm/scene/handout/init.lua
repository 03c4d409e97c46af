-- A lesson as a handout: Markdown with a file for each figure, or one HTML file that holds them all.
local check = require "frm.base.check"
local contents = require "frm.scene.handout.contents"
local export = require "frm.figure.export"
local gnuplot = require "frm.figure.gnuplot"
local html = require "frm.scene.handout.html"
local markdown = require "frm.scene.handout.markdown"

local HTML_FONT_SIZE = 19 -- the page shows a picture at about half its size

---@param request Request
---@return Page
local function page_for(request)
  local page = request.page
  local is_sized = page.width or page.height or page.font_size
  if is_sized or not request.html then return page end
  return check.merge(page, { font_size = HTML_FONT_SIZE })
end

---@param stem string
---@param block HandoutBlock a figure
---@param format string
---@return string
local function picture_name(stem, block, format)
  return ("%s-%s.%s"):format(stem, block.name, format)
end

---@param session Session
---@param target string
---@param request Request
---@return string[][] set the path and the bytes of each file, which the caller writes
---@return string report
return function(session, target, request)
  local format = request.format or "png"
  local ending = request.html and ".html" or ".md"
  local blocks = contents.gather(session, target, request.answers == true)
  local pictured = {}
  for _, block in ipairs(blocks) do
    if block.kind == "figure" then table.insert(pictured, block) end
  end

  local name = session.scene.name .. (request.answers and "-lesson-answers" or "-lesson")
  local folder, stem = export.unused_stem(request, name, function(candidate)
    local names = { candidate .. ending }
    for _, block in ipairs(request.html and {} or pictured) do
      table.insert(names, picture_name(candidate, block, format))
    end
    return names
  end)

  local set = {}
  local drawn = {}
  for _, block in ipairs(pictured) do
    block.file = picture_name(stem, block, format)
    local path = folder .. "/" .. block.file
    block.image = gnuplot.draw({ figures = block.figures, format = format, page = page_for(request) }, path)
    if not request.html then table.insert(set, { path, block.image }) end
    table.move(block.figures, 1, #block.figures, #drawn + 1, drawn)
  end
  export.note_unused_styles(request.page, drawn)

  local path = folder .. "/" .. stem .. ending
  table.insert(set, { path, request.html and html.page(blocks, format) or markdown.page(blocks) })
  return set, ("wrote %s, with its figures"):format(path)
end
