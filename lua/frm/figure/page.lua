-- How a picture is to look: its size, resolution, font and panels, and what changes in its figures.
local check = require "frm.base.check"
local core = require "frm.core"
local layers = require "frm.figure.layer"
local restyle = require "frm.figure.restyle"
local tree = require "frm.base.tree"

local page = {}

---@class PageOptions
---@field width? number|string in pixels, or with a unit: "8.5cm", "85mm", "3.3in", "240pt" or "900px"
---@field height? number|string one of the two is enough
---@field dpi? number of a PNG: 96, or 300 if the size has a unit of length
---@field font_size? number in points
---@field font? string a family, such as "serif"
---@field legend? string "none", "below", "right", or a corner such as "top-left"
---@field columns? integer of panels
---@field letters? boolean puts (a), (b) and so on before the panels' titles
---@field titles? boolean false leaves them out, for a figure that will have a caption
---@field styles? table<string, Style> by a label in the legend

---@class Page: PageOptions checked, and with its width and height in inches
---@field flags? string[] those of a command line that ask for it

local RULES = {
  width = "any",
  height = "any",
  dpi = "positive",
  font_size = "positive",
  font = "string",
  legend = core.legends,
  columns = "count",
  letters = "boolean",
  titles = "boolean",
  styles = "table",
}
local PER_INCH = { cm = 2.54, mm = 25.4, ["in"] = 1, pt = 72 }
local SCREEN_DPI = 96
local PRINT_DPI = 300
local MOST_DPI = 4800
local LETTERS = 26

---@param where string
---@param name string
---@param given any
---@return number? amount
---@return number? per_inch none for pixels
local function read_length(where, name, given)
  if type(given) ~= "string" then
    check.value(where, name, given, "positive")
    return given
  end
  local digits, unit = given:match "^%s*([%d.]+)%s*(%a*)%s*$"
  local amount = tonumber(digits or "") or 0
  local is_pixels = unit == "" or unit == "px"
  if amount <= 0 or not (is_pixels or PER_INCH[unit]) then
    check.fail("%s: %s takes pixels, or a length in cm, mm, in or pt, such as 8.5cm, not '%s'", where, name,
      core.printable(given))
  end
  return amount, PER_INCH[unit]
end

---@param where string
---@param options? PageOptions
---@return Page
function page.read(where, options)
  local read = check.options(where, options, RULES)
  local width, width_per_inch = read_length(where, "width", read.width)
  local height, height_per_inch = read_length(where, "height", read.height)
  if width_per_inch or height_per_inch then read.dpi = read.dpi or PRINT_DPI end
  local dpi = read.dpi or SCREEN_DPI
  if dpi > MOST_DPI then check.fail("%s: dpi goes up to %d, not %g", where, MOST_DPI, dpi) end
  read.width = width and width / (width_per_inch or dpi)
  read.height = height and height / (height_per_inch or dpi)
  if read.font and not read.font:find "^%w[%w -]*$" then -- gnuplot gives other characters a meaning
    check.fail("%s: font takes a family's name, such as serif, not '%s'", where, core.printable(read.font))
  end
  for _, label in ipairs(check.sorted_keys(read.styles or {})) do
    layers.check_style(("%s: the style of '%s'"):format(where, core.printable(tostring(label))), read.styles[label])
  end
  return read
end

---Fails if the page is too large, or has no room for so many panels.
---@param chosen Page
---@param panels integer
---@param format? string
function page.require_room(chosen, panels, format)
  local blanks = {}
  for i = 1, panels do blanks[i] = {} end
  core.gnuplot_script(blanks, nil, format or "png", nil, chosen)
end

---@param chosen Page
---@param figures Figure[]
---@return string[] problems one for each style whose label is in no legend
function page.unused_styles(chosen, figures)
  local known = layers.labels(figures)
  local problems = {}
  for _, label in ipairs(check.sorted_keys(chosen.styles or {})) do
    if not check.index_of(known, label) then table.insert(problems, check.unknown("label", label, known)) end
  end
  return problems
end

---@param place integer
---@param title? string
---@return string
local function lettered(place, title)
  local letter = string.char(string.byte "a" + (place - 1) % LETTERS):rep((place - 1) // LETTERS + 1)
  return title and ("(%s) %s"):format(letter, title) or ("(%s)"):format(letter)
end

---@param chosen Page
---@param figures Figure[] the panels of one picture
---@param title? string
---@return Figure[] copies as the page has them
---@return string? title
function page.dress(chosen, figures, title)
  local is_bare = chosen.titles == false
  local dressed = tree.map(figures, function(figure, place)
    local copy = restyle(figure, chosen.styles or {})
    copy.legend = chosen.legend or copy.legend
    if is_bare then copy.title, copy.note = nil, nil end
    if chosen.letters and #figures > 1 then copy.title = lettered(place, copy.title) end
    return copy
  end)
  if is_bare then return dressed end
  return dressed, title
end

return page
