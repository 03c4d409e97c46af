-- ./run on systems other than Debian, with stand-ins for their programs.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"

local CONFIGURES = 'echo "$CMAKE_PREFIX_PATH" >"$HOME/searched"; case $1 in --build) printf "#!/bin/sh\\necho started" '
  .. '>"$2/frmlab"; chmod +x "$2/frmlab";; esac'
local LACKS_A_LIBRARY = 'echo "Could NOT find BLAS"; exit 1'

-- Runs it with only these programs, and the few that any system has.
local function run_with(programs, ...)
  local home = shell.folder()
  core.make_folder(home .. "/bin")
  for name, script in pairs(programs) do core.write_file(home .. "/bin/" .. name, "#!/bin/sh\n" .. script) end
  shell.run("", "sh", "-c", 'cd "$0/bin"; chmod +x *; for name in dirname mkdir cat getconf chmod; do '
    .. 'ln -s "$(command -v $name)" .; done', home)
  local status, output, errors = shell.run("", "env", "-i", "HOME=" .. home, "PATH=" .. home .. "/bin",
    "FRMLAB_BUILD=" .. home .. "/build", "/bin/sh", "./run", ...)
  return status, output .. errors, home
end

t.case("where CMake finds everything, no package is asked for", function()
  local status, said = run_with { cmake = CONFIGURES, dnf = "exit 1", gnuplot = "" }
  t.equal(status, 0)
  t.contains(said, "started")
  t.lacks(said, "dnf")
end)

t.case("where it does not, its reason is shown with the system's own command", function()
  for manager, expected in pairs {
    dnf = { "sudo dnf install gcc", "openblas-devel", "libcmocka-devel" },
    pacman = { "sudo pacman -S --needed gcc", "lua54", "cmocka" },
    brew = { "brew install cmake", "lua@5.4", "cmocka" },
  } do
    local programs = { cmake = LACKS_A_LIBRARY, [manager] = "" }
    local status, said = run_with(programs)
    t.equal(status, 1)
    t.contains(said, "Could NOT find BLAS", expected[1], expected[2], "environment.yml")
    t.lacks(said, "cmocka")
    t.contains(select(2, run_with(programs, "test")), expected[3])
  end
end)

t.case("Homebrew's hidden libraries are searched", function()
  local _, _, home = run_with { cmake = CONFIGURES, brew = "echo /opt/brew" }
  t.contains(shell.read(home .. "/searched"), "/opt/brew/opt/readline", "/opt/brew/opt/lua@5.4")
end)

t.case("CMake refuses Lua 5.5", function()
  local folder = shell.folder()
  core.write_file(folder .. "/lua5.4.pc", "Name: Lua\nDescription: Lua\nVersion: 5.5.0\n")
  local command = 'PKG_CONFIG_PATH="$0:${PKG_CONFIG_PATH:-}" cmake -S . -B "$0"'
  local status, _, errors = shell.run("", "sh", "-c", command, folder)
  t.equal(status, 1)
  t.contains(errors, "needs Lua 5.4", "5.5.0")
end)

t.finish()
