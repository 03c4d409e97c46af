-- frm.resnet, against the logits that tests/formats/pytorch/write.py got from timm.
local core = require "frm.core"
local experiment = require "support.experiment"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local ANSWERS = frm.json.decode(shell.read "tests/formats/pytorch/resnets.json")
local SHOWN = 12

local LONGEST_WAVE = (frm.range(512 * 512 * 3 * 3) ^ 1.5 / 7):sin()

local function wave(shape)
  local size = 1
  for _, length in ipairs(shape) do size = size * length end
  return LONGEST_WAVE:slice(1, 1, size):reshape(shape)
end

local function logits(network, side)
  return network((wave { 2, side, side, 3 } + 1) / 2):slice(2, 1, SHOWN)
end

-- A state_dict, written out from the architecture's definition.
local function state_of(blocks, has_bottlenecks)
  local state = {}
  local function add(conv, norm, outputs, inputs, side)
    state[conv .. ".weight"] = (wave { outputs, inputs, side, side } * (2 / (inputs * side ^ 2)) ^ 0.5):astype "f32"
    for field, centre in pairs { weight = 1, bias = 0, running_mean = 0, running_var = 1 } do
      state[norm .. "." .. field] = wave { outputs } / 4 + centre
    end
  end
  add("conv1", "bn1", 64, 3, 7)
  local inputs = 64
  for stage, count in ipairs(blocks) do
    local width = 32 << stage
    local outputs = has_bottlenecks and 4 * width or width
    for block = 0, count - 1 do
      local name = ("layer%d.%d."):format(stage, block)
      add(name .. "conv1", name .. "bn1", width, inputs, has_bottlenecks and 1 or 3)
      add(name .. "conv2", name .. "bn2", width, width, 3)
      if has_bottlenecks then add(name .. "conv3", name .. "bn3", outputs, width, 1) end
      if inputs ~= outputs then add(name .. "downsample.0", name .. "downsample.1", outputs, inputs, 1) end
      inputs = outputs
    end
  end
  state["fc.weight"], state["fc.bias"] = wave { SHOWN, inputs } * (2 / inputs) ^ 0.5, wave { SHOWN } / 4
  return state
end

t.case("ResNet-50 from a file has timm's logits", function()
  local path = frm.save(shell.folder() .. "/net.safetensors", state_of({ 3, 4, 6, 3 }, true))
  t.close(logits(frm.resnet.load(path), 45), ANSWERS.waves50, 1e-3)
end)

t.case("a file from torch.compile keeps its last layer, and is not missing", function()
  local compiled = {}
  for name, tensor in pairs(state_of { 2, 2, 2, 2 }) do compiled["_orig_mod." .. name] = tensor end
  local path = frm.save(shell.folder() .. "/net.safetensors", compiled)
  t.equal(frm.resnet.missing(path), nil)
  t.close(logits(frm.resnet.load(path), 45), ANSWERS.waves18, 1e-3)
end)

t.case("ResNet-18 is found in a folder and in the hub's cache, and its head can be replaced", function()
  local home = shell.folder()
  local repository = home .. "/hub/models--some--resnet.v1"
  local folder = repository .. "/snapshots/abc123"
  core.make_folder(folder)
  core.make_folder(repository .. "/refs")
  core.write_file(repository .. "/refs/main", "abc123")
  frm.save(folder .. "/model.safetensors", state_of { 2, 2, 2, 2 })
  local network = frm.resnet.load(folder)
  t.close(logits(network, 45), ANSWERS.waves18, 1e-3)

  local script = shell.write("by-name.lua", 'print(frm.resnet.load("some/resnet.v1", { classes = 3 }):size())')
  local _, size = shell.run("", "env", "HF_HUB_CACHE=", "HF_HOME=" .. home, shell.frmlab, "run", script)
  t.equal(tonumber(size), network:size() - 513 * (SHOWN - 3))
  t.equal(frm.resnet.load(folder, { head = false, size = 40 })(frm.ones { 1, 8, 8, 1 }):shape()[2], 512)

  core.write_file(folder .. "/config.json", '{"architecture": "resnet18d"}')
  t.fails(function() frm.resnet.load(folder) end, "resnet18d", "only plain ResNets")
end)

t.case("what is missing, or is no ResNet, is refused with the remedy", function()
  t.fails(function() frm.resnet.load "some/missing" end, "hf download some/missing")
  t.fails(function() frm.resnet.load "tests/formats/pytorch/cnn.safetensors" end, "is not a ResNet")
  t.fails(function() frm.resnet.new(20) end, "18, 34, 50")
end)

for _, name in ipairs { "timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k" } do
  local folder = t.published(name)
  if not folder then
    print("skipped, as FRMLAB_MODELS does not hold it: " .. name)
  else
    t.case(name .. " has timm's logits to 0.001", function()
      t.between((logits(frm.resnet.load(folder), 224) - ANSWERS[name]):abs():max():item(), 0, 1e-3)
    end)
  end
end

t.case("training that memory cannot hold is refused, with a batch that then runs to the end", function()
  if os.getenv "FRMLAB_SANITIZED" then return print "skipped, as its convolutions take minutes under a sanitizer" end
  local script = shell.write("large.lua", [[
    local knobs = frm.knobs { { name = "batch", default = 64 }, { name = "risk", default = "erm" } }
    local nn = frm.nn
    local network = nn.sequential { nn.conv(1, 32, 1), frm.relu, nn.conv(32, 32, 1), frm.relu, nn.max_pool(64),
      nn.flatten(), nn.dense(32, 2), dtype = "f32" }
    local data = frm.dataset { x = frm.rng(1):normal({ 64, 64, 64, 1 }, 0, 1, "f32"), y = frm.range(64) % 2 }
    print(frm.fit(network, data, { risk = knobs.risk, metric = "kronecker", loss = "cross_entropy", steps = 1,
      batch = knobs.batch, quiet = true }).steps)]])
  for _, risk in ipairs { "risk=erm", "risk=frm" } do
    local status, _, errors = shell.call("run", script, risk, "--max-memory", "80M")
    t.equal(status, 1)
    t.contains(errors, "large.lua:6", "training on 64 rows at a time")
    local batch = assert(errors:match "batch = (%d+) would fit", errors)
    t.between(tonumber(batch), 4, 32)
    t.equal(shell.succeed("run", script, risk, "batch=" .. batch, "--max-memory", "80M"), "1\n")
  end
end)

t.case("the scene ranks pictures by FRM's weights, and measures nothing without the network", function()
  local session = experiment.open "resnet"
  while not session.run.finished do session:step() end
  local live = session.run.live
  t.close(live.weights:mean(), 1, 1e-5)
  for pane, position in pairs { [1] = live.weights:argmax(), [2] = live.weights:argmin() } do
    local sheet = session:draw(session.scene.panes[pane])[1].z
    local picture = live.labelled.x[position:item()]
    t.close(sheet:slice(2, 1, #picture):mean(), picture:mean():item(), 1e-5)
  end
  local status, _, errors = shell.call("run", "resnet")
  t.equal(status, 1)
  t.contains(errors, "hf download timm/resnet18.a1_in1k")
end)

t.finish()
