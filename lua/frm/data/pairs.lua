-- Labelled pairs of sentences, in the layout of the Microsoft Research Paraphrase Corpus.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"

---@class frm.pairs
local M = {}

local FIELDS = 5
local CLASSES = { [0] = 1, [1] = 2 }
local LONGEST_QUOTE = 40

---The corpus's quotes are literal; doubled ones within a quoted field can only be a spreadsheet's.
---@param field string
---@return string
local function unquote(field)
  local inner = field:match '^"(.*"".*)"$'
  if not inner then return field end
  local has_single_quote = inner:gsub('""', ""):find '"'
  if has_single_quote then return field end
  return (inner:gsub('""', '"'))
end

---@param line string
---@return string[] fields without blank ones beyond those expected
local function split(line)
  local fields = {}
  for field in (line .. "\t"):gmatch "([^\t]*)\t" do table.insert(fields, unquote(field)) end
  while #fields > FIELDS and fields[#fields] == "" do table.remove(fields) end
  return fields
end

---Reads lines of five fields with tabs between, under a header: 1 for a paraphrase or else 0, two identifiers,
---and two sentences. Quotes are literal. It gives the pairs, and their classes: 2 for a paraphrase, or else 1.
---
---    pcall(frm.data.pairs, "msr_paraphrase_train.txt")
---@param path string
---@return string[][] pairs
---@return integer[] classes
function M.pairs(path)
  check.value("frm.data.pairs", "the file's name", path, "string!")
  local name = core.printable(path)
  local found = {}
  local classes = {}
  for number, line in ipairs(files.lines(path)) do
    local fields = split(line)
    local class = CLASSES[tonumber(fields[1])]
    local is_blank = not line:find "%S"
    if not is_blank and #fields ~= FIELDS then
      check.fail("%s:%d: expected %d fields with tabs between, not %d", name, number, FIELDS, #fields)
    elseif class then
      table.insert(found, { fields[4], fields[5] })
      table.insert(classes, class)
    elseif not is_blank and number > 1 then
      local quote = core.printable(fields[1]:sub(1, LONGEST_QUOTE))
      check.fail("%s:%d: the first field must be 0 or 1, not '%s'", name, number, quote)
    end
  end
  if #found == 0 then check.fail("%s has no pairs", name) end
  return found, classes
end

return M
