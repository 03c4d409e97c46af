-- frmlab on OpenBLAS's OpenMP build, which ignores OPENBLAS_NUM_THREADS.
local shell = require "support.shell"
local t = require "support.test"

-- .ci/install-tools unpacks the build there, so that the system's default stays as it is.
local _, found = shell.run("", "sh", "-c",
  'ls -d "$PWD"/build-tools/openmp/usr/lib/*/openblas-openmp /usr/lib/*/openblas-openmp')
local folder = found:match "[^\n]+"
if not folder then
  print "skipped: Debian's libopenblas0-openmp is not here; .ci/install-tools fetches it"
  os.exit(77)
end

-- A hang ends as a failure.
local function run(settings, ...)
  local command = ('%s LD_LIBRARY_PATH="$0" exec timeout -s KILL 120 "$@"'):format(settings)
  return shell.run("", "env", "-u", "OPENBLAS_NUM_THREADS", "-u", "OMP_NUM_THREADS", "sh", "-c", command, folder, ...)
end

local function doctor(settings)
  return (select(2, run(settings, shell.frmlab, "doctor")))
end

t.case("one thread is the default, and OPENBLAS_NUM_THREADS alone asks for more", function()
  t.contains(doctor "", "USE_OPENMP", " 1 thread")
  t.contains(doctor "OMP_NUM_THREADS=2", " 1 thread")
  local cores = tonumber((select(2, shell.run("", "nproc"))))
  if cores > 1 then t.contains(doctor "OPENBLAS_NUM_THREADS=2 OMP_NUM_THREADS=1", " 2 threads") end
end)

t.case("a long factorization after a large product ends, with any number of threads", function()
  local script = shell.write("script.lua", [[
    local a = frm.rng(1):normal { 520, 520 }
    local gram = a:matmul(a:transpose())
    print(("%.6f"):format((gram:eigh():sum() / a:square():sum()):item()))]])
  for _, settings in ipairs { "", "OPENBLAS_NUM_THREADS=2" } do
    local status, output = run(settings, shell.frmlab, "run", script)
    t.equal(status, 0)
    t.equal(output, "1.000000\n")
  end
end)

-- The sanitizers map terabytes.
if not os.getenv "FRMLAB_SANITIZED" then
  t.case("under any ulimit it works or says why", function()
    local script = shell.write("script.lua", "local a = frm.eye(300) print(a:matmul(a):sum():item())")
    for _, threads in ipairs { 1, 2 } do
      local outcomes = {}
      for megabytes = 100, 700, 40 do
        local settings = ("ulimit -v %d; OPENBLAS_NUM_THREADS=%d"):format(megabytes * 1024, threads)
        local status, output, errors = run(settings, shell.frmlab, "run", script)
        t.contains(output .. errors, status == 0 and "300.0" or "raise it to")
        outcomes[status] = true
      end
      assert(outcomes[0] and outcomes[1])
    end
  end)
end

t.finish()
