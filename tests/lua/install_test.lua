-- An installed copy, moved elsewhere, as its users meet it.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

if os.getenv "FRMLAB_SANITIZED" then
  print "skipped: a sanitized library cannot be loaded by other programs"
  os.exit(77)
end

local BUILD = shell.frmlab:match "(.*)/"
local SOURCE = select(2, shell.run("", "pwd", "-P")):gsub("\n$", "")

local function sh(folder, script)
  local status, output, errors = shell.run("", "env", "-C", folder, "-u", "LUA_PATH", "-u", "LUA_CPATH",
    "BUILD=" .. BUILD, "SOURCE=" .. SOURCE, "bash", "-ec", script)
  assert(status == 0, script .. "\n" .. output .. errors)
  return output
end

local function installed()
  local folder = shell.folder()
  sh(folder, 'cmake --install "$BUILD" --prefix "$PWD/first"; mv first moved')
  return folder
end

t.case("the program runs scenes, workers and help from its own files, and none from the current folder", function()
  local folder = installed()
  sh(folder, "mkdir -p frm support; for name in frm frm/text extra; do echo 'error \"planted\"' > $name.lua; done")
  t.contains(sh(folder, "moved/bin/frmlab run adaptations --jobs 2"), "adaptations")
  t.contains(sh(folder, "moved/bin/frmlab new mine; moved/bin/frmlab reference frm.fit"), "Fits a model")
  t.contains(sh(folder, [[echo 'frm.data.path "engel.csv", pcall(require, "extra")' | moved/bin/frmlab repl]]),
    folder .. "/moved/share/frmlab/scenes/data/engel.csv", "not found")
  t.equal(sh(folder,
    ("find moved -type l -lname '/*'; grep -rlI -e '%s' -e \"$PWD/first\" moved || true"):format(SOURCE .. "/")), "")
  t.contains(sh(folder, "cat moved/share/man/man1/frmlab.1 moved/share/man/man3/frmlab-lua.3"), ".TH FRMLAB 1",
    "frm.fit")
end)

t.case("the installed manual page and the completion know every flag", function()
  local folder = installed()
  local manual = sh(folder, "cat moved/share/man/man1/frmlab.1"):gsub("\\%-", "-")
  local offered = sh(folder, [[. moved/share/bash-completion/completions/frmlab; set +e; COMP_WORDS=(frmlab --)
    COMP_CWORD=1; _frmlab moved/bin/frmlab -- frmlab; echo "${COMPREPLY[*]} "]])
  local flags = 0
  for name in shell.read("src/cli/arguments.c"):match "} options%[%] = {(.-)};":gmatch '{"([%l-]+)"' do
    if name ~= "worker" and name ~= "piped" then -- which frmlab gives only to itself
      t.contains(manual, "--" .. name)
      t.contains(offered, "--" .. name .. " ")
      flags = flags + 1
    end
  end
  t.between(flags, 50, math.huge)
end)

t.case("the C example builds by pkg-config and by CMake, and agrees with frm.fit", function()
  local folder, data = installed(), frm.dataset { x = { 50, 80, 120, 200 }, y = { 190, 300, 390, 580 } }
  local output = sh(folder, [[
    library=$(dirname "$PWD"/moved/lib*/libfrm.so); examples=moved/share/doc/frmlab/docs/examples
    cc -Wall -Wextra -Werror $examples/line.c -o line $(pkg-config --cflags --libs $library/pkgconfig/frm.pc)
    cmake -S $examples -B built -DCMAKE_PREFIX_PATH="$PWD/moved" >&2; cmake --build built >&2
    LD_LIBRARY_PATH=$library ./line; built/line]])
  local count = 0
  for risk, offset, slope in output:gmatch "(%u+) (%S+) %+ (%S+) x" do
    local params = frm.fit(frm.linear(1), data, { risk = risk:lower() }).params
    t.close({ tonumber(offset), tonumber(slope) }, { params.intercept:item(), params.slopes:item() }, 1e-8)
    count = count + 1
  end
  t.equal(count, 4)
end)

t.case("libfrm exports just what its headers declare", function()
  local folder = installed()
  local exported = sh(folder, "nm -D --defined-only moved/lib*/libfrm.so | cut -d ' ' -f 3 | sort")
  t.contains(exported, "frm_tsne\n")
  t.equal(exported, sh(folder, [[gcc -Imoved/include -fsyntax-only -aux-info declared moved/include/frm/frm.h
    grep 'include/frm/.*extern' declared | grep -o 'frm_[a-z0-9_]* (' | tr -d ' (' | sort -u]]))
end)

t.case("a stock Lua can require it, also from a coroutine made earlier", function()
  local script = shell.write("stock.lua", [[
    local fit = coroutine.wrap(function(frm) return frm.fit(frm.linear(1),
      frm.dataset { x = { 1, 2, 4 }, y = { 3, 5, 9 } }, { rate = 0.1 }) end)
    print(("%.3f"):format(fit((require "frm")).params.slopes:item()), select(2, pcall(require("frm").linear, 0)))]])
  t.contains(sh(installed(), 'LUA_CPATH="moved/lib/lua/5.4/?.so" "$FRMLAB_LUA" ' .. script), "2.000", "stock.lua:3:")
end)

t.case("bash completes commands, scenes, knobs and flags", function()
  local folder = installed()
  local function offers(...)
    return sh(folder, ([[. moved/share/bash-completion/completions/frmlab; set +e; COMP_WORDS=(frmlab %s)
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _frmlab moved/bin/frmlab "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      echo "${COMPREPLY[*]}"]]):format(table.concat({ ... }, " ")))
  end
  t.equal(offers "pr", "projection pruning predict\n")
  t.equal(offers("run", "house", "sl"), "slope_noise=\n")
  t.equal(offers("run", "house", "--ha"), "--handout\n")
end)

t.case("zsh does too", function()
  local folder = installed()
  local screen = require("tui.terminal").open { folder = folder, shell = 'PATH="$PWD/moved/bin:$PATH" exec zsh -f' }
  screen:enter "fpath=($PWD/moved/share/zsh/site-functions $fpath); autoload compinit; compinit -u; echo re$((1))dy"
    :shows "re1dy"
  screen:type("frmlab ru\thou\tsl\t"):shows "frmlab run house slope_noise="
end)

t.case("the Debian package names its libraries, and what is in it runs", function()
  if os.getenv "CONDA_PREFIX" or shell.run("", "sh", "-c", "command -v dpkg-shlibdeps") ~= 0 then
    return print "skipped, as this build is not on Debian's libraries"
  end
  local folder = shell.folder()
  local finds_libraries = os.getenv "FRMLAB_THOROUGH" -- dpkg takes twenty seconds over that
  local output = sh(folder, "scan=" .. (finds_libraries and "ON" or "OFF") .. ";" .. [[
    # Told that the build is Ninja's, CPack does not run it again under the other tests.
    cpack --config "$BUILD/CPackConfig.cmake" -D CPACK_CMAKE_GENERATOR=Ninja -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=$scan \
      -B . >&2
    dpkg-deb -f frmlab_*.deb Depends Recommends
    dpkg-deb -x frmlab_*.deb root; root/usr/bin/frmlab run house seeds=200
    for part in lua scenes; do diff -r "$SOURCE/$part" root/usr/share/frmlab/$part; done
    diff -r "$SOURCE/docs" root/usr/share/doc/frmlab/docs; ls root/usr/share/doc/frmlab]])
  if finds_libraries then t.contains(output, "libopenblas0", "liblua5.4", "libreadline", "libutf8proc", "libsixel") end
  t.contains(output, "libcairo2", "gnuplot", "FRM is better", "CHANGELOG.md")
end)

t.finish()
