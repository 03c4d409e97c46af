-- How scenes find their own files, and that they need nothing else but frm.
local copy_scene = require "frm.scene.copy"
local core = require "frm.core"
local scene = require "frm.scene"
local shell = require "support.shell"
local t = require "support.test"

local function write(path, content)
  core.make_folder(path:match "^(.*)/")
  core.write_file(path, content)
  return path
end

local function load_scene(path)
  local defined = scene.load(path, {})
  scene.latest = nil -- or frmlab would go on to run it, as the test's own
  return defined
end

local function first_words(path)
  return load_scene(path).lesson[1].text
end

t.case("every bundled scene loads from a copy under another name, with the modules of that copy", function()
  local folder = shell.folder() .. "/"
  for _, name in ipairs(scene.bundled()) do
    write(folder .. name .. ".lua", "taken")
    local path, modules = copy_scene(name, folder)
    t.equal(path, folder .. name .. "-2.lua")
    t.equal(load_scene(path).name, name)
    local own_modules = 0
    for module in pairs(package.loaded) do
      local owner = module:match "^([%w-]+)%."
      assert(not (owner and core.path_kind(("scenes/%s.lua"):format(owner))), name .. " uses the bundled " .. module)
      if owner == name .. "-2" then own_modules = own_modules + 1 end
    end
    t.equal(own_modules > 0, modules ~= nil)
    t.equal(shell.read(folder .. name .. ".lua"), "taken")
  end
end)

t.case("a folder in the way gives the copy another name", function()
  local folder = shell.folder() .. "/"
  write(folder .. "losses/lesson.lua", "mine")
  t.equal(copy_scene("losses", folder), folder .. "losses-2.lua")
  t.equal(shell.read(folder .. "losses/lesson.lua"), "mine")
end)

t.case("a bundled scene and two copies of one name each see their own modules, in any order", function()
  local bundled = scene.find "losses"
  local original = first_words(bundled)
  local copies = {}
  for _, owner in ipairs { "first", "second" } do
    local folder = shell.folder() .. "/"
    copies[owner] = copy_scene("losses", folder)
    write(folder .. "losses/lesson.lua", ("return { %q }"):format(owner))
  end
  t.equal(first_words(copies.first), "first")
  t.equal(first_words(bundled), original)
  t.equal(first_words(copies.second), "second")
  t.equal(first_words(write(shell.folder() .. "/alone.lua", shell.read(bundled))), original)
  t.equal(first_words(copies.first), "first")
end)

t.case("the names of 0.1.0 reach the bundled modules, while the user's own have the same names", function()
  local folder = shell.folder()
  write(folder .. "/house/descent.lua", 'return "mine"')
  local script = write(folder .. "/old.lua", [[
    print(type(require("frm.lab.descent").new), (require "house.descent"), type(require("frm.lab.line_space").new))]])
  t.equal(shell.succeed("run", script), "function\tmine\tfunction\n")
end)

t.case("the example of frm.panes.side_by_side trains its line to the least-squares fit", function()
  local example = require("frm.explorer.help").entry(require("frm").panes.side_by_side, "side_by_side").example
  local session = require("support.experiment").open(shell.write("example.lua", example))
  session:play()
  t.close(session.run.fits.erm:predict(5):item(), 10.5, 1e-9) -- by hand: 2.2 x - 0.5
  assert(#session:draw(session.scene.panes[1]) > 0)
end)

t.finish()
