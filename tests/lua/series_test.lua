-- frmlab fit --time
local frm = require "frm"
local shell = require "support.shell"
local simulated = require "support.simulated_tables"
local t = require "support.test"

local function fit(path, ...)
  return frm.json.decode((shell.succeed("fit", path, "--json", "--y", "y", "--x", "x", ...)))
end

local function series_of(order, spell)
  local lines = { "t,x,y" }
  for _, time in ipairs(order:totable()) do
    local x = math.sin(time / 9) + math.sin(time ^ 2)
    local y = 1 + 2 * x + math.sin(time / 5) + 0.5 * math.cos(time / 13) + math.sin(time ^ 1.5)
    lines[#lines + 1] = ("%s,%.17g,%.17g"):format(spell and spell(time) or time, x, y)
  end
  return shell.write("series.csv", table.concat(lines, "\n"))
end

local function as_date(time)
  return os.date("!%Y-%m-%d", math.floor(1e9 + 86400 * time))
end

t.case("standard errors are statsmodels' Newey-West, and folds look only back, in any order of the rows", function()
  for _, path in ipairs { series_of(frm.range(200)), series_of(frm.rng(1):permutation(200), as_date) } do
    local result = fit(path, "--time", "t")
    t.equal(result.time.window, 20)
    t.close(result.time.correlation, 0.5957936271165545, 1e-10)
    local errors = result.methods.erm.standard_errors
    t.close({ errors["(intercept)"] * 0.9, errors.x * 0.9 }, { 0.1779598369064241, 0.15572640654291925 }, 1e-9)
    t.equal(result.degrees_of_freedom, 15)
    t.close(result.cross_validation.means.erm.squared_error, 1.40138356917211, 1e-10)
  end
end)

t.case("a series without --time gets a note, and a shuffled one does not", function()
  t.contains(table.concat(fit(series_of(frm.range(200)), "--cv", "0").notes), "add --time")
  t.lacks(table.concat(fit(series_of(frm.rng(1):permutation(200)), "--cv", "0").notes), "--time")
end)

t.case("rows of one time stay together, and too few times are refused", function()
  local in_sevens = series_of(frm.range(200), function(time) return (time + 6) // 7 end)
  t.equal(fit(in_sevens, "--time", "t", "--cv", "50").cross_validation.folds, 14)
  local status, _, errors = shell.call("fit", series_of(frm.range(200), function(time) return time % 3 end),
    "--y", "y", "--time", "t")
  t.equal(status, 1)
  t.contains(errors, "at least 8 different times", "has 3")
end)

t.case("intervals hold the later rows of a random walk, which those for separate rows miss", function()
  local _, with_time = simulated.series({ rows = 200, memory = 1 }, 25, frm.rng(4))
  local _, without = simulated.series({ rows = 200, memory = 1, unordered = true }, 25, frm.rng(4))
  t.between(with_time, 0.78, 0.98)
  t.between(without, 0, 0.7)
end)

t.case("predict widens a saved series' intervals with the distance, and says where it guesses", function()
  local later = shell.write("later.csv", "t\n50\n101\n130\n900\n")
  local output, notes = shell.succeed("predict", "tests/formats/series-4.json", later, "--method", "erm")
  local widths = {}
  for low, high in output:gmatch "\n%d+,[^,]+,([^,]+),([^,\n]+)" do widths[#widths + 1] = high - low end
  t.between(widths[2] / widths[1], 1.5, 10)
  t.between(widths[3] / widths[2], 1.5, 10)
  t.contains(notes, "1 row, the first at line 5")
end)

t.finish()
