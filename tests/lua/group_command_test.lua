-- frmlab fit --group, and predict on what it saves.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local AMES = { "scenes/data/ames.csv", "--y", "price", "--x", "area", "--group", "neighbourhood" }

local function fit_json(...)
  return frm.json.decode((shell.succeed("fit", "--json", ...)))
end

local function write_table(rows, row_of)
  local lines = { "g,x,y" }
  for i = 1, rows do lines[i + 1] = table.concat({ row_of(i) }, ",") end
  return shell.write("groups.csv", table.concat(lines, "\n") .. "\n")
end

local function predictions(model, rows, ...)
  local output, notes = shell.succeed("predict", model, shell.write("new.csv", rows), ...)
  local parsed = {}
  for value, lower, upper in output:gmatch "\n%d+,([^,]*),([^,]*),([^\n]*)" do
    table.insert(parsed, { tonumber(value), tonumber(lower), tonumber(upper) })
  end
  return parsed, notes
end

t.case("the report sets grouped FRM beside least squares and intercepts, on both kinds of folds", function()
  local found = fit_json("--repeats", "1", table.unpack(AMES))
  local means = found.cross_validation.means
  t.equal(found.verdict.method, "grouped")
  t.between(means.grouped.squared_error / means.erm.squared_error, 0.42, 0.46)
  t.between(means.grouped.squared_error / means.intercepts.squared_error, 0.82, 0.86)
  t.between(means.grouped.coverage, 0.87, 0.93)
  t.between(found.new_groups.means.grouped.squared_error / found.new_groups.means.erm.squared_error, 0.9, 1.2)
  t.equal(found.methods.grouped.groups.Green_Hills.rows, 2)
  t.between(found.methods.erm.standard_errors.area, 15, 20) -- it is 3.7 if the rows are taken to be separate
  t.contains(shell.succeed("fit", "--cv", "0", "--full", table.unpack(AMES)), "in 28 groups", "Green_Hills")
end)

t.case("predict gives what frm.fit does, for known groups and new ones", function()
  local path = shell.folder() .. "/model.json"
  shell.succeed("fit", "--cv", "0", "--save", path, table.unpack(AMES))
  local rows, notes = predictions(path, "neighbourhood,area\nOld_Town,1500\nMars,1500\n,1500\n", "--method", "grouped")
  local data = frm.data.csv(AMES[1], { x = "area", y = "price", group = "neighbourhood" })
  local fit = frm.fit(frm.linear(1), data, { risk = "grouped" })
  local names = { "Old_Town", "Mars" }
  local lower, upper = fit:interval({ 1500, 1500 }, 0.9, names)
  t.close({ rows[1], rows[2] }, frm.concat({ fit:predict({ 1500, 1500 }, names), lower, upper }, 2), 1e-6)
  t.equal(rows[3][1], nil)
  t.contains(notes, "never saw the group of 1 row, the first at line 3", "line 4")
  t.equal(#predictions(path, "area\n1500\n", "--method", "erm"), 1)
  t.contains(select(3, shell.call("predict", path, shell.write("a.csv", "area\n1\n"), "--method", "grouped")),
    "neighbourhood")
end)

t.case("a model in format 3 opens", function()
  local rows = predictions("tests/formats/grouped-3.json", "hours,school\n1,East\n", "--method", "grouped")
  t.close(rows[1][1], 52.06387107773719, 1e-4) -- from the reference
end)

t.case("the gain is credited to intercepts when only they differ, and to nothing when nothing does", function()
  local rng = frm.rng(1)
  local x, noise, offsets = rng:normal(400):totable(), rng:normal(400):totable(), rng:normal(20):totable()
  local function verdict(size)
    local path = write_table(400, function(i) return i % 20, x[i], x[i] + noise[i] + size * offsets[i % 20 + 1] end)
    return fit_json(path, "--y", "y", "--group", "g", "--repeats", "1").verdict.method
  end
  t.equal(verdict(2), "intercepts")
  t.equal(verdict(0), "erm")
end)

t.case("there may be more groups than a column may have categories, and numbers name them too", function()
  local function spelled(i) return i % 2 == 0 and i // 3 or ("%d.0"):format(i // 3) end
  local path = write_table(4500, function(i) return spelled(i - 1), math.sin(i), (i - 1) // 3 % 7 + math.cos(i) / 9 end)
  local data = frm.data.csv(path, { y = "y", group = "g" })
  t.equal(#data.group_names, 1500)
  t.equal(table.concat(data.x_names), "x")
  t.equal(data.group_names[data.group[4500]:item()], "1499")
  local own = fit_json(path, "--y", "y", "--group", "g", "--cv", "0").methods.grouped.groups["1499"]
  t.close(own.coefficients["(intercept)"], 1499 % 7, 0.1)
end)

t.case("a column that cannot name groups is refused with the reason", function()
  local function refused(group_of, expected, ...)
    local path = write_table(12, function(i) return group_of(i), i % 5, i end)
    local status, _, errors = shell.call("fit", path, "--y", "y", ...)
    t.equal(status, 1)
    t.contains(errors, expected)
  end
  refused(function() return "a" end, "column 'g' puts every row in one group", "--group", "g")
  refused(function(i) return "p" .. i end, "column 'g' gives every row a group of its own", "--group", "g")
  refused(function(i) return i == 5 and "north" or i % 2 == 0 and "North" or "South" end, "is nearly", "--group", "g")
  refused(function(i) return i % 2 end, "cannot be an input too", "--group", "g", "--x", "x,g")
  refused(function(i) return i % 2 end, "is the target", "--group", "y")
  local path = shell.folder() .. "/model.json"
  shell.succeed("fit", "scenes/data/engel.csv", "--y", "foodexp", "--cv", "0", "--save", path)
  t.contains(select(3, shell.call("predict", path, "scenes/data/engel.csv", "--method", "grouped")), "without --group")
end)

t.finish()
