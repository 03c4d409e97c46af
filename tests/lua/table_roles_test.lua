-- Columns with a part of their own: weights, time, a target of classes, and text that is kept.
local csv = require "frm.data.csv"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function read(bytes, options)
  options.y, options.quiet = "y", true
  return csv.read(shell.write("table.csv", bytes), options)
end

local function refuses(bytes, options, ...)
  t.fails(function() read(bytes, options) end, ...)
end

local function joined(list)
  return table.concat(list, " ")
end

t.case("a row of weight 0 leaves no trace, whatever it holds", function()
  local bytes = "x,zone,g,w,y\n1,a,p,2,5\noops,c,r,0,\n2,b,q,0.5,7\n3,a,p,,1\n4,A,s,0.0,inf\n5,b,q,1,2\n6,a,q,3,9\n"
  local data = read(bytes, { weights = "W", group = "g" })
  t.close(data.weights, { 2, 0.5, 1, 3 })
  t.close(data.lines, { 2, 4, 7, 8 })
  t.equal(data.weights_column, "w")
  t.equal(joined(data.x_names), "x zone=b")
  t.equal(joined(data.group_names), "p q")
  t.equal(data.source.rows_read, 5)
  t.contains(joined(data.notes), "2 rows of weight 0 left out, the first at line 3", "(missing: 1 in 'w')")
  t.close(data:take { 4, 2 }.weights, { 3, 0.5 })
  t.close(read(bytes, { weights = "w", x = "w" }).x:flatten(), { 2, 0.5, 1, 3 })
end)

t.case("rows of weight 0 hide neither row numbers nor a row of sums", function()
  local lines, sums = { "row,x,z,w,y" }, { 0, 0, 0, 0 }
  for i = 1, 30 do
    local cells = { i * 7 % 11 + 1, i * 5 % 17, i % 3, i * i % 13 }
    for j, cell in ipairs(cells) do sums[j] = sums[j] + cell end
    lines[i + 1] = i .. "," .. table.concat(cells, ",")
  end
  local data = read(table.concat(lines, "\n") .. "\n," .. table.concat(sums, ","), { weights = "w" })
  t.equal(joined(data.x_names), "x z")
  t.contains(joined(data.notes), "line 32 was left out: it is the sum")
  t.equal(#data, 20)
end)

t.case("wrong weights are refused", function()
  refuses("x,w,y\n1,1,2\n2,-3,4\n", { weights = "w" }, "line 3: '-3' in column 'w' is negative")
  refuses("x,w,y\n1,1,2\n2,lots,4\n3,1,1\n", { weights = "w" }, "line 3: 'lots' in column 'w' is not a number")
  refuses("x,w,y\n1,0,2\n2,0,4\n", { weights = "w" }, "every row has the weight 0 in column 'w'")
  refuses("x,w,y\n1,,2\n2,,4\n", { weights = "w" }, "column 'w' is empty")
  refuses("x,y\n1,2\n", { weights = "y" }, "is the target, so it cannot hold the weights")
  refuses("x,w,y\n1,1,2\n", { weights = "w", time = "w" }, "holds the weights, so it cannot be the time")
end)

t.case("a dataset that is made by hand has a positive weight for each row", function()
  local function weighted(weights) return frm.dataset { x = { 1, 2 }, y = { 3, 4 }, weights = weights } end
  t.close(weighted { { 2 }, { 0.5 } }.weights, { 2, 0.5 })
  t.fails(function() weighted { 1, 0 } end, "row 2 has the weight 0")
  t.fails(function() weighted { 1, 1 / 0 } end, "weights holds", "in row 2")
  t.fails(function() weighted { 1 } end, "one number for each of 2 rows")
end)

t.case("ISO dates count in days, and the rows keep their order", function()
  -- The seconds are from GNU date: date -ud TEXT +%s
  local seconds = {
    { "2024-03", 1709251200 }, { "2024-02-29", 1709164800 }, { "1900-03-01", -2203891200 },
    { "2024-03-31 14:00", 1711893600 }, { "2024-03-31T14:00:30.5Z", 1711893630.5 }, { "2024/3/1", 1709251200 },
    { "2024-03-31T14:00:00+05:30", 1711873800 }, { "2024-03-31 14:00:00 -0800", 1711922400 },
  }
  local lines, expected = { "when,x,y" }, {}
  for i, case in ipairs(seconds) do
    lines[i + 1] = ("%s,%d,%d"):format(case[1], i * i % 7, i * 3 % 5)
    expected[i] = case[2] / 86400
  end
  local data = read(table.concat(lines, "\n"), { time = "when" })
  t.close(data.time, expected, 1e-15)
  t.equal(data.time_column, "when")
  t.equal(joined(data.x_names), "x")
  t.close(data:take { 3 }.time, { expected[3] })
end)

t.case("the time may be an input, which new rows give in the same way", function()
  local data = read("day,y\n1970-01-03,1\n,4\n1970-02-01,5\n1970-01-02,2\n", { time = "day", x = "day" })
  t.close(data.x:flatten(), { 2, 31, 1 })
  t.close(csv.inputs(shell.write("new.csv", "day\n1971-01-01\n"), data.features).x, { { 365 } })
  t.fails(function() csv.inputs(shell.write("new.csv", "day\n365\n"), data.features) end, "was fitted on dates")
  t.close(frm.data.csv(shell.write("new.csv", "day,y\n1971-01-01,3\n"), { like = data }).time, { 365 })
  local years = read("year,y\n2001.5,1\n1999,5\n", { time = "year" })
  t.close(years.time, years.x:flatten())
end)

t.case("new rows give their time as the fitted ones did", function()
  local function inputs(bytes, dates)
    return csv.inputs(shell.write("new.csv", bytes), { { name = "x" } }, { time = { column = "t", dates = dates } })
  end
  t.equal(read("t,x,y\n1970-01-03,1,2\n", { time = "t" }):take { 1 }.time_dates, true)
  local found = inputs("x,t\n1,1970-01-03\n2,\n", true)
  t.close(found.time, { 2, 0 })
  t.close(found.usable, { 1, 0 })
  t.close(inputs("x,t\n1,7.5\n").time, { 7.5 })
  t.fails(function() inputs("x,t\n1,7\n", true) end, "was fitted on dates")
  t.fails(function() inputs("x,t\n1,1970-01-03\n") end, "was fitted on numbers")
  t.fails(function() inputs("x\n1\n") end, "fitted with --time, so it needs the column 't'")
end)

t.case("other dates are refused, with the cure", function()
  local function refuses_time(cell, ...)
    refuses(("d,x,y\n2024-01-05,1,2\n%s,2,3\n2024-01-07,5,1\n"):format(cell), { time = "d" }, "year first", ...)
  end
  refuses_time("03/04/2024", "line 3: '03/04/2024' in column 'd' could have the day or the month first")
  refuses_time("2023-02-29", "is not a date and time that exists")
  refuses_time("2024-01-06 25:00", "is not a date and time that exists")
  refuses_time("6 Jan 2024", "a form that is not read")
  refuses_time("45000", "also holds 1 plain number")
end)

t.case("a target may hold classes, if the caller can use them", function()
  local bytes = "x,y\n1,Yes\n2,no\n3,\n4,no\n5,Yes\n"
  local data = read(bytes, { classes = true })
  t.equal(joined(data.classes), "no Yes")
  t.close(data.y, { { 2 }, { 1 }, { 1 }, { 2 } })
  t.equal(data:take { 1 }.classes, data.classes)
  refuses(bytes, {}, "'Yes' in column 'y' is not a number")
  local coded = "x,y\n1,10\n2,9\n3,10\n4,0\n"
  t.equal(read(coded, { classes = true }).classes, nil)
  t.equal(joined(read(coded, { classes = true, categories = "y" }).classes), "0 9 10")
  refuses("x,y\n1,1.5\n2,2.5\n3,3.x\n4,7\n", { classes = true }, "line 4: '3.x' in column 'y' is not a number")
  refuses("x,y\n1,yes\n2,Yes\n3,no\n4,yes\n", { classes = true }, "is nearly 'yes'")
  refuses("x,y\n1,yes\n2,yes\n", { classes = true }, "nothing to predict")
  local late = read("x,g,y\n" .. ("1,p,b\n2,q,c\n"):rep(600) .. "3,p,a\n4,q,b\n", { classes = true, group = "g" })
  t.equal(joined(late.classes), "a b c")
  t.close(late.y:slice(1, 1200):flatten(), { 3, 1, 2 })
end)

t.case("kept cells are the file's own text, for every row", function()
  local path = shell.write("new.csv", 'id,x\n007,1\n12345678901234567890,\n# remark\n,\n" a,\n""b""",3\nNA,4\n')
  local inputs = csv.inputs(path, { { name = "x" } }, { keep = { "ID", "x" } })
  t.equal(table.concat(inputs.kept.ID, "|"), '007|12345678901234567890|| a,\n"b"|NA')
  t.equal(table.concat(inputs.kept.x, "|"), "1|||3|4")
  t.fails(function() csv.inputs(path, { { name = "x" } }, { keep = { "name" } }) end, "column 'name'")
end)

t.finish()
