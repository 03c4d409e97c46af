-- Runs the example in each public function's comment, and the Lua blocks of the documentation.
local frm = require "frm"
local help = require "frm.help"
local shell = require "support.shell"
local t = require "support.test"

require("frm.sweep").restart() -- as at the prompt: a worker would run this whole file again

local function check_functions(functions, prefix)
  for name, value in pairs(functions) do
    if type(value) == "function" then
      t.case(prefix .. name, function()
        local entry = help.entry(value, name)
        local example = assert(entry and entry.example, "it has no example")
        if example:find "save" then example = example:gsub('save[( ]"', "%0" .. shell.folder() .. "/") end
        local environment = setmetatable({ frm = frm }, { __index = _G })
        local chunk =
          load("return " .. example, name, "t", environment) or assert(load(example, name, "t", environment))
        assert(chunk() ~= nil, "the example gives nothing")
      end)
    elseif type(value) == "table" then
      check_functions(value, prefix .. name .. ".")
    end
  end
end
check_functions(frm, "frm.")

for _, page in ipairs { "README.md", "docs/lua.md", "docs/models.md", "docs/fitting.md", "docs/sweeps.md",
  "docs/regularizers.md" } do
  t.case(page, function()
    local blocks = {}
    for block in shell.read(page):gmatch "```lua\n(.-)```" do blocks[#blocks + 1] = block end
    assert(#blocks > 0)
    local script = shell.write("page.lua", table.concat(blocks))
    local status, _, errors = shell.run("", "env", "-C", shell.folder(), shell.frmlab, "run", script)
    assert(status == 0, errors)
  end)
end

t.finish()
