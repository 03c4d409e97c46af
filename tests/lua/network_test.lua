-- frmlab fit --network, on tables whose truth is known.
local choose_form = require "frm.analysis.form"
local frm = require "frm"
local methods = require "frm.analysis.methods"
local shell = require "support.shell"
local t = require "support.test"

local NOISE = 30

local function wave(a, b) return 5000 + 200 * math.sin(3 * a) + 100 * a * b end
local function plane(a, b) return 5000 + 200 * a - 100 * b end

-- The columns have very different scales, and lie far from 0.
local function table_of(truth, rows, seed)
  local rng, lines, ys = frm.rng(seed), { "a,b,y" }, {}
  local draws = rng:normal { rows }:totable()
  for i, point in ipairs(rng:uniform({ rows, 2 }, -1, 1):totable()) do
    ys[i] = truth(point[1], point[2]) + NOISE * draws[i]
    lines[i + 1] = ("%.17g,%.17g,%.17g"):format(2000 + 10 * point[1], point[2] / 1000, ys[i])
  end
  return shell.write("table.csv", table.concat(lines, "\n")), frm.tensor(ys)
end

t.case("a saved network comes near the noise on new rows, and every method's intervals cover", function()
  local model = shell.folder() .. "/model.json"
  local found = frm.json.decode((shell.succeed("fit", table_of(wave, 300, 1), "y ~ .", "--network", "6,3", "--cv", "3",
    "--json", "--save", model)))
  t.between(found.cross_validation.means.erm.squared_error / NOISE ^ 2, 0.9, 1.4)
  t.contains(found.notes[1], "a straight line's is")
  t.lacks(found.notes[1], "without --network")
  local path, y = table_of(wave, 2000, 2)
  for _, method in ipairs(methods.RISKS) do
    local output, rows = shell.succeed("predict", model, path, "--method", method), {}
    for value, low, high in output:gmatch "\n%d+,(.-),(.-),([^\n]*)" do
      table.insert(rows, { tonumber(value), tonumber(low), tonumber(high) })
    end
    local columns = frm.tensor(rows):transpose()
    t.between((y - columns[1]):square():mean():item() / NOISE ^ 2, 0.9, 1.3)
    t.between((y:ge(columns[2]) * y:le(columns[3])):mean():item(), 0.86, 0.94)
  end
end)

t.case("with more weights than rows, and no curve to find, it does about as well as the line", function()
  local output = shell.succeed("fit", table_of(plane, 50, 3), "--y", "y", "--network", "8,4", "--cv", "5", "--repeats",
    "1", "--json")
  local note = frm.json.decode(output).notes[1]
  local of_network, of_line = note:match "error is ([%d.]+), and a straight line's is ([%d.]+)"
  t.between(tonumber(of_network) / tonumber(of_line), 0.9, 1.15)
  t.contains(note, "without --network")
end)

t.case("a fold does not start from the fit to all rows", function()
  local form, data = choose_form { operands = { (table_of(wave, 60, 4)) }, y = "y", network = "3" }
  local function fitted(rows, start)
    return methods.all(form, rows, { pooled = { "erm" }, start = start }).erm.coefficients
  end
  local fold = data:take(frm.range(40))
  local first = fitted(fold)
  t.equal(fitted(fold, fitted(data)), first)
end)

t.case("rows of little weight hardly move it", function()
  local lines = { "x,w,y" }
  for i = 1, 60 do table.insert(lines, ("%d,%s"):format(i // 2, i % 2 == 0 and "1," .. i % 3 or "1e-6,100")) end
  local model = shell.folder() .. "/model.json"
  shell.succeed("fit", shell.write("weighted.csv", table.concat(lines, "\n")), "y ~ x", "--weights", "w", "--network",
    "2", "--cv", "0", "--save", model)
  t.between(tonumber(shell.succeed("predict", model, shell.write("new.csv", "x\n15\n")):match "\n2,(.-),"), 0.8, 1.2)
end)

t.case("the stored sample gives what its weights say", function()
  local output = shell.succeed("predict", "tests/formats/network-4.json", shell.write("new.csv", "income\n1000\n"))
  local first = frm.data.csv("scenes/data/engel.csv", { y = "foodexp" }):take(frm.range(40))
  local w = frm.json.decode(shell.read "tests/formats/network-4.json").methods.erm.coefficients
  local z = (1000 - first.x:mean()) / first.x:std()
  local standard = (w[1] + w[3] * z):tanh() * w[7] + (w[2] + w[4] * z):tanh() * w[8] + w[5] * z + w[6]
  t.close(tonumber(output:match "\n2,(.-),"), (standard * first.y:std() + first.y:mean()):item(), 1e-12)
end)

t.case("what it cannot do is refused", function()
  for message, flags in pairs {
    ["such as 8 or 8,4, not '8,'"] = { "8," }, ["not '0'"] = { "0" }, ["1 to 4"] = { "2,2,2,2,2" },
    ["past the limit of 600"] = { "64,64" }, ["--model does not go"] = { "4", "--model", "a * x" },
    ["--group does not go"] = { "4", "--group", "type" },
  } do
    local status, _, printed = shell.call("fit", "scenes/data/sacramento.csv", "--y", "price", "--network",
      table.unpack(flags))
    assert(status ~= 0)
    t.contains(printed, message)
  end
  t.contains(select(3, shell.call("fit", table_of(plane, 10, 1), "y ~ a", "--network", "2")), "at least 20 rows")
end)

t.finish()
