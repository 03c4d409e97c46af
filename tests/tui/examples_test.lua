-- Runs the shell examples of the README, the guides and the manual page, each page in a folder of its own.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local COMMANDS = "run|merge|fit|predict|new|reference|list|data|doctor|repl"

local function folder_with_files()
  local folder = shell.folder()
  local sales = shell.read("scenes/data/sacramento.csv"):gsub("sqft", "area", 1)
  for name, content in pairs { ["sales.csv"] = sales, ["offers.csv"] = sales,
    ["my.lua"] = shell.read("README.md"):match "```lua\n(.-)```" } do
    assert(io.open(folder .. "/" .. name, "w")):write(content):close()
  end
  assert(shell.run("", "ln", "-s", Terminal.path "scenes", folder) == 0)
  return folder
end

local function check_line(line, folder)
  local arguments = line:gsub("%s+#.*", ""):match "^%S+(.*)"
  local first = arguments:match "%S+" or ""
  if first == "test" then return end -- that is what runs this
  if ("|" .. COMMANDS .. "|"):find("|" .. first .. "|", 1, true) then
    local quicker = arguments:gsub("%-%-gif", "%0 --steps 2"):gsub("seeds=40", "seeds=20")
    quicker = quicker:gsub("run house", "%0 seeds=20")
    local status, _, errors = shell.run("", "env", "-C", folder, "sh", "-c", '"$0"' .. quicker, shell.frmlab)
    return assert(status == 0, line .. "\n" .. errors)
  end
  local screen = Terminal.open { shell = 'exec "$0"' .. arguments, folder = folder }
  screen:shows("╭ ", "seed 1", "q quit")
  t.lacks(screen:text():match "[^\n]*", "error")
  screen:press("q"):exits(0)
end

for _, page in ipairs { "README.md", "docs/guide.md", "docs/teaching.md", "man/frmlab.1" } do
  t.case(page, function()
    local source, folder, count = shell.read(page), folder_with_files(), 0
    for block in source:gsub("\\%-", "-"):gsub("%.EX\n(.-)%.EE", "```sh\n%1```"):gmatch "```sh\n(.-)```" do
      for line in block:gmatch "[^\n]+" do
        check_line(line, folder)
        count = count + 1
      end
    end
    t.between(count, 2, 100)
  end)
end

t.finish()
