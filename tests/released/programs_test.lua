-- Programs written for 0.1.0 keep working: its functions, their examples, its guides and its JSON.
local core = require "frm.core"
local frm = require "frm"
local released = require "released.support"
local shell = require "support.shell"
local surface = require "released.surface"
local t = require "support.test"

require("frm.experiment.sweep").restart() -- as at the prompt: a worker would run this whole file again

local NUMBER = "%-?%d[%d.]*e?[-+]?%d*"
local PRINTED_DIGITS = 1e-3 -- the last of four digits may differ between processors

local function same_text(today, before)
  local function words(printed) return (printed:gsub(NUMBER, "#"):gsub("%s+", " ")) end
  t.equal(words(today), words(before))
  local numbers = today:gmatch(NUMBER)
  for expected in before:gmatch(NUMBER) do
    t.close(tonumber((numbers():gsub("[.e-]+$", ""))), tonumber((expected:gsub("[.e-]+$", ""))), PRINTED_DIGITS)
  end
end

local function count_parameters(parameters)
  return select(2, parameters:gsub("[^,]+", ""))
end

local functions = surface.functions()
for _, name in ipairs(released.sorted_keys(released.record.functions)) do
  local before = released.record.functions[name]
  t.case(name, function()
    t.equal(type(surface.lookup(name)), "function")
    t.between(count_parameters(functions[name].parameters), count_parameters(before.parameters), math.huge)
    if before.example == "" then return end
    local prints = surface.run_example(name, before.example)
    if before.prints then same_text(prints, before.prints) end
  end)
end

for _, page in ipairs(core.list_folder(released.FOLDER .. "/pages")) do
  t.case("the examples of " .. page, function()
    local with_fewer_draws = shell.read(released.FOLDER .. "/pages/" .. page):gsub("seeds = 100", "seeds = 10")
    local script = shell.write(page, with_fewer_draws)
    local status, _, errors = shell.run("", "env", "-C", shell.folder(), shell.frmlab, "run", script)
    assert(status == 0, errors)
  end)
end

for name, keys in pairs(released.record.fits) do
  t.case("the keys of fit --json: " .. name, function() released.keeps(surface.fit_keys(name), keys) end)
end

t.case("the keys of run --json", function()
  local today = surface.keys(frm.json.decode((shell.succeed("run", "losses", "--json"))))
  released.keeps(today, {
    [".scene"] = "string", [".seed"] = "number", [".knobs.confidence"] = "number", [".claims[].name"] = "string",
    [".claims[].paper"] = "number", [".claims[].measured"] = "number", [".claims[].holds"] = "boolean",
  })
end)

t.finish()
os.exit(0) -- or the scene of an example would be run
