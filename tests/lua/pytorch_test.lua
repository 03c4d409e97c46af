-- Weights and labels as PyTorch and NumPy have them. tests/formats/pytorch/write.py made the files and the answers.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local nn = frm.nn
local FOLDER, PYTORCH = "tests/formats/pytorch/", { from = "pytorch" }
local answers = frm.load(FOLDER .. "answers.npz")

local function cnn(classes)
  return nn.sequential {
    nn.conv(2, 3, 3, { stride = 2, padding = 1 }), nn.batch_norm(3), frm.relu,
    nn.conv(3, 4, { 2, 3 }, { padding = "valid", bias = false }), nn.flatten(), nn.dense(24, 5), nn.layer_norm(5),
    classes and nn.dense(5, classes),
  }
end

local function renamed(from, to)
  local tensors = {}
  for name, tensor in pairs(frm.load(FOLDER .. "named.npz")) do tensors[name:gsub(from, to)] = tensor end
  return frm.save(shell.folder() .. "/renamed.safetensors", tensors)
end

t.case("a convolutional network has PyTorch's outputs, through batch normalization and flattening", function()
  local loaded = cnn(2):load(FOLDER .. "cnn.safetensors", PYTORCH)
  t.close(loaded(answers.images), answers.cnn, 1e-5)
  local again = cnn(2):load(frm.save(shell.folder() .. "/own.safetensors", loaded))
  t.equal(again(answers.images), loaded(answers.images))
end)

t.case("layers are matched by shape and by the numbers in their names, or by name", function()
  t.close(nn.mlp({ 3, 4, 4, 4 }):load(FOLDER .. "named.npz", PYTORCH)(answers.rows), answers.named, 1e-6)
  local own = frm.model {
    params = { hidden = nn.dense(3, 4), fc2 = nn.dense(4, 4), fc10 = nn.dense(4, 4) },
    forward = function(p, x) return p.fc10(p.fc2(p.hidden(x):tanh()):tanh()) end,
  }
  t.close(own:load(renamed("^", "module."), PYTORCH)(answers.rows), answers.named, 1e-6)
end)

t.case("an order that names do not tell is refused, and can be given", function()
  local path, mlp = renamed("fc10", "answer"), nn.mlp { 3, 4, 4, 4 }
  t.fails(function() mlp:load(path, PYTORCH) end, "answer and fc2 have the same shape", "option layers")
  local loaded = mlp:load(path, { from = "pytorch", layers = { "hidden", "fc2", "answer" } })
  t.close(loaded(answers.rows), answers.named, 1e-6)
end)

t.case("weights that do not fit are refused with the layer", function()
  local path = FOLDER .. "cnn.safetensors"
  t.fails(function() cnn(3):load(path, PYTORCH) end, "7 has a weight of shape [5, 2]", "layer 8")
  t.fails(function() cnn():load(path, PYTORCH) end, "no place for 7")
  t.fails(function() cnn(2):load(path) end, 'from = "pytorch"')
  t.fails(function() nn.mlp({ 3, 5 }):load(FOLDER .. "named.npz", PYTORCH) end, "no layer for the model's layer 1")
  t.fails(function() cnn(2):load(renamed("fc2.bias", "fc2.bias_hh"), PYTORCH) end, "fc2.bias_hh")
  t.fails(function() frm.load(FOLDER .. "pickled.pt") end, "pickle", "save_file")
end)

t.case("a damaged NPZ file is refused, wherever it is cut or changed", function()
  local whole = shell.read(FOLDER .. "named.npz")
  t.fails(function() frm.load(shell.write("cut.npz", whole:sub(1, -30))) end, "cut.npz", "cut short")
  local first_value = whole:find("\n", whole:find "fortran_order") + 1
  local flipped = string.char(whole:byte(first_value) ~ 1)
  local changed = whole:sub(1, first_value - 1) .. flipped .. whole:sub(first_value + 1)
  t.fails(function() frm.load(shell.write("changed.npz", changed)) end, "hidden.weight", "damaged")
  t.fails(function() frm.load "tests/lua/workbooks/openpyxl.xlsx" end, "is no array")
end)

t.case("resizing is PyTorch's bilinear interpolation", function()
  t.close(nn.resize { 5, 11 }(answers.images), answers.resized, 1e-5)
end)

t.case("labels from 0 give the fit that labels from 1 give, even where later rows lack a class", function()
  local x = frm.rng(1):normal { 60, 2 }
  local y = x:column(1):gt(0) + x:column(2):gt(0)
  local high = y:flatten():argsort():slice(1, 51)
  for _, risk in ipairs { "erm", "frm" } do
    local function outcome(first)
      local data = frm.dataset { x = x, y = y + first }
      local training = frm.training(nn.mlp { 2, 4, 3, seed = 1 }, data,
        { risk = risk, loss = "cross_entropy", steps = 60, rate = 0.05, validation = data:take(high), seed = 1 })
      repeat until training:advance()
      local fit = training:result()
      return { fit.value, fit.validation, fit:evaluate(data:take(high)), training:error(data) }, fit
    end
    local from_zero, fit = outcome(0)
    t.close(from_zero, (outcome(1)), 0)
    t.contains(table.concat(fit.notes), "count from 0")
    t.fails(function() fit:evaluate(frm.dataset { x = x, y = y + 1 }) end, "classes from 0 to 2")
  end
end)

t.finish()
