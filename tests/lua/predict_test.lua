-- frmlab fit --save, and frmlab predict. tests/formats/*-1.json are models in format 1, which every
-- later version must open.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local ENGEL, SALES = "scenes/data/engel.csv", "scenes/data/sacramento.csv"

local function save(path, ...)
  local model = shell.folder() .. "/model.json"
  shell.succeed("fit", path, "--save", model, ...)
  return model
end

-- Each row as { line, prediction, lower, upper }, and the notes.
local function predict(model, bytes, ...)
  local output, errors = shell.succeed("predict", model, shell.write("new.csv", bytes), ...)
  local rows = {}
  t.equal(output:match "[^\n]*", "line,prediction,lower,upper")
  for line in output:gmatch "\n([^\n]+)" do
    rows[#rows + 1] = {}
    for cell in line:gmatch "[^,]+" do table.insert(rows[#rows], tonumber(cell)) end
  end
  return rows, errors
end

t.case("intervals are those of statsmodels, and of frm.fit", function()
  local model = save(ENGEL, "--y", "foodexp")
  t.close({ table.unpack(predict(model, "income\n3000\n", "--method", "erm")[1], 3) },
    { 1408.1982039493503, 1797.8231151596026 }, 1e-11)
  t.close({ table.unpack(predict(model, "income\n3000\n", "--method", "frm")[1], 3) },
    { 1266.1452556058323, 2221.8645648050606 }, 1e-11)
  local advised = frm.json.decode(shell.read(model)).method
  t.contains(select(2, predict(model, "income\n3000\n")), ("by %s, with 90%% intervals"):format(advised))
  local rows, notes = predict(model, "income\n3000\n", "--level", "0.5", "--method", "adaptive")
  local fit = frm.fit(frm.linear(1), frm.data.csv(ENGEL, { y = "foodexp" }), { risk = "adaptive" })
  t.contains(notes, "by adaptive, with 50% intervals")
  t.close({ table.unpack(rows[1], 3) }, frm.concat({ fit:interval({ 3000 }, 0.5) }):flatten(), 1e-6)
end)

t.case("every row comes out, in order, with blanks where it cannot be used", function()
  local model = save(SALES, "--y", "price", "--x", "sqft,type", "--cv", "0")
  local rows, notes = predict(model, "note;Type;SQFT\na;Condo;1000\nb;Castle;1000\nc;Condo;\nd;Residential;90000\n",
    "--method", "adaptive")
  t.close({ #rows, #rows[1], #rows[2], #rows[3], rows[4][1] }, { 4, 4, 1, 1, 5 })
  t.contains(notes, "2 rows cannot be used", "Castle", "1 row beyond the range of the fitted rows, the first at line 5")
  local data = frm.data.csv(SALES, { x = { "sqft", "type" }, y = "price", quiet = true })
  t.close(rows[4][2], frm.fit(frm.linear(3), data, { risk = "adaptive" }):predict({ { 90000, 0, 1 } }):item(), 1e-6)
  t.contains(select(3, shell.call("predict", model, ENGEL)), "engel.csv", "'sqft'")
end)

t.case("a mark that the fitted file never showed settles nothing, and a broken relation is pointed out", function()
  local model = save(shell.write("whole.csv", "a,b,y\n1,2,3\n2,4,4\n4,8,9\n7,14,13\n9,18,20\n"), "--y", "y")
  t.contains(select(3, shell.call("predict", model, shell.write("new.csv", "a;b\n1.200;2.400\n"))), "--decimal")
  t.contains(select(2, predict(model, "a,b\n3,6\n2,12\n")), "nothing about 1 row", "line 3")
end)

t.case("a scripted model predicts as its formula does, without its script", function()
  local script = shell.write("own.lua", [[
    return frm.model { params = { p = { 1, 1 } }, forward = function(own, x)
      return (own.p[1] * x:take({ 1 }, 2) ^ own.p[2]):minimum(math.huge)
    end }
  ]])
  local scripted = save(ENGEL, "--y", "foodexp", "--model", script, "--cv", "0")
  os.remove(script)
  local rows, notes = predict(scripted, "income\n500\n4000\n-5\n")
  local expected = predict(save(ENGEL, "--y", "foodexp", "--model", "a * x ^ b", "--cv", "0"), "income\n500\n4000\n")
  t.close({ rows[1], rows[2] }, expected, 1e-6)
  t.equal(#rows[3], 1)
  t.contains(notes, "not defined for 1 row, the first at line 4")
end)

t.case("opens format 1 of each kind", function()
  for kind, expected in pairs { linear = 66.2614 + 0.573912e3, formula = 1.6184 * 1e3 ^ 0.866633,
    graph = 1.6184 * 1e3 ^ 0.866633 } do
    local row = predict(("tests/formats/%s-1.json"):format(kind), "income\n1000\n")[1]
    t.close(row[2], expected, 1e-4)
    t.between(row[4] - row[2], 80, 200)
  end
end)

t.case("a damaged, later or hostile model is refused, and runs nothing", function()
  local marker = shell.folder() .. "/ran"
  local function refused(kind, pattern, replacement, expected)
    local bytes, count = shell.read(("tests/formats/%s-1.json"):format(kind)):gsub(pattern, replacement, 1)
    local status, output, errors = shell.call("predict", shell.write("model.json", bytes), ENGEL)
    t.close({ count, status, #output }, { 1, 1, 0 })
    t.contains(errors, "model.json", expected)
  end
  refused("formula", "a %* x %^ b", ("os.execute('touch %s')"):format(marker), "damaged")
  refused("graph", '"op": "pow"', '"op": "execute"', "unknown operation")
  refused("linear", '"version": 1', '"version": 2', "version 2")
  refused("linear", '"root": %[', '"root": [1, ', "root must be numbers of shape [2, 2]")
  refused("linear", '"methods".*', "", "not a model")
  t.equal(io.open(marker), nil)
end)

t.case("--save replaces a model, but no other file, and a failed fit keeps the old one", function()
  local model, data = save(ENGEL, "--y", "foodexp", "--cv", "0"), shell.write("data.csv", shell.read(ENGEL))
  local before = shell.read(model)
  t.equal(shell.call("fit", ENGEL, "--y", "nothing", "--save", model), 1)
  t.equal(shell.read(model), before)
  shell.succeed("fit", ENGEL, "--y", "income", "--cv", "0", "--save", model)
  t.equal(frm.json.decode(shell.read(model)).y, "income")
  t.contains(select(3, shell.call("fit", data, "--y", "income", "--save", data)), "not a saved model", "--force")
  t.equal(shell.read(data), shell.read(ENGEL))
end)

t.finish()
