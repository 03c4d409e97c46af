-- A handout's blocks as Markdown.
local core = require "frm.core"
local tree = require "frm.base.tree"

local markdown = {}

---@param words string
---@return string markdown that shows them as they are
local function escaped(words)
  return (core.printable(words):gsub("[\\`*_<>%[%]#|&]", "\\%0"))
end

---@param code string
---@return string
local function indented(code)
  return "    " .. core.printable(code)
end

---@type table<string, fun(block: HandoutBlock): string>
local WRITERS = {
  title = function(block) return "# " .. escaped(block.text) end,
  step = function(block) return "## " .. escaped(block.text) end,
  text = function(block)
    local lead = block.lead and ("**%s.** "):format(block.lead) or ""
    return lead .. escaped(block.text)
  end,
  remark = function(block) return ("*%s*"):format(escaped(block.text)) end,
  formula = function(block) return indented(block.text) end,
  command = function(block) return ("%s:\n\n%s"):format(block.lead, indented(block.text)) end,
  choices = function(block) return "- " .. table.concat(tree.map(block.choices, escaped), "\n- ") end,
  figure = function(block) return ("![%s](%s)"):format(escaped(block.text), block.file) end,
}

---@param blocks HandoutBlock[] whose figures have been drawn
---@return string
function markdown.page(blocks)
  local paragraphs = tree.map(blocks, function(block) return WRITERS[block.kind](block) end)
  return table.concat(paragraphs, "\n\n") .. "\n"
end

return markdown
