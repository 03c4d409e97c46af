-- Stores what this version shows to programs, in tests/released/VERSION. Run it once for each release, from the
-- project's root, with the environment that CTest gives a test:
--   FRMLAB=build/frmlab LUA_PATH="$PWD/tests/?.lua" build/frmlab run tests/released/record.lua
local core = require "frm.core"
local frm = require "frm"
local scenes = require "released.scenes"
local shell = require "support.shell"
local surface = require "released.surface"

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

local FOLDER = "tests/released/" .. frm.version
local PAGES = {
  "README.md", "docs/lua.md", "docs/models.md", "docs/fitting.md", "docs/sweeps.md", "docs/regularizers.md",
  "docs/guide.md", "docs/bert.md", "docs/teaching.md", "docs/scenes.md",
}

core.make_folder(FOLDER .. "/pages")
for _, page in ipairs(PAGES) do
  local blocks = {}
  for block in shell.read(page):gmatch "```lua\n(.-)```" do blocks[#blocks + 1] = block end
  local between = page:find "scenes" and "end do\n" or ""
  core.write_file(("%s/pages/%s.lua"):format(FOLDER, page:match "(%w+)%.md"),
    "do\n" .. table.concat(blocks, between) .. "end\n")
end

local recorded = { functions = surface.functions(), fits = {}, scenes = {} }
for name, entry in pairs(recorded.functions) do
  if entry.example ~= "" then entry.prints = surface.run_example(name, entry.example) end
end
for name in pairs(surface.FITS) do recorded.fits[name] = surface.fit_keys(name) end
for _, file in ipairs(core.list_folder(FOLDER .. "/scenes")) do
  recorded.scenes[file] = scenes.tour(FOLDER .. "/scenes/" .. file)
end
core.write_file(FOLDER .. "/surface.json", frm.json.encode(recorded) .. "\n")
os.exit(0) -- or the scene of an example would be run
