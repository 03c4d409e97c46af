-- Exports as sets, destinations that cannot be written, and what the environment must not change.
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local ENGEL = frm.data.path "engel.csv"

local SCENE = [[
local function pane(name)
  return { name = name, draw = function(run)
    return frm.figure { { kind = "points", x = frm.range(run.knobs.n), y = frm.range(run.knobs.n) } }
  end }
end
frm.scene {
  name = "dots", knobs = { { name = "n", default = 3, min = 1, max = 9999, step = 1 } },
  panes = { pane "a", pane "b" }, setup = function() io.stderr:write "working\n" end,
  lesson = { { text = "One.", pane = "a" }, { text = "Two.", pane = "b" } },
}]]

-- Every name in the folder, with a hash of what a regular file holds.
local function contents(folder)
  local script = [[cd "$1" && ls -A && find . -type f -exec cksum {} + | sort]]
  return (select(2, shell.run("", "sh", "-c", script, "sh", folder)))
end

local function export(scene, folder, ...)
  return shell.call("run", scene, "--out", folder, "--format", "svg", "--force", ...)
end

t.case("when the disk fills at the last file, an export or a handout leaves the earlier set whole", function()
  local scene = shell.write("dots.lua", SCENE)
  for last, flags in pairs { ["dots.sh"] = {}, ["dots-lesson.md"] = { "--handout" } } do
    local folder = shell.folder()
    t.equal(export(scene, folder, table.unpack(flags)), 0)
    shell.run("", "ln", "-sf", "/dev/full", folder .. "/" .. last)
    local before = contents(folder)
    local status, _, errors = export(scene, folder, "n=5", table.unpack(flags))
    t.equal(status, 1)
    t.contains(errors, last, "No space left")
    t.equal(contents(folder), before)

    os.remove(folder .. "/" .. last)
    t.equal(export(scene, folder, "n=5", table.unpack(flags)), 0)
    local fresh = shell.folder()
    export(scene, fresh, "n=5", table.unpack(flags))
    local picture = flags[1] and "/dots-lesson-step1.svg" or "/dots-a.svg"
    t.equal(shell.read(folder .. picture), shell.read(fresh .. picture))
    t.lacks(contents(folder), ".part")
  end
end)

t.case("without gnuplot, new scripts never stand beside earlier pictures", function()
  local scene = shell.write("dots.lua", SCENE)
  local folder = shell.folder()
  export(scene, folder)
  local before = contents(folder)
  local status, _, errors = shell.run("", "env", "PATH=" .. shell.folder(), shell.frmlab, "run", scene, "n=5", "--out",
    folder, "--format", "svg", "--force")
  t.equal(status, 1)
  t.contains(errors, "earlier figures", "are kept", "install")
  t.equal(contents(folder), before)
end)

t.case("a destination that cannot be written is refused before the work", function()
  local scene = shell.write("dots.lua", SCENE)
  local folder = shell.folder()
  local too_long = folder .. "/" .. ("x"):rep(300)
  for _, words in ipairs {
    { "run", scene, "--out", scene }, { "run", scene, "--out", scene .. "/deeper/figures" },
    { "run", scene, "--out", "/proc/frmlab" }, { "run", scene, "--gif", "--out", "/proc" },
    { "run", scene, "--out", too_long }, { "run", scene, "--journal", scene .. "/journal" },
    { "fit", ENGEL, "--y", "foodexp", "--out", scene }, { "fit", ENGEL, "--y", "foodexp", "--save", folder },
    { "fit", ENGEL, "--y", "foodexp", "--save", "/proc/m.json" },
    { "fit", ENGEL, "--y", "foodexp", "--save", too_long },
  } do
    local status, output, errors = shell.call(table.unpack(words))
    t.equal(status, 1)
    t.equal(output, "")
    t.contains(errors, "cannot", words[#words])
    t.lacks(errors, "working")
  end
  t.equal(shell.call("fit", ENGEL, "--y", "nothing", "--out", folder .. "/new", "--save", folder .. "/m.json"), 1)
  t.equal(contents(folder), "")
end)

t.case("--save and --out write their files though the reader of the report has left", function()
  local folder = shell.folder()
  local script = [[cd "$1" && mkfifo pipe && exec 3<>pipe 4>pipe 3<&- &&
    env --default-signal=PIPE "$2" fit "$3" --y foodexp --cv 0 --save m.json --out . --format svg >&4; exit $?]]
  local status, _, errors = shell.run("", "sh", "-c", script, "sh", folder, shell.frmlab, ENGEL)
  assert(status == 141, errors) -- as any program whose reader has left
  t.equal(frm.json.decode(shell.read(folder .. "/m.json")).y, "foodexp")
  t.equal(core.path_kind(folder .. "/fit.svg"), "file")
end)

t.case("a saved model may start with a byte-order mark, and a field that it lacks is named", function()
  local rows = shell.write("rows.csv", "income\n1000\n")
  for kind, fields in pairs {
    linear = { "deviation", "intercept", "kind", "method", "spare_rows", "erm", "low", "labels", "y" },
    formula = { "formula", "inputs" },
  } do
    local path = ("tests/formats/%s-1.json"):format(kind)
    local marked = shell.write("m.json", "\239\187\191" .. shell.read(path))
    t.equal(shell.succeed("predict", marked, rows), (shell.succeed("predict", path, rows)))
    for _, field in ipairs(fields) do
      local lacking = shell.read(path):gsub('"' .. field .. '":', '"other":')
      local status, output, errors = shell.call("predict", shell.write("m.json", lacking), rows)
      t.close({ status, #output }, { 1, 0 })
      t.contains(errors, "m.json is damaged", field .. " ")
    end
  end
end)

t.case("where no journal can be kept, a sweep runs and says that it cannot resume", function()
  local script = shell.write("sweep.lua", [[
    local sweep = frm.sweep { name = "tiny", seeds = 3, trial = function() io.write "trial " return { v = 1 } end }
    sweep:run()
    print "done"]])
  local status, output, errors = shell.run("", "env", "XDG_STATE_HOME=" .. script, shell.frmlab, "run", script,
    "--jobs", "1")
  assert(status == 0, errors)
  t.equal(output, "trial trial trial done\n")
  t.equal(select(2, errors:gsub("cannot resume", "")), 1)
end)

-- Its numbers have a decimal comma, and its alphabet runs a, B, c.
local COMMA_LOCALE = [[
LC_NUMERIC
decimal_point ","
thousands_sep "."
grouping 3
END LC_NUMERIC
LC_COLLATE
order_start forward
<U0061>
<U0042>
UNDEFINED
order_end
END LC_COLLATE
]]

t.case("numbers, figures and the order of parameters are the same after os.setlocale", function()
  local locales = shell.folder()
  shell.run(COMMA_LOCALE, "sh", "-c", 'localedef --force "$1"', "sh", locales .. "/comma")
  if not core.path_kind(locales .. "/comma/LC_NUMERIC") then return print "skipped: localedef made no locale" end
  local script = shell.write("numbers.lua", [[
    local locale, folder = ...
    assert(os.setlocale(locale, "numeric") and os.setlocale(locale, "collate"))
    local figure = frm.figure { { kind = "line", x = { 0.25, 0.5 }, y = { 1.5, 2.5 } } }
    print(io.open(figure:save(folder .. "/f.svg")):read "a")
    frm.plot(figure)
    print(frm.tensor { 0.5 }, frm.json.encode { 0.5 }, frm.json.decode "0.5", frm.formula "0.5 * a + B * x")]])
  local function under(locale)
    local status, output, errors = shell.run("", "env", "LOCPATH=" .. locales, shell.frmlab, "run", script, locale,
      shell.folder())
    assert(status == 0, errors)
    return output
  end
  t.equal(under "comma", under "C")
end)

t.finish()
