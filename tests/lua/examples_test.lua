-- Runs the example in each public function's comment, and those of the documentation, whose output it checks.
local core = require "frm.core"
local frm = require "frm"
local manual = require "support.manual"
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

t.case("shown output may differ from the program's only by rounding", function()
  assert(manual.agrees("slope  2.5316\n", "slope 2.53158329"))
  assert(not manual.agrees("slope 2.5416", "slope 2.53158329"))
  assert(not manual.agrees("slope 2.53", "slope -2.53"))
  assert(not manual.agrees("4 rows", "5 rows"))
  assert(not manual.agrees("false", "true"))
  assert(not manual.agrees("", "1"))
end)

local function check_output(example, printed)
  local shown = example.output or ""
  if manual.agrees(shown, printed) then return end
  error(("%s\nis shown to print\n%s\nbut prints\n%s"):format(example.code, shown, printed))
end

-- On a page that shows the output of one Lua example, an example without any must print nothing.
for _, page in ipairs { "README.md", "docs/lua.md", "docs/models.md", "docs/fitting.md", "docs/risks.md",
  "docs/sweeps.md", "docs/regularizers.md", "docs/guide.md", "docs/bert.md", "docs/teaching.md", "docs/scenes.md",
  "docs/claims.md", "docs/figures.md", "docs/intervals.md", "docs/tables.md", "docs/groups.md",
  "docs/terms.md", "docs/guarded.md", "docs/kronecker.md" } do
  t.case(page, function()
    local examples = manual.examples(page, "lua")
    assert(#examples > 0)
    local printed = manual.run_lua(examples, page:find "scenes")
    local shows_output = false
    for _, example in ipairs(examples) do shows_output = shows_output or example.output end
    for i, example in ipairs(shows_output and examples or {}) do check_output(example, printed[i]) end
  end)
end

for _, page in ipairs { "docs/analysis.md", "docs/classifiers.md" } do
  t.case(("the commands of %s print what it shows"):format(page), function()
    local folder, checked = shell.folder(), 0
    assert(shell.run("", "ln", "-s", core.root .. "/scenes", folder) == 0)
    for _, example in ipairs(manual.examples(page, "sh")) do
      if example.output then
        check_output(example, manual.run_shell(example.code, folder))
        checked = checked + 1
      end
    end
    assert(checked > 0)
  end)
end

t.case("docs/examples/idea.lua draws the README's figure", function()
  local picture = shell.folder() .. "/idea.svg"
  shell.succeed("run", "docs/examples/idea.lua", "file=" .. picture)
  t.contains(shell.read(picture), "ERM: each house shifts", "FRM: each house shifts and tilts")
end)

t.case("each addition that docs/architecture.md shows is one new file", function()
  local folder = shell.folder()
  local root = folder .. "/share/frmlab"
  core.make_folder(root)
  assert(shell.run("", "cp", "-RL", core.root .. "/lua", core.root .. "/scenes", root) == 0)
  assert(shell.run("", "cp", shell.frmlab, folder) == 0)
  local next_block = shell.read("docs/architecture.md"):gmatch "```lua\n(.-)```"
  for _, path in ipairs { "lua/frm/risk/builtin/cauchy", "lua/frm/optimize/builtin/adagrad", "lua/frm/model/nn/gain",
    "scenes/wave" } do
    core.write_file(("%s/%s.lua"):format(root, path), next_block())
  end
  local script = shell.write("uses.lua", [[
    local data = frm.dataset { x = { 1, 2, 3, 4, 5 }, y = { 2, 4, 6, 8, 100 } }
    print(frm.fit(frm.nn.gain(1), data, { risk = "cauchy", optimizer = "adagrad", rate = 0.5 }).params.gain:item())]])
  local status, gain, errors = shell.run("", folder .. "/frmlab", "run", script)
  assert(status == 0, errors)
  t.between(tonumber(gain), 1.95, 2.05)
  t.contains(select(2, shell.run("", folder .. "/frmlab", "run", "wave")), "How fast does a wave turn?")
end)

t.finish()
