-- Memory limits, and the check of the layers' order.
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function limited(code, limit)
  return shell.call("run", shell.write("script.lua", code), "--max-memory", limit or "64M")
end

t.case("tensors and Lua's heap count together", function()
  local TENSOR, STRING = "local a = frm.rng():uniform { 5000000 } ", "local b = ('x'):rep(20000000) "
  t.equal(limited(TENSOR), 0)
  t.equal(limited(STRING), 0)
  for _, code in ipairs { TENSOR .. STRING, STRING .. "local c = b .. 'y' " .. TENSOR,
    "local all = {} for i = 1, 1e9 do all[i] = ('x'):rep(1000) end" } do
    local status, _, errors = limited(code)
    t.equal(status, 1)
    t.contains(errors, "memory", "--max-memory")
  end
end)

t.case("garbage does not count, and an absurd tensor is refused at once", function()
  t.equal(limited "local a = frm.rng():uniform(4e6) for _ = 1, 300 do local _ = a:slice(1, 1, 1000000) + 1 end", 0)
  t.fails(function() frm.rng():uniform { 1000000, 1000000 } end, "out of memory")
  local ones, most = frm.rng():uniform { 131072 }, 0
  for _ = 1, 2000 do most = math.max(most, ones + 1 and core.memory()) end
  t.between(most, 0, 64 * 2 ^ 20)
end)

t.case("a limit that is no size is refused", function()
  for _, limit in ipairs { "lots", "-1G", "12Q", "1k" } do
    local status, _, errors = limited("", limit)
    t.equal(status, 2)
    t.contains(errors, "--max-memory", limit)
  end
end)

t.case("the check of the layers passes here, and catches an include that goes the wrong way", function()
  t.equal(shell.run("", ".ci/layers"), 0)
  local folder = shell.folder()
  core.make_folder(folder .. "/include")
  core.make_folder(folder .. "/src/tensor")
  core.write_file(folder .. "/src/tensor/a.c", '#include "base/context.h"\n#include "frm/table.h"\n')
  local status, _, errors = shell.run("", ".ci/layers", folder)
  t.equal(status, 1)
  t.contains(errors, "src/tensor/a.c:2: tensor may not use io")
end)

t.finish()
