-- A handout's blocks as one HTML file, which holds its pictures and needs no network.
local core = require "frm.core"

local html = {}

local PAGE = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style>
</head>
<body>
%s
</body>
</html>
]]

local STYLE = [[
body { max-width: 44em; margin: 2em auto; padding: 0 1em; font: 12pt/1.45 Georgia, serif; }
body { color: #111; background: #fff; }
h1, h2 { font-family: Helvetica, Arial, sans-serif; line-height: 1.2; page-break-after: avoid; }
h1 { font-size: 1.6em; }
h2 { font-size: 1.1em; margin-top: 1.6em; padding-top: 0.5em; border-top: 1px solid #bbb; }
pre, code { font-size: 0.9em; white-space: pre-wrap; overflow-wrap: break-word; }
pre { margin-left: 2em; }
ul { list-style: none; padding-left: 2em; }
figure { margin: 1em 0; text-align: center; }
img { max-width: 100%; }
figcaption, .command, .remark { font-size: 0.9em; color: #444; }
.remark { font-style: italic; }
section, figure, ul { page-break-inside: avoid; }
@page { margin: 18mm; }
@media print {
  body { max-width: none; margin: 0; padding: 0; font-size: 11pt; }
  .single img { max-height: 8cm; }
}
]]

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }
local MEDIA_TYPES = { png = "image/png", svg = "image/svg+xml" }

---@param words string
---@return string html that shows them as they are, in an element or in an attribute
local function escaped(words)
  return (core.printable(words):gsub("[&<>\"']", ENTITIES))
end

---@type table<string, fun(block: HandoutBlock, format: string): string>
local WRITERS = {
  title = function(block) return ("<h1>%s</h1>"):format(escaped(block.text)) end,
  step = function(block) return ("<section>\n<h2>%s</h2>"):format(escaped(block.text)) end,
  text = function(block)
    local lead = block.lead and ("<strong>%s.</strong> "):format(block.lead) or ""
    return ("<p>%s%s</p>"):format(lead, escaped(block.text))
  end,
  remark = function(block) return ('<p class="remark">%s</p>'):format(escaped(block.text)) end,
  formula = function(block) return ("<pre>%s</pre>"):format(escaped(block.text)) end,
  command = function(block)
    return ('<p class="command">%s: <code>%s</code></p>'):format(block.lead, escaped(block.text))
  end,
  choices = function(block)
    local items = {}
    for i, choice in ipairs(block.choices) do items[i] = ("<li>%s</li>\n"):format(escaped(choice)) end
    return ("<ul>\n%s</ul>"):format(table.concat(items))
  end,
  figure = function(block, format)
    local source = ("data:%s;base64,%s"):format(MEDIA_TYPES[format], core.base64(block.image))
    local caption = block.caption and ("<figcaption>%s</figcaption>"):format(escaped(block.caption)) or ""
    local class = #block.figures == 1 and "single" or "panels"
    return ('<figure class="%s"><img alt="%s" src="%s">%s</figure>'):format(class, escaped(block.text), source, caption)
  end,
}

---@param blocks HandoutBlock[] the title, and then the steps, whose figures have been drawn
---@param format string of the pictures
---@return string
function html.page(blocks, format)
  local parts = {}
  for i, block in ipairs(blocks) do
    table.insert(parts, WRITERS[block.kind](block, format))
    local following = blocks[i + 1]
    local ends_a_step = block.kind ~= "title" and (not following or following.kind == "step")
    if ends_a_step then table.insert(parts, "</section>") end
  end
  return PAGE:format(escaped(blocks[1].text), STYLE, table.concat(parts, "\n"))
end

return html
