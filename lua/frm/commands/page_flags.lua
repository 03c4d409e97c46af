-- The flags that shape exported figures.
local check = require "frm.base.check"
local core = require "frm.core"
local page = require "frm.figure.page"

local page_flags = {}

---@param typed string
---@param flag string
---@return number
local function read_number(typed, flag)
  local number = tonumber(typed) or 0
  if number <= 0 then check.misuse("--%s takes a number above 0, not '%s'", flag, typed) end
  return number
end

---@param word string
---@return string field of a style, which the word sets
local function field_of(word)
  if tonumber(word) then return "width" end
  if word:find "^#" or check.index_of(core.colors, word) then return "color" end
  if check.index_of(core.line_styles, word) then return "style" end
  if check.index_of(core.markers, word) then return "marker" end
  local known = {}
  for _, words in ipairs { core.line_styles, core.markers, core.colors } do
    table.move(words, 1, #words, #known + 1, known)
  end
  check.misuse("--style: %s", check.unknown("line style, marker or colour", word, known))
  return ""
end

---@param options PageOptions
---@param typed string such as "ERM=#000000,dashed"
local function add_style(options, typed)
  local label, words = typed:match "^(.+)=([^=]+)$"
  if not label then
    check.misuse("--style takes a label and its looks, such as 'ERM=#000000,dashed', not '%s'", typed)
  end
  local style = {}
  for word in words:gmatch "[^,%s]+" do style[field_of(word)] = tonumber(word) or word end
  options.styles = check.merge(options.styles or {}, { [label] = style })
end

---@type table<string, fun(options: PageOptions, typed: string, flag: string)>
local SETTERS = {
  width = function(options, typed) options.width = typed end,
  height = function(options, typed) options.height = typed end,
  dpi = function(options, typed, flag) options.dpi = read_number(typed, flag) end,
  ["font-size"] = function(options, typed, flag) options.font_size = read_number(typed:gsub("pt$", ""), flag) end,
  font = function(options, typed) options.font = typed end,
  legend = function(options, typed) options.legend = typed end,
  columns = function(options, typed, flag) options.columns = read_number(typed, flag) --[[@as integer]] end,
  letters = function(options) options.letters = true end,
  ["no-titles"] = function(options) options.titles = false end,
  style = add_style,
}

---@param words string[] pairs of an option's name and its value
---@param format? string
---@return Page
function page_flags.read(words, format)
  local options = {}
  local flags = {}
  for i = 1, #words, 2 do
    local flag = words[i]
    local typed = words[i + 1]
    if SETTERS[flag] then
      SETTERS[flag](options, typed, flag)
      table.insert(flags, typed == "" and "--" .. flag or ("--%s=%s"):format(flag, typed))
    end
  end
  if #flags == 0 then return { flags = flags } end
  local fine, chosen = pcall(function()
    local read = page.read("the figures", options)
    page.require_room(read, 1, format)
    return read
  end)
  if not fine then check.misuse("%s", chosen) end
  chosen.flags = flags
  return chosen
end

---@param request Request
function page_flags.require_export(request)
  local first = request.page.flags[1]
  local exports = request.out or request.handout or request.gif
  if exports or not first then return end
  check.misuse("%s shapes exported figures, so it needs --out DIR", first:match "^[^=]*")
end

return page_flags
