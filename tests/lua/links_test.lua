-- Every link between the pages of the manual leads to a file, and to a heading if it names one.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"

local function prose_of(page)
  return (shell.read(page):gsub("```.-```", ""))
end

-- As GitHub names them: in lower case, without punctuation, and with hyphens for spaces.
local function anchors_of(page)
  local anchors = {}
  for heading in ("\n" .. prose_of(page)):gmatch "\n#+ ([^\n]+)" do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

local function resolves(page, link)
  local name, anchor = link:match "^([^#]*)#?(.*)"
  local path = name == "" and page or page:gsub("[^/]*$", "") .. name
  local file <close> = io.open(path)
  return file ~= nil and (anchor == "" or anchors_of(path)[anchor] == true)
end

local function broken_links(page)
  local broken = {}
  for link in prose_of(page):gsub("`[^`\n]*`", "code"):gmatch "%]%(([^)]+)%)" do
    if not link:find "^https?:" and not resolves(page, link) then table.insert(broken, link) end
  end
  return table.concat(broken, ", ")
end

t.case("a missing file and a missing heading are found", function()
  local page = shell.write("page.md", "# Write `frm.fit`, then\n[a](#write-frmfit-then) [b](page.md#gone) [c](gone.md)")
  t.equal(broken_links(page), "page.md#gone, gone.md")
end)

t.case("README.md", function() t.equal(broken_links "README.md", "") end)

for _, name in ipairs(core.list_folder "docs") do
  if name:find "%.md$" then
    t.case("docs/" .. name, function()
      t.equal(broken_links("docs/" .. name), "")
      t.contains(shell.read "README.md", "(docs/" .. name .. ")")
    end)
  end
end

t.finish()
