-- Which columns of a table become inputs, and reading new rows for a fitted model.
local csv = require "frm.data.csv"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function read(bytes, options)
  options = options or {}
  options.y, options.quiet = "y", true
  return frm.data.csv(shell.write("table.csv", bytes), options)
end

local function refuses(bytes, options, ...)
  t.fails(function() read(bytes, options) end, ...)
end

-- A table of a number, the column `name` with cell(i) in row i, and a target.
local function with_column(name, cell, rows)
  local lines = { ("size,%s,y"):format(name) }
  for i = 1, rows or 30 do lines[i + 1] = ("%d.5,%s,%d"):format(i * 7 % 11, cell(i), i * i % 13) end
  return table.concat(lines, "\n")
end

local function inputs_of(data)
  return table.concat(data.x_names, " ")
end

t.case("text becomes indicators, whatever the order of the rows", function()
  local data = read "zone,size,y\nc,1,5\na,2,6\nb,3,7\n c ,4,8\nNA,5,9\nd,,1\n"
  t.equal(inputs_of(data), "zone=b zone=c size")
  t.close(data.x, { { 0, 1, 1 }, { 0, 0, 2 }, { 1, 0, 3 }, { 0, 1, 4 } })
  local features = { { name = "zone", levels = { "a", "b", "c" } }, { name = "size" } }
  t.equal(frm.json.encode(data.features), frm.json.encode(features))
  t.equal(data.source.dropped, 2)
end)

t.case("a level that first comes far down is found", function()
  local data = read(with_column("zone", function(i) return i == 2500 and "a" or i % 2 == 0 and "b" or "c" end, 3000))
  t.equal(inputs_of(data), "size zone=b zone=c")
  t.close(data.x:sum(1):slice(1, 2, 3), { 1499, 1500 })
end)

t.case("None is a category among words, and missing among numbers", function()
  local data = read "porch,size,y\nNone,1,1\nOpen,2,2\nNone,3,4\nOpen,None,3\n"
  t.equal(inputs_of(data), "porch=Open size")
  t.close(data.lines, { 2, 3, 4 })
end)

for name, case in pairs {
  customer_id = { "identifier", function(i) return 1000 + 3 * i end },
  ["Order No."] = { "identifier", function(i) return 1000 + 3 * i end },
  house = { "numbers the rows", function(i) return i end },
  area_code = { "codes such as '0007'", function(i) return ("%04d"):format(7 * i) end },
  zipcode = { "identifier", function(i) return 98000 + i * i % 7 end },
  subject_id = { "identifier", function(i) return 1 + i // 3 end },
  ["Unnamed: 0"] = { "identifier", function(i) return i * 37 % 101 end },
  sale_date = { "dates", function(i) return 45000 + i * i % 90 end },
  owner = { "identifier", function(i) return "person" .. i end },
  sold = { "dates", function(i) return ("2024-01-%02d"):format(i % 3 + 1) end },
  built = { "dates", function(i) return ("%d.1.2024"):format(i % 3 + 1) end },
  listed = { "dates", function(i) return ("%d Mar 2024"):format(i % 3 + 1) end },
  seen = { "dates", function(i) return 20240101 + i % 20 end },
  created_at = { "dates", function(i) return 1700000000 + 977 * i end },
  pool = { "no value in 27 of 30", function(i) return i % 10 == 0 and i or "" end },
  country = { "only 'Peru'", function() return "Peru" end },
} do
  t.case(("column '%s' is left out, with a notice"):format(name), function()
    local data = read(with_column(name, case[2]))
    t.equal(inputs_of(data), "size")
    t.equal(#data, 30)
    t.contains(data.notes[1], name, "left out", case[1])
  end)
end

t.case("a name alone never leaves measurements out", function()
  local function measured(i) return 10 + i * i * 7 % 47 end
  for _, name in ipairs { "NO2", "exhaust_NO", "pipe ID", "year_to_date", "date", "timestamp", "phone", "zip", "" } do
    local data = read(with_column(name, measured))
    t.equal(#data.x_names, 2)
    t.equal(data.x[2][2]:item(), measured(2))
  end
  t.equal(inputs_of(read(with_column("sales_to_date", function(i) return 40000 + i * 9 end))), "size sales_to_date")
  t.equal(inputs_of(read(with_column("shop_id", function(i) return i % 2 == 0 and "a" or "b" end))), "size shop_id=b")
  t.contains(read(with_column("shop_id", measured)).notes[1], "'shop_id' is used", "--categories")
  local bytes = with_column("", function(i) return i + 0.5 end)
  local data = read(bytes)
  t.equal(inputs_of(data), "size column 2")
  t.close(csv.inputs(shell.write("new.csv", bytes), data.features).x, data.x, 0)
end)

local function cycle(...)
  local cells = { ... }
  return function(i) return cells[i % #cells + 1] end
end

t.case("a spelling of a missing value is a label among codes like it, and never passes in silence", function()
  for _, codes in ipairs { { "NA", "EU", "AS" }, { "Na", "Ca", "Mg", "K" }, { "-", "+", "*" } } do
    local bytes = with_column("k", cycle(table.unpack(codes)), 36)
    local data = read(bytes)
    t.equal(#data, 36)
    t.equal(#data.features[2].levels, #codes)
    t.contains(data.notes[2], "'" .. codes[1] .. "'", "as a category", "--missing")
    t.close(csv.inputs(shell.write("new.csv", bytes), data.features).x, data.x, 0)
    t.equal(#read(bytes, { missing = codes[1] }), 36 - 36 // #codes)
  end
  for _, words in ipairs { { "NA", "male", "female" }, { "NA", "M", "F" }, { "NA", "YES", "NO" }, { "?", "a", "b" } } do
    local bytes = with_column("k", cycle(table.unpack(words)))
    t.equal(#read(bytes), 20)
    t.contains(read(bytes).notes[2], "'" .. words[1] .. "'", "10 rows", "as a missing value", "--labels")
    t.equal(#read(bytes, { labels = words[1] }), 30)
  end
  t.equal(#read(with_column("k", cycle("NA", "10", "20"))), 20)
  t.equal(#read(with_column("k", cycle("NA", "NA", "NA", "EU", "AS"))), 30)
  t.equal(#read(with_column("k", function(i) return i == 2500 and "NA" or cycle("EU", "AS")(i) end, 3000)), 3000)
  local fitted_without = { { name = "k", levels = { "AS", "EU" } } }
  t.close(csv.inputs(shell.write("new.csv", "k\nEU\nNA\nAS\n"), fitted_without).usable, { 1, 0, 1 })
end)

t.case("labels that start with a digit are categories, and measurements with a unit are not", function()
  t.equal(inputs_of(read(with_column("k", cycle("1Story", "2Story", "1.5Fin")))), "size k=1Story k=2Story")
  t.equal(inputs_of(read(with_column("k", cycle("2WD", "4WD")))), "size k=4WD")
  t.equal(inputs_of(read(with_column("k", cycle("1st", "2nd", "3rd"), 5))), "size k=2nd k=3rd")
  refuses(with_column("k", function(i) return i % 14 .. "kg" end), nil, "'1kg'", "unit")
  refuses(with_column("k", function(i) return i .. cycle("kg", "g")(i) end), nil, "'1g'", "unit")
end)

t.case("a column that is asked for, or counts time, or is the only one, is kept", function()
  t.equal(inputs_of(read(with_column("house", tostring), { x = "house" })), "house")
  t.equal(inputs_of(read(with_column("day", tostring))), "size day")
  t.equal(inputs_of(read(with_column("a", tostring))), "size a")
  t.equal(inputs_of(read((with_column("dose", tostring):gsub("[^\n,]+,([^\n]+)", "%1")))), "dose")
  refuses(with_column("sold", function(i) return "2024-01-0" .. i % 3 + 1 end), { x = "sold" }, "dates", "--categories")
end)

t.case("one typing error never makes categories of numbers", function()
  for _, rows in ipairs { 2, 30, 3000 } do
    for _, wrong in ipairs { 1, rows } do
      local bytes = with_column("beds", function(i) return i == wrong and "two" or i % 3 + 2 end, rows)
      refuses(bytes, nil, "line " .. wrong + 1, "'two'", "'beds'", "--categories")
    end
  end
  refuses(with_column("weight", function(i) return i % 3 .. " kg" end), nil, "line 2", "'1 kg'", "unit")
end)

t.case("numbers become categories on request, in order of size", function()
  local data = read("doors,y\n10,1\n2,2\n2.0,3\nmore,4\n", { categories = "Doors" })
  t.equal(inputs_of(data), "doors=10 doors=more")
  t.close(data.x, { { 1, 0 }, { 0, 0 }, { 0, 0 }, { 0, 1 } })
  refuses(with_column("k", tostring, 1001), { categories = "k" }, "limit of 1,000 categories")
end)

t.case("labels that are nearly alike stop, unless they are declared", function()
  local bytes = "gene,y\nAA,1\naa,2\naa,3\n"
  refuses(bytes, nil, "line 2", "'AA'", "'aa'", "--categories")
  t.equal(inputs_of(read(bytes, { categories = "gene" })), "gene=aa")
  t.equal(inputs_of(read "shop,y\nbar,1\ncafé,2\ncafe\u{301},3\n"), "shop=café")
end)

t.case("a cell is never mistaken for the header", function()
  t.equal(inputs_of(read ",size,sold,y\n0,5,y,1\n1,7,n,2\n2,8,y,4\n"), "size sold=y")
  refuses("size,sold,z\n5,y,1\n7,n,2\n", nil, "unknown column 'y'")
  local grade = { { name = "A", levels = { "a", "b" } } }
  t.close(csv.inputs(shell.write("grades.csv", "A\nb\na\nb\n"), grade).x, { { 1 }, { 0 }, { 1 } })
  t.close(csv.inputs(shell.write("grades.csv", "A,size\na,NA\nb,2\n"), grade).x, { { 0 }, { 1 } })
end)

t.case("columns that cannot be told apart or used are refused", function()
  refuses("a,a,y\n1,2,3\n4,6,5\n", nil, "both called 'a'")
  refuses("a,y\n1,2\n3,5\n", { x = "y" }, "both an input and the target")
  refuses("id,y\n1,2\n3,5\n", nil, "no column to predict from", "'id'")
  refuses("a,y\n1,low\n3,high\n", nil, "line 2", "'low'")
end)

local FEATURES = { { name = "size" }, { name = "zone", levels = { "a", "b", "c" } } }

local function inputs(bytes, features, options)
  return csv.inputs(shell.write("new.csv", bytes), features or { FEATURES[1] }, options)
end

t.case("new rows all come back in order, the unusable ones marked and located", function()
  local new = inputs("Zone;other;SIZE\nc;x;1,5\nz;;2\n\nb;y;\n;;\na;;4\n;;\n", FEATURES)
  t.close(new.x, { { 1.5, 0, 1 }, { 0, 0, 0 }, { 0, 0, 0 }, { 0, 0, 0 }, { 4, 0, 0 } })
  t.close(new.usable, { 1, 0, 0, 0, 1 })
  t.close(new.lines, { 2, 3, 5, 6, 7 })
  t.contains(new.notes[1], "3 rows", "line 3", "2 in 'SIZE'")
  t.contains(new.notes[2], "line 3", "'z'", "never saw")
end)

t.case("a table gives the same inputs for predicting as for fitting", function()
  local path = frm.data.path "sacramento.csv"
  local data = frm.data.csv(path, { y = "price", categories = "baths", quiet = true })
  t.close(csv.inputs(path, frm.json.decode(frm.json.encode(data.features))).x, data.x, 0)
end)

t.case("in one column a blank line is a missing value, and a comma or a space separates nothing", function()
  local new = inputs 'size\n\n1,5\n\n2\n""\n\n'
  t.close(new.x:flatten(), { 0, 1.5, 0, 2, 0 })
  t.close(new.usable, { 0, 1, 0, 1, 0 })
  t.close(inputs("home town\nNew York\nRome\n", { { name = "home town", levels = { "New York", "Rome" } } }).x,
    { { 0 }, { 1 } })
end)

t.case("the fitted table's mark helps with a tiny file", function()
  t.close(inputs("size;z\n1.234;1\n", nil, { fitted_decimal = "." }).x, { { 1.234 } })
  t.fails(function() inputs("size\n1.234\n", nil, { fitted_decimal = "," }) end, "'1.234'", "--decimal")
  t.close(inputs("size\n1,234\n", nil, { fitted_decimal = "," }).x, { { 1.234 } })
  t.fails(function() inputs "size\n1,234\n" end, "'1,234'", "--decimal")
end)

t.case("a usable row is never taken for totals", function()
  t.equal(#inputs("name,size,k\na,1,1\nb,2,3\nc,3,1\nd,4,2\nTotal,10,7\n").x, 5)
end)

t.case("a lacking input is asked for, and neither the target nor another input is offered for it", function()
  local features = { { name = "x1" }, { name = "x2" } }
  local _, message = pcall(inputs, "x2,y1\n1,2\n", features, { target = "y1" })
  t.contains(message, "the model needs the column 'x1'")
  t.lacks(message, "'y1'")
  t.lacks(message, "'x2'")
  t.fails(function() inputs "sise,y\n1,2\n" end, "needs the column 'size'", "'sise'")
end)

local TRAIN = "zone,size,y\na,1,1\nb,2,12\nc,3,23\na,4,4\nb,5,15\nc,7,27\n"

t.case("a test file is read like a training file", function()
  local train = read(TRAIN)
  local test = read("y,size,zone\n22,2,c\n9,9,d\n13,3,b\n", { like = train })
  t.close(test.x, { { 0, 1, 2 }, { 1, 0, 3 } })
  t.close(test.y, { { 22 }, { 13 } })
  t.contains(test.notes[2], "line 3", "'d'", "never saw")
  t.equal(frm.data.csv(shell.write("test.csv", TRAIN), { like = train:take { 1 } }).y_names[1], "y")
  refuses("zone,y\na,1\n", { like = train }, "needs the column 'size'")
  refuses(TRAIN, { like = train, x = "size" }, "x does not go with like")
  refuses(TRAIN, { like = frm.dataset { x = { 1 }, y = { 1 } } }, "like must be a dataset from frm.data.csv")
end)

t.case("a fit refuses rows from a table whose categories mean something else", function()
  local train = read(TRAIN)
  local other = read "zone,size,y\nb,1,11\nc,2,22\nd,3,9\nb,4,14\nc,5,25\nd,7,9\n"
  local fit = frm.fit(frm.linear(3), train)
  for _, use in ipairs {
    function() return fit:evaluate(other) end,
    function() return fit:predict(other.x) end,
    function() return fit:interval(other.x) end,
    function() return fit:predict(other:take({ 1, 2 }).x) end,
    function() return frm.fit(frm.linear(3), train, { validation = other }) end,
  } do
    t.fails(use, "column 'zone'", "like = train")
  end
  t.close(fit:evaluate(read(TRAIN)), 0, 1e-20)
end)

t.case("a missing column, a typing error and damaged features are errors", function()
  t.fails(function() inputs("size\n1\n", FEATURES) end, "new.csv", "'zone'")
  t.fails(function() inputs "size\nl2\n3\n" end, "line 2", "'l2'")
  t.fails(function() inputs("size\n1\n", { { name = "size", levels = { "a", "a" } } }) end, "levels must differ")
  t.fails(function() inputs("size\n1\n", { { name = "size", levels = { 1 } } }) end, "a level must be a string")
end)

t.finish()
