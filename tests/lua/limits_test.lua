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
  t.equal(limited "local a = frm.rng():uniform(4e6) for _ = 1, 30 do local _ = a:slice(1, 1, 1000000) + 1 end", 0)
  t.equal(limited "for _ = 1, 3 do local a = frm.rng():uniform(5e6) collectgarbage() a = a:sum() end", 0)
  t.fails(function() frm.rng():uniform { 1000000, 1000000 } end, "out of memory")
  t.fails(function() frm.zeros { 1e12 } end, "out of memory")
end)

t.case("so is a header that claims one", function()
  local npy = "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000, 1000000), }\n"
  local header = '{"a":{"dtype":"F64","shape":[1000000,1000000],"data_offsets":[0,8]}}'
  local claim = "do not make shape [1000000, 1000000]"
  t.fails(function() frm.load(shell.write("a.npy", "\x93NUMPY\1\0" .. ("<s2"):pack(npy))) end, "a.npy", claim)
  t.fails(function() frm.load(shell.write("a.safetensors", ("<s8d"):pack(header, 0))) end, "a.safetensors", claim)
  t.fails(function() core.read_images(shell.write("a.idx", (">I4I4I4"):pack(0x802, 1e6, 1e6)), "idx", 9) end, claim)
end)

-- The sanitizers keep freed memory, and map terabytes.
if not os.getenv "FRMLAB_SANITIZED" then
  t.case("making and dropping 100,000 tensors, every twentieth of a megabyte, holds memory flat", function()
    local function peak() return tonumber(shell.read "/proc/self/status":match "VmHWM:%s*(%d+)") / 1024 end
    local early
    for i = 1, 100000 do
      local _ = frm.full({ i % 20 == 0 and 131072 or 2048 }, i)
      early = i == 1000 and peak() or early
    end
    t.between(peak(), early, math.min(early + 4, 64))
  end)

  t.case("under any ulimit it works or says why, and never hangs", function()
    local script = shell.write("script.lua", "local a = frm.eye(300) print(a:matmul(a):sum():item()) frm.ones { 1e8 }")
    for _, setting in ipairs { { "-v" }, { "-d" }, { "-v", "OPENBLAS_NUM_THREADS=2" } } do
      local worked, refused = false, false
      for megabytes = 70, 450, 20 do
        local command = ('ulimit %s %d; exec env -u OPENBLAS_NUM_THREADS %s "$@"'):format(setting[1], megabytes * 1024,
          setting[2] or "")
        local status, output, errors = shell.run("", "sh", "-c", command, "sh", shell.frmlab, "run", script)
        t.equal(status, 1)
        -- Newer versions of OpenBLAS take more than was foreseen, and then they or the system refuse.
        local was_late = errors:find "^OpenBLAS error: Memory allocation" or errors:find "system refused it; see ulimit"
        if not was_late then t.contains(errors, output == "300.0\n" and "out of memory" or "raise it to") end
        worked, refused = worked or output ~= "", refused or output == ""
      end
      assert(worked and refused)
    end
  end)
end

t.case("a long run in frm.explore keeps a short path, with its start and its end", function()
  local explore = require "frm.scene.panes.explore"
  local run = {
    model = frm.linear(1), data = frm.dataset { x = { 1, 2, 4 }, y = { 3, 5, 9 } }, knobs = { across = 1, up = 2 },
  }
  explore.begin(run, { rate = 1e-5, steps = 1 << 40 }, { "erm" })
  local solver, path = run.trainings.erm.solver, run.paths.erm
  solver.total = nil -- a step to a frame
  for _ = 1, 2000 do
    explore.step(run)
    t.between(#path, 2, 256)
    t.equal(path[#path][1]:item(), solver:parameters()[1]:item())
  end
  t.close(path[1], { 0, 0 }, 0)
  t.close(path[3] - path[2], path[2] - path[1], 0.01)
end)

t.case("a large model's path is shorter still, and is drawn through the chosen parameters", function()
  local explore = require "frm.scene.panes.explore"
  local x = frm.rng(1):normal { 3, 300 }
  local run = {
    model = frm.linear(300), data = frm.dataset { x = x, y = { 3, 5, 9 } },
    knobs = { across = 7, up = 200, contour = "erm" },
  }
  explore.begin(run, { rate = 1e-5, steps = 1 << 40 }, { "erm" })
  run.trainings.erm.solver.total = nil
  for _ = 1, 200 do
    explore.step(run)
    t.between(#run.paths.erm, 2, 64)
  end
  local line, theta = explore.panes.parameters.draw(run)[1], run.paths.erm[#run.paths.erm]
  t.close(frm.concat { line.x[#line.x], line.y[#line.y] }, theta:take { 7, 200 }, 0)
end)

t.case("frames of a long run are shorter beside FRM's dearer steps, and the risks keep in step", function()
  local explore = require "frm.scene.panes.explore"
  local x = frm.rng(1):normal { 200, 1 }
  local function steps_after_frames(risks)
    local run = { model = frm.nn.mlp { 1, 32, 32, 1 }, data = frm.dataset { x = x, y = x:sin() } }
    explore.begin(run, { optimizer = "adam", rate = 1e-3, batch = 16, steps = 1 << 40 }, risks)
    for _ = 1, 35 do explore.step(run) end
    return run.trainings.erm:steps(), run.trainings.frm and run.trainings.frm:steps()
  end
  local beside, functional = steps_after_frames { "erm", "frm" }
  t.equal(beside, functional)
  t.between(beside, 35, steps_after_frames { "erm" } / 2)
end)

t.case("a limit that is no size is refused", function()
  for _, limit in ipairs { "lots", "-1G", "12Q", "1k" } do
    local status, _, errors = limited("", limit)
    t.equal(status, 2)
    t.contains(errors, "--max-memory", limit)
  end
end)

t.case("the check of the layers passes here, and catches each use that goes the wrong way", function()
  t.equal(shell.run("", ".ci/layers"), 0)
  local folder = shell.folder()
  core.make_folder(folder .. "/include")
  core.make_folder(folder .. "/src/tensor")
  core.write_file(folder .. "/src/tensor/a.c", '#include "base/context.h"\n#include "frm/table.h"\n')
  core.make_folder(folder .. "/lua/frm/data")
  core.write_file(folder .. "/lua/frm/data/a.lua", 'require "frm.base.text"\nrequire("frm.fit")\nrequire "frm"\n')
  core.make_folder(folder .. "/scenes")
  core.write_file(folder .. "/scenes/a.lua", 'require "a.lesson"\nrequire "frm.base.text"\nrequire "b.lesson"\n')
  local status, _, errors = shell.run("", ".ci/layers", folder)
  t.equal(status, 1)
  t.contains(errors, "src/tensor/a.c:2: tensor may not use io", "data/a.lua:2: data may not use fit", "data/a.lua:3:",
    "scenes/a.lua:2: a scene may require only", "scenes/a.lua:3:")
  t.lacks(errors, ":1:")
end)

t.case("OpenBLAS gets one thread, and the program keeps all of its cores", function()
  local function cores_in(status) return assert(status:match "Cpus_allowed_list:%s*(%S+)") end
  local script = shell.write("status.lua", 'print(io.open("/proc/self/status"):read "a")')
  local function without_a_setting(...)
    return select(2, shell.run("", "env", "-u", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS=2", shell.frmlab, ...))
  end
  local parent = assert(io.open "/proc/self/status"):read("a"):match "PPid:%s*(%d+)"
  local parents_status = assert(io.open("/proc/" .. parent .. "/status")):read "a"
  t.equal(cores_in(without_a_setting("run", script)), cores_in(parents_status))
  t.contains(without_a_setting "doctor", " 1 thread")
end)

t.finish()
