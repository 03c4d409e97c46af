-- Runs tour.lua on a released scene, from a folder of its own, as a user's copy would be.
local frm = require "frm"
local shell = require "support.shell"

local scenes = {}

local TOUR = assert(package.searchpath("released.tour", package.path))
local FEWER_STEPS = { -- for which the scenes have no knobs
  fashion = {
    ["EPOCHS %* POOL // BATCH"] = "50",
    ["50000, 10000, 28"] = "2000, 500, 28",
    ['images "test"'] = 'images("test", 500)',
    ["%[100%] = 200, %[500%] = 400, %[2000%] = 800"] = "[100] = 100, [500] = 100, [2000] = 100",
  },
  vae = { ["steps = 800"] = "steps = 60", ["steps = 1000"] = "steps = 60" },
  projection = { ["200, 41, 30, 400"] = "200, 41, 5, 400" },
  ["mountain-car"] = { ["5000, 10000, 20"] = "5000, 1000, 20" },
}
local QUICKER = { house = { "seeds=20" }, curve = { "seeds=20" }, fashion = { "width=128" } }

local function paraphrase_knobs()
  local data = shell.folder()
  for name, count in pairs { train = 30, test = 8 } do
    local file <close> = assert(io.open(("%s/msr_paraphrase_%s.txt"):format(data, name), "w"))
    file:write "Quality\t#1 ID\t#2 ID\t#1 String\t#2 String\n"
    for i = 1, count do file:write(("%d\t%d\t%d\tIt is red.\tIt is blue.\n"):format(i % 2, i, i)) end
  end
  local config = {
    hidden_size = 8, num_hidden_layers = 1, num_attention_heads = 2, intermediate_size = 8,
    max_position_embeddings = 12,
  }
  local bert = frm.bert.new(config, { tokenizer = frm.bert.vocabulary { "it is red blue." } })
  return { "data=" .. data, "checkpoint=" .. bert:save(shell.folder()) }
end

function scenes.tour(path)
  local name = path:match "([^/]*)%.lua$"
  local source = shell.read(path)
  for many, few in pairs(FEWER_STEPS[name] or {}) do
    assert(source:find(many), many)
    source = source:gsub(many, few)
  end
  local copy = shell.write(name .. ".lua", source)
  local knobs = name == "paraphrase" and paraphrase_knobs() or QUICKER[name] or {}
  local status, output, errors = shell.run("", "env", "FRMLAB_DATA=", shell.frmlab, "run", TOUR, copy,
    table.unpack(knobs))
  assert(status == 0, errors)
  return frm.json.decode(output)
end

return scenes
