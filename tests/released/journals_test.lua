-- Journals that 0.1.0 wrote, with `frmlab run projection` and `frmlab run unstable.lua rate=0.02`.
local frm = require "frm"
local released = require "released.support"
local shell = require "support.shell"
local t = require "support.test"

local JOURNALS = released.FOLDER .. "/journals"

local function copy()
  local folder = shell.folder()
  for _, name in ipairs(frm.files.list(JOURNALS)) do
    frm.files.save(folder .. "/" .. name, shell.read(JOURNALS .. "/" .. name))
  end
  return folder
end

t.case("a bundled scene and a user's copy of it merge the same journal, with a notice", function()
  local outputs = {}
  for i, scene in ipairs { "projection", released.FOLDER .. "/scenes/projection.lua" } do
    local output, notices = shell.succeed("merge", scene, "--journal", JOURNALS, "--json")
    t.contains(notices, "trials from frmlab 0.1.0")
    outputs[i] = frm.json.encode(frm.json.decode(output).claims)
  end
  t.equal(outputs[1], outputs[2])
end)

t.case("an empty result is a trial that diverged", function()
  local output = shell.succeed("merge", JOURNALS .. "/unstable.lua", "rate=0.02", "--journal", JOURNALS)
  t.contains(output, "2 of 4  unstable  method=new", "NO: 2 of 4 diverged")
end)

t.case("an unfinished journal is resumed", function()
  local folder = copy()
  t.equal(shell.run("", "sh", "-c", 'sed -i "7,\\$d" "$1"/unstable-*.jsonl', "sh", folder), 0)
  local arguments = { folder .. "/unstable.lua", "rate=0.02", "--journal", folder }
  local output, notices = shell.succeed("run", table.unpack(arguments))
  t.contains(notices, "5 of 8 trials are in the journal")
  t.contains(output, "NO: 2 of 4 diverged")
  t.equal((shell.succeed("merge", table.unpack(arguments))), output)
end)

t.case("one from other knobs, seeds, scripts or modules is refused", function()
  local function refused(folder, scene, ...)
    local status, _, errors = shell.call("merge", scene, "--journal", folder, ...)
    t.equal(status, 1)
    t.contains(errors, "1 journal from other code, knobs or seeds")
  end
  refused(JOURNALS, JOURNALS .. "/unstable.lua", "rate=0.03")
  refused(JOURNALS, "projection", "--seed", "2")
  for _, edited in ipairs { "unstable.lua", "errors.lua" } do
    local folder = copy()
    assert(io.open(folder .. "/" .. edited, "a")):write("-- edited"):close()
    refused(folder, folder .. "/unstable.lua", "rate=0.02")
  end
end)

t.finish()
