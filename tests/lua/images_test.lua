-- IDX and CIFAR files written here from their formats' definitions, and fetched from a local server.
local catalogue = require "frm.data.catalogue"
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local IMAGES = string.pack(">I4I4I4I4", 0x803, 2, 2, 3) .. string.char(0, 51, 102, 153, 204, 255, 1, 2, 3, 4, 5, 6)
local LABELS = string.pack(">I4I4", 0x801, 2) .. string.char(9, 0)

local function put(path, bytes)
  assert(io.open(path, "wb")):write(bytes):close()
end

local function gzip(bytes)
  return (select(2, shell.run(bytes, "gzip")))
end

local function sha256(bytes)
  return select(2, shell.run(bytes, "sha256sum")):match "%x+"
end

-- A copy of a known set, under a name that no folder of the machine has.
local function invent(like)
  local set, folder, destination = catalogue.SETS[like], shell.folder(), catalogue.destination
  catalogue.SETS.toy = { title = "toy", parts = set.parts, batches = set.batches, downloads = {} }
  catalogue.destination = function() return folder end
  t.after(function() catalogue.SETS.toy, catalogue.destination = nil, destination end)
  return folder, catalogue.SETS.toy
end

local function idx_files(set)
  local train, test = set.parts.train, set.parts.test
  return { [train[1]] = IMAGES, [train[2]] = LABELS, [test[1]] = IMAGES, [test[2]] = LABELS }
end

local function serve(folder)
  local server =
    assert(core.spawn("", "python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", folder, "0"))
  t.after(function() server:kill() end)
  local said = ""
  while not said:find "port %d+ " do
    assert(not server:poll(0.05), "the server ended")
    said = said .. server:take_output()
  end
  return "http://127.0.0.1:" .. said:match "port (%d+)"
end

local fetch = require("frm.commands.data").fetch

t.case("IDX, plain or gzipped", function()
  local folder, set = invent "mnist"
  t.fails(function() frm.data.images "toy" end, "toy is missing", "frmlab data toy")
  for name, bytes in pairs(idx_files(set)) do
    if name:find "^train" then
      put(folder .. "/" .. name, bytes)
    else
      put(folder .. "/" .. name .. ".gz", gzip(bytes))
    end
  end
  local train, test = frm.data.images "toy", frm.data.images("toy", { part = "test", rows = 1 })
  t.close(train.y, { { 10 }, { 1 } })
  t.close(test.x, { { { { 0 }, { 0.2 }, { 0.4 } }, { { 0.6 }, { 0.8 }, { 1 } } } }, 1e-6)
  local path = folder .. "/" .. set.parts.train[1]
  for _, damaged in ipairs { IMAGES:sub(1, -2), string.pack(">I4I4I4I4", 0x803, 1 << 30, 1 << 30, 1 << 30) } do
    put(path, damaged)
    t.fails(function() frm.data.images "toy" end, path, "cut short")
  end
  put(path, "<html>")
  t.fails(function() frm.data.images "toy" end, path, "not an IDX file")
end)

t.case("CIFAR's planes become channels", function()
  local folder = invent "cifar10"
  local record = "\3" .. ("\255"):rep(1024) .. "\0\51" .. ("\0"):rep(1022) .. ("\102"):rep(1024)
  put(folder .. "/data_batch_1.bin", record:rep(2))
  put(folder .. "/data_batch_2.bin", record)
  put(folder .. "/test_batch.bin", record:sub(2))
  local data = frm.data.images "toy"
  t.close(data.y, { { 4 }, { 4 }, { 4 } })
  t.close(data.x:totable()[3][1][2], { 1, 0.2, 0.4 }, 1e-6)
  t.close(data.x:totable()[3][2][1], { 1, 0, 0.4 }, 1e-6)
  t.fails(function() frm.data.images("toy", { part = "test" }) end, "test_batch.bin", "cut short")
end)

t.case("a fetch keeps only files with the right checksum", function()
  local folder, set = invent "mnist"
  local served = shell.folder()
  local url = serve(served)
  for name, bytes in pairs(idx_files(set)) do
    table.insert(set.downloads, { name = name .. ".gz", sha256 = sha256(bytes) })
  end
  t.fails(function() fetch("toy", url) end, "cannot fetch " .. url, "404")
  for name in pairs(idx_files(set)) do put(served .. "/" .. name .. ".gz", gzip "something else") end
  t.fails(function() fetch("toy", url) end, "its SHA-256 is")
  t.equal(select(2, shell.run("", "ls", "-A", folder)), "")
  for name, bytes in pairs(idx_files(set)) do put(served .. "/" .. name .. ".gz", gzip(bytes)) end
  fetch("toy", url)
  t.close(frm.data.images("toy").y, { { 10 }, { 1 } })
end)

t.case("a fetched archive is unpacked", function()
  local _, set = invent "cifar10"
  local served = shell.folder()
  core.make_folder(served .. "/batches")
  for _, name in ipairs { "data_batch_1.bin", "test_batch.bin" } do
    put(served .. "/batches/" .. name, ("\7"):rep(3073))
  end
  t.equal(shell.run("", "tar", "-C", served, "-czf", served .. "/toy.tar.gz", "batches"), 0)
  set.downloads = { { name = "toy.tar.gz", archive = true, sha256 = sha256(shell.read(served .. "/toy.tar.gz")) } }
  fetch("toy", serve(served))
  t.close(frm.data.images("toy").y, { { 8 } })
end)

t.case("frmlab data lists what is present, and how to get the rest", function()
  local folder = shell.folder()
  core.make_folder(folder .. "/mnist")
  for name, bytes in pairs(idx_files(catalogue.SETS.mnist)) do put(folder .. "/mnist/" .. name, bytes) end
  local _, output = shell.run("", "env", "FRMLAB_DATA=" .. folder, "XDG_DATA_HOME=" .. folder, shell.frmlab, "data")
  t.contains(output, folder .. "/mnist", "run: frmlab data cifar10")
  t.contains(select(3, shell.call("data", "mnst")), "did you mean 'mnist'")
end)

t.finish()
