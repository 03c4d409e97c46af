-- Labelled pairs of sentences, in the layout of the Microsoft Research Paraphrase Corpus.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"

---@class frm.pairs
local M = {}

local FIELDS, CLASSES = 5, { [0] = 1, [1] = 2 }

---The corpus's quotes are literal; doubled ones within a quoted field can only be a spreadsheet's.
---@param field string
---@return string
local function unquote(field)
  local inner = field:match '^"(.*"".*)"$'
  return inner and not inner:gsub('""', ""):find '"' and inner:gsub('""', '"') or field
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
  local found, classes, name = {}, {}, core.printable(path)
  for number, line in ipairs(files.lines(path)) do
    local fields = {}
    for field in (line .. "\t"):gmatch "([^\t]*)\t" do fields[#fields + 1] = unquote(field) end
    while #fields > FIELDS and fields[#fields] == "" do fields[#fields] = nil end
    local class = CLASSES[tonumber(fields[1])]
    if line:find "%S" and #fields ~= FIELDS then
      check.fail("%s:%d: expected %d fields with tabs between, not %d", name, number, FIELDS, #fields)
    elseif class then
      found[#found + 1], classes[#classes + 1] = { fields[4], fields[5] }, class
    elseif number > 1 and line:find "%S" then
      check.fail("%s:%d: the first field must be 0 or 1, not '%s'", name, number, core.printable(fields[1]:sub(1, 40)))
    end
  end
  if #found == 0 then check.fail("%s has no pairs", name) end
  return found, classes
end

return M
