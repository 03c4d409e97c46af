-- Runs the example in each public function's comment, and the Lua blocks of the documentation.
local frm = require "frm"
local reference = require "frm.explorer.reference"
local shell = require "support.shell"
local t = require "support.test"

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

for _, entry in ipairs(reference.entries()) do
  if entry.name:find "^frm" or entry.example ~= "" then
    t.case(entry.name, function()
      local example, environment = entry.example, setmetatable({ frm = frm }, { __index = _G })
      if example:find "save" then example = example:gsub('save[( ]"', "%0" .. shell.folder() .. "/") end
      local chunk = load("return " .. example, entry.name, "t", environment)
        or assert(load(example, entry.name, "t", environment))
      assert(chunk() ~= nil, "the example is missing, or gives nothing")
    end)
  end
end

t.case("the reference leaves out no public function", function()
  local listed = {}
  for _, entry in ipairs(reference.entries()) do listed[entry.name] = true end
  local function check_listed(functions, prefix)
    for name, value in pairs(functions) do
      if type(value) == "table" then check_listed(value, prefix .. name .. ".") end
      assert(type(value) ~= "function" or listed[prefix .. name], prefix .. name)
    end
  end
  check_listed(frm, "frm.")
end)

for _, page in ipairs { "README.md", "docs/lua.md", "docs/models.md", "docs/fitting.md", "docs/sweeps.md",
  "docs/regularizers.md", "docs/guide.md", "docs/bert.md", "docs/teaching.md", "docs/scenes.md",
  "docs/claims.md" } do
  t.case(page, function()
    local blocks = {}
    for block in shell.read(page):gmatch "```lua\n(.-)```" do blocks[#blocks + 1] = block end
    assert(#blocks > 0)
    local script = shell.write("page.lua", "do\n" .. table.concat(blocks, page:find "scenes" and "end do\n" or "")
      .. "end")
    local status, _, errors = shell.run("", "env", "-C", shell.folder(), shell.frmlab, "run", script)
    assert(status == 0, errors)
  end)
end

t.finish()
