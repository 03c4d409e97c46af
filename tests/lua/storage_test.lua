-- In tests/formats, numpy-* and reference.* were written by NumPy and by the safetensors library.
-- model-1.safetensors is frmlab's own format 1, which every later version must open.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local VALUES = { { 1, -2, 3 }, { 4, 5, -6 } }

t.case("reads what NumPy wrote, and writes the same bytes", function()
  for _, name in ipairs { "fortran-big-endian", "int16", "f32" } do
    t.equal(frm.load(("tests/formats/numpy-%s.npy"):format(name)), frm.tensor(VALUES))
  end
  local path = frm.save(shell.folder() .. "/own.npy", frm.tensor(VALUES, "f32"))
  t.equal(shell.read(path), shell.read "tests/formats/numpy-f32.npy")
end)

t.case("reads the types that safetensors wrote", function()
  local stored = frm.load "tests/formats/reference.safetensors"
  t.close(stored.half, { 1.5, -2 ^ -20, 65504 }, 0)
  t.close(stored.brain, { { 1.5 }, { -3e38 } }, 2 ^ -8)
  t.close(stored.count, -7, 0)
  t.close(stored.flags, { 1, 0 }, 0)
  t.equal(stored.half:dtype(), "f32")
end)

t.case("opens format 1, and refuses a later one", function()
  t.close(frm.linear(2):load "tests/formats/model-1.safetensors" { { 1, 2 } }, { { 4 } }, 0)
  local later = shell.read "tests/formats/model-1.safetensors":gsub('"frmlab_format":"1"', '"frmlab_format":"2"')
  t.fails(function() frm.load(shell.write("later.safetensors", later)) end, "format 2", "newer frmlab")
end)

t.case("models and tensors of any shape come back bit for bit", function()
  local folder, x = shell.folder(), frm.rng(1):normal { 5, 3 }
  for _, dtype in ipairs { "f32", "f64" } do
    local saved = frm.nn.mlp { 3, 4, 2, dtype = dtype }
    t.equal(frm.nn.mlp { 3, 4, 2, dtype = dtype }:load(frm.save(folder .. "/net.safetensors", saved))(x), saved(x))
  end
  for _, tensor in ipairs { frm.tensor(1 / 3), frm.zeros { 0, 2 }, frm.tensor { 1 / 0, 5e-324 }, x } do
    t.equal(frm.load(frm.save(folder .. "/tensor.npy", tensor)), tensor)
  end
end)

t.case("a wrong shape, a missing or spare tensor and a wrong suffix are named", function()
  local path = frm.save(shell.folder() .. "/net.safetensors", frm.nn.mlp { 3, 4, 2 })
  t.fails(function() frm.nn.mlp { 3, 5, 2 }:load(path) end, "net.safetensors", "1.bias", "[4]", "[5]")
  t.fails(function() frm.nn.mlp { 3, 4, 2, 2 }:load(path) end, "net.safetensors", "'3.bias'")
  t.fails(function() frm.nn.mlp { 3, 4 }:load(path) end, "no parameter 2.bias")
  t.fails(function() frm.save(path, frm.eye(2)) end, ".npy")
  t.fails(function() frm.save("/no/such/folder/a.npy", frm.eye(2)) end, "/no/such/folder/a.npy")
end)

t.case("a file cut anywhere is refused by name, and no changed byte crashes the reader", function()
  local path = shell.folder() .. "/damaged"
  local function load(bytes)
    assert(assert(io.open(path, "wb")):write(bytes)):close()
    return pcall(frm.load, path)
  end
  for _, name in ipairs { "reference.safetensors", "numpy-fortran-big-endian.npy" } do
    local whole = shell.read("tests/formats/" .. name)
    for at = 1, #whole do
      t.contains(select(2, load(whole:sub(1, at - 1))), path)
      for byte in ("9\0\xFF-"):gmatch "." do
        local fine, result = load(whole:sub(1, at - 1) .. byte .. whole:sub(at + 1))
        if not fine then t.contains(result, path) end
      end
    end
  end
end)

t.finish()
