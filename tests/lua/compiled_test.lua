-- The bytecode that the build makes of the Lua library.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"

-- A copy of the program in another folder, and a script that asks it how it finds a module.
local function moved()
  local folder = shell.folder()
  local root = folder .. "/share/frmlab"
  core.make_folder(root)
  assert(shell.run("", "cp", "-RL", core.root .. "/lua", core.root .. "/compiled", root) == 0)
  assert(shell.run("", "cp", shell.frmlab, folder) == 0)
  local script = shell.write("ask.lua", [[
    local name = "frm.explorer.locals"
    print(package.searchers[2](name) and "bytecode" or "text", require(name).edited or "as released")
    print(debug.getinfo(require("frm.base.text").count, "S").source)]])
  return root, function()
    local status, output, errors = shell.run("", folder .. "/frmlab", "run", script)
    assert(status == 0, errors)
    return output
  end
end

t.case("a moved installation uses its bytecode, which names the files where they now are", function()
  local root, ask = moved()
  t.contains(ask(), "bytecode\tas released", "@" .. root .. "/lua/frm/base/text.lua")
end)

t.case("an edited module is read from its text", function()
  local root, ask = moved()
  core.write_file(root .. "/lua/frm/explorer/locals.lua", 'return { edited = "edited" }')
  t.contains(ask(), "text\tedited")
end)

t.case("bytecode that is cut short or damaged is not loaded", function()
  local root, ask = moved()
  local whole = shell.read(root .. "/compiled")
  local module_start = whole:find("__keep_locals", 1, true) -- first met in the bytecode of locals.lua
  local changed = whole:sub(1, module_start - 1) .. "x" .. whole:sub(module_start + 1)
  for _, damaged in ipairs { "", whole:sub(1, 100), whole:sub(1, module_start), changed } do
    core.write_file(root .. "/compiled", damaged)
    t.contains(ask(), "text\tas released")
  end
end)

t.finish()
