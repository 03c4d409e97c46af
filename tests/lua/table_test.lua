-- The forms that a table's file may take.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function read(bytes, options)
  local all = { x = "area", y = "price", quiet = true }
  for name, value in pairs(options or {}) do all[name] = value end
  return frm.data.csv(shell.write("table.csv", bytes), all)
end

local function refuses(bytes, options, ...)
  t.fails(function() read(bytes, options) end, ...)
end

local function both(data)
  return frm.concat({ data.x, data.y }, 2)
end

local function gzip(bytes)
  return (select(2, shell.run(bytes, "gzip")))
end

local CLEAN = "area,price\n50.5,190\n80,1300.25\n"
local NUMBERS = { { 50.5, 190 }, { 80, 1300.25 } }

for form, bytes in pairs {
  ["a byte-order mark and CRLF"] = "\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n"),
  ["CR alone, and no last line end"] = CLEAN:gsub("\n", "\r"):sub(1, -2),
  ["tabs"] = CLEAN:gsub(",", "\t"),
  ["a Markdown table"] = "| area | price |\n|---|---|\n| 50.5 | 190 |\n| 80 | 1300.25 |\n",
  ["semicolons and decimal commas"] = CLEAN:gsub(",", ";"):gsub("%.", ","),
  ["quoted decimal commas"] = 'area,price\n"50,5",190\n80,"1300,25"\n',
  ["aligned spaces"] = "  area    price\n  50.5      190\n    80  1300.25  \n",
  ["aligned spaces, with spaces in cells"] = "home town  area  price\nNew York   50.5  190\nRome       80    1300.25\n",
  ["spaces and decimal commas"] = "area price\n50,5 190\n80 1300,25\n",
  ["NumPy's commented header"] = "# area price\n5.05e+01 1.9e+02\n8.0e+01 1.30025e+03\n",
  ["R's row names"] = '"area" "price"\n"1" 50.5 190\n"2" 80 1300.25\n',
  ["Excel's sep= line"] = "sep=:\n" .. CLEAN:gsub(",", ":"),
  ["thousands commas and dollars"] = 'area,price\n50.5,$190\n80,"$1,300.25"\n',
  ["thousands points and euros in Windows-1252"] = "area;price\n50,5;190 \x80\n80;1.300,25\xA0\x80\n",
  ["thousands spaces"] = "area;price\n50,5;190\n80;1\u{202F}300,25\n",
  ["thousands apostrophes"] = "area;price\n50.5;CHF 190\n80;CHF 1'300.25\n",
  ["UTF-16"] = "\xFF\xFE" .. CLEAN:gsub(".", "%0\0"),
  ["big-endian UTF-16 with no mark"] = CLEAN:gsub(".", "\0%0"),
  ["UTF-32"] = "\xFF\xFE\0\0" .. CLEAN:gsub(".", "%0\0\0\0"),
  ["quotes, with a comma and a line end inside"] = 'note,"area",price\n"a,""b""\nc",50.5,"190"\nd,80,1300.25\n',
  ["a title and blank rows"] = "Sales in May\n\narea,price\n\n50.5,190\n,\n80,1300.25\n\n",
  ["details above the table"] = "Target,price\nRows,2\n" .. CLEAN,
  ["group names above the header"] = "House,Sale\n" .. CLEAN,
  ["comments"] = "# by hand\narea,price\n50.5,190\n# checked\n80,1300.25\n",
  ["trailing delimiters"] = "area,price,\n50.5,190\n80,1300.25,,\n",
  ["spaces and capitals in names"] = " Area , PRICE\n50.5, 190\n80 ,1300.25\n",
  ["gzip"] = gzip(CLEAN),
} do
  t.case("reads " .. form, function() t.close(both(read(bytes)), NUMBERS, 0) end)
end

t.case("says how the file was read", function()
  local source = read("Caf\xE9s\n\narea;price\n1,5;2\n;3\n4;5\n").source
  t.equal(source.description, "semicolon-separated Windows-1252, header on line 3, decimal comma")
  t.close({ source.rows_read, source.dropped, source.first_dropped_line }, { 3, 1, 5 })
  t.equal(source.decimal, ",")
  t.equal(read(CLEAN).source.first_dropped_line, nil)
end)

t.case("signs, percentages and full-width digits", function()
  local data = read 'area,price\n12.5%,(3.5)\n7 %,\u{2212}4\n-1%,5.5-\n100%,１２\n0%,"1,23,456"\n'
  t.close(both(data), { { 0.125, -3.5 }, { 0.07, -4 }, { -0.01, -5.5 }, { 1, 12 }, { 0, 123456 } }, 0)
  t.contains(data.notes[1], "'area'", "50% is 0.5")
  refuses("area,price\n12%,1\n13,2\n", nil, "line 2", "1 number there has no % sign")
  refuses("area,price\n1,$1\n2,€2\n", nil, "line 3", "one unit")
end)

t.case("a unit may stand on either side of a bracket or a final minus", function()
  local data = read "area,price\n(7)%,(2) €\n(4%),(3 €)\n(1.5) %,4.5 €-\n2.5%-,€(5)\n"
  t.close(both(data), { { -0.07, -2 }, { -0.04, -3 }, { -0.015, -4.5 }, { -0.025, -5 } }, 0)
  refuses("area,price\n(7%)%,1\n2%,2\n", nil, "line 2", "not a number")
end)

t.case("a header that lacks the name of the row names, whatever the delimiter", function()
  for _, bytes in ipairs {
    '"area","price"\n"a",50.5,190\n"b",80,1300.25\n', '"area","price"\n"1",50.5,190\n"2",80,1300.25\n',
    "area,price\n1,50.5,190\n2,80,1300.25\n", '"area";"price"\n"a";50,5;190\n"b";80;1300,25\n',
  } do
    local data = read(bytes)
    t.close(both(data), NUMBERS, 0)
    t.contains(data.notes[1], "row names")
  end
  refuses("area,price\n50.5,1,190.5\n80,1,300.25\n", nil, "line 2", "3 fields")
end)

t.case("prose above a table is skipped, with or without the line of names", function()
  local bytes = 'Data: 1 Response (price)\n"Certified" area, price: 1, 2\n\nData:  price  area\n  3  4\n  5  9\n'
  for _, options in ipairs { { skip = 3 }, { skip = 4 }, { header = 4 }, { skip = 4, x = "2", y = "1" } } do
    t.close(both(read(bytes, options)), { { 4, 3 }, { 9, 5 } })
  end
  refuses(bytes, { skip = 9 }, "no table from line 10 on")
  refuses(bytes, { skip = 4, header = 2 }, "--header", "--skip")
  refuses(bytes, { skip = -1 }, "skip takes a number of lines")
end)

t.case("Windows-1252 is read beside UTF-8, and its undefined bytes are replaced", function()
  local data = read("k,price\n\x80\x9F\xE9,1\né\x81\x8D\x8F\x90\x9D,2\n", { x = "k", categories = "k" })
  t.equal(table.concat(data.features[1].levels, " "), "é" .. ("\u{FFFD}"):rep(5) .. " €Ÿé")
end)

t.case("the files of other programs are refused by name", function()
  for bytes, program in pairs {
    ["<stata_dta><header><release>118</release>"] = "Stata", ["\114\2\1\0\3\0\5\0\0\0"] = "Stata",
    ["$FL2@(#) IBM SPSS STATISTICS"] = "SPSS", [("\0"):rep(12) .. "\xC2\xEA\x81\x60\xB3"] = "SAS",
    ["HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!"] = "SAS", [gzip "RDX3\nX\n\0\0\0\3"] = "R data",
    [gzip "X\n\0\0\0\3\0\4\2\1"] = "R data", ["PAR1\x15\4"] = "Parquet",
  } do
    refuses(bytes, nil, program, "as CSV")
  end
  t.fails(function() frm.data.csv(shell.write("packed.rda", "\xFD7zXZ\0"), { y = "y" }) end, "R data", "write.csv")
  refuses("BZh91AY&SY", nil, "unpack it first")
end)

t.case("a number that could be a thousand times more stops, until --decimal settles it", function()
  local points, commas = "area;price\n1;987\n2;1.234\n", 'area,price\n1,987\n2,"1,234"\n'
  refuses(points, nil, "line 3", "'1.234'", "--decimal", "option decimal")
  refuses(commas, nil, "line 3", "'1,234'", "--decimal")
  t.close(read(points, { decimal = "," }).y, { { 987 }, { 1234 } })
  t.close(read(points, { decimal = "point" }).y, { { 987 }, { 1.234 } })
  t.close(read(commas, { decimal = "." }).y, { { 987 }, { 1234 } })
  t.close(read("area,price\n1,987\n2,1.234\n").y, { { 987 }, { 1.234 } })
end)

t.case("other cells settle the mark, however far down, but one typing error does not", function()
  local data = read("area;price\n" .. ("1;1,234\n"):rep(3000) .. "2;0,5\n")
  t.close(data.y:max(), 1.234)
  data = read "area;price\n1,5;987\n2;1.234\n"
  t.close(data.y:max(), 1234)
  t.contains(data.notes[1], "line 3", "thousands")
  refuses("area;price\n" .. ("1;1.234\n"):rep(9) .. "2;1,5\n", nil, "--decimal")
  refuses("area;price\n1.5;2.5\n2.5;3,5\n", nil, "line 3", "'3,5'", "decimal point")
  refuses("area,price\n1,0,435\n2,1,286\n", nil, "line 2", "3 fields")
end)

t.case("a missing value drops its row, counted and located, and is never zero", function()
  local data = read "area,price\n1,2\n3,\nNA,5\n6,7\n-inf,8\n9,#DIV/0!\n1e999,1\n"
  t.close(data.y, { { 2 }, { 7 } })
  t.close(data.lines, { 2, 5 })
  t.contains(data.notes[1], "line 6", "'-inf'", "infinite")
  t.contains(data.notes[2], "5 rows", "line 3, then 4, 6, 7, 8", "3 in 'area'", "2 in 'price'")
  local coded = "area,price\n1,2\n-999.0,3\n4,k.A.\n"
  t.close(read(coded, { missing = { "-999", "k.a." } }).y, { { 2 } })
  t.contains(read(coded, { missing = "k.A." }).notes[1], "-999", "--missing")
end)

t.case("units, totals and remarks are left out, with a notice", function()
  local rows = "1,10\n2,30\n4,20\n8,50\n"
  for bytes, notice in pairs {
    ["area,price\nm2,EUR\n" .. rows] = "line 2 was left out: it looks like units",
    ["area,price\n" .. rows .. "Total,110\n"] = "line 6 was left out: it is a row of totals",
    ["area,price\n" .. rows .. "Sum,110\nAverage,27.5\n"] = "line 7 was left out",
    ["area,price\n" .. rows .. "15,110\n"] = "the sum of the rows above",
    ["area,price\n" .. rows .. "Source: a survey\n"] = "from line 6",
    ["area,price\n" .. rows .. "Source: a survey,\n"] = "a remark",
    ["town,area,price\n" .. rows:gsub("[^\n]+", "a,%0") .. "TOTAL:,15,110\n"] = "a row of totals",
    ["town,area,price\n" .. rows:gsub("[^\n]+", "a,%0") .. "Mean,3.75,27.5\n"] = "a row of totals",
  } do
    local data = read(bytes)
    t.close(data.y:flatten(), { 10, 30, 20, 50 })
    t.contains(table.concat(data.notes, "\n"), notice)
  end
  t.equal(#read("state,area,price\ngood,1,10\npoor,2,30\nAverage,7,90\n"), 3)
  local subtotals = "town,area,price\na,1,2\nb,2,3\nSubtotal,3,5\nc,4,4\n"
  refuses(subtotals, nil, "line 4", "'Subtotal'", "--categories")
  t.equal(#read(subtotals, { categories = "town" }), 4)
end)

t.case("without a header the columns are numbered, and a row that could be one stops", function()
  local data = read("50.5,190\n80,1300.25\n", { x = "1", y = "2" })
  t.close(both(data), NUMBERS)
  t.contains(data.source.description, "no header")
  refuses("50.5,190\n80,1300.25\n", nil, "choose from 1, 2", "--header")
  local numbered = "0,1\n5,7\n6,9\n"
  refuses(numbered, { x = "1", y = "2" }, "line 1", "--header 1", "--header none")
  t.close(read(numbered, { x = "0", y = "1", header = 1 }).y, { { 7 }, { 9 } })
  t.close(read(numbered, { x = "1", y = "2", header = "none" }).y, { { 1 }, { 7 }, { 9 } })
  t.close(both(read('"a title" with quotes\n' .. CLEAN, { header = 2 })), NUMBERS)
end)

t.case("records survive every cut between chunks", function()
  local row, rows = '"é""\r\n€",1.5,2\r\n', 5000
  for shift = 0, #row do
    local name = ("n"):rep(shift + 1)
    local data = read(name .. ",area,price\r\n" .. row:rep(rows), { x = { "area", name } })
    t.equal(table.concat(data.features[2].levels, "|"), 'é"\r\n€')
    t.equal(data.lines:max():item(), 2 * rows)
    t.equal(data.x:sum():item(), 1.5 * rows)
  end
end)

t.case("a pipe can be read twice, packed or not", function()
  local rows = "area,town,price\n" .. ("1,a,2\n2,a,3\n"):rep(8000) .. "3,b,9\n4,b,10\n"
  for _, input in ipairs { rows, gzip(rows) } do
    local _, output = shell.run(input, "sh", "-c", 'cat | "$0" fit - --y price --json', shell.frmlab)
    t.close(frm.json.decode(output).methods.erm.coefficients["town=b"], 5, 1e-9)
  end
end)

t.case("the flags reach the reader", function()
  local path = shell.write("flags.csv", "x\n\xF6\xE5\xED\xE0:n:k\n1.000:1:1\n3.000:2:1\n?!:3:2\n8.000:3:2\n")
  local flags = {
    "--delimiter=:", "--decimal=comma", "--header=2", "--encoding=windows-1251", "--missing=?!", "--categories=k",
    "--json",
  }
  local fitted = frm.json.decode((shell.succeed("fit", path, "--y", "ЦЕНА", table.unpack(flags)))).methods.erm
  t.close({ fitted.coefficients.n, fitted.coefficients["k=2"] }, { 2000, 3000 }, 1e-9)
  local prose = shell.write("prose.csv", "k,n\nk,n\nNA,1\nyes,5\nNA,3\nyes,7\nyes,99\n")
  local json = shell.succeed("fit", prose, "--y=n", "--skip=1", "--footer=1", "--labels=NA", "--cv=0", "--json")
  t.close(frm.json.decode(json).methods.erm.coefficients["k=yes"], 4, 1e-9)
  local status, _, errors = shell.call("fit", path, "--y", "n", "--header", "first")
  t.equal(status, 2)
  t.contains(errors, "--header takes a line number")
  local house = shell.write("house.csv", "x;y\n1;1.000\n2;3.000\n3;4.000\n4;7.000\n5;8.000\n")
  t.contains(select(3, shell.call("run", "house", "file=" .. house, "y=y")), "thousands separator")
  shell.succeed("run", "house", "file=" .. house, "y=y", "decimal=comma", "seeds=10", "--steps", "1")
end)

t.case("a spreadsheet's export with a mark, semicolons and CRLF gives the right line", function()
  local data = read("\xEF\xBB\xBFx;y\r\n1;0,435\r\n2;1,286\r\n3;2,137\r\n", { x = "x", y = "y" })
  t.close(frm.fit(frm.linear(1), data, { quiet = true }).model { { 0 }, { 1 } }, { { -0.416 }, { 0.435 } })
end)

t.case("a row that an unquoted comma may have shifted is pointed out", function()
  t.contains(read("area,price,note\n1,2,\n1,200,3,\n").notes[1], "line 3", "a delimiter too many")
  t.equal(#read("area,price\n1,2,\n3,4,\n").notes, 0)
end)

t.case("huge, constant, proportional and too few values are read as they are", function()
  t.close(read("area,price\n2.0e14,4\n2.2e14,3\n").x, { { 2e14 }, { 2.2e14 } }, 0)
  local path = shell.write("small.csv", "a,b,c,y\n1,2,7,5\n2,4,7,6\n")
  t.close(frm.data.csv(path, { y = "y" }).x, { { 1, 2, 7 }, { 2, 4, 7 } })
  t.close(both(read "area,price\n1,2"), { { 1, 2 } })
end)

t.case("faults name the file and the line", function()
  refuses("area,price\n1,2\n3,4x\n", nil, "table.csv: line 3", "'4x'", "'price'")
  refuses("area,price\n1,2\n3\n4,5\n", nil, "table.csv: line 3", "1 field")
  refuses("area,price\n1,2\n4,5\n3", nil, "table.csv: line 4", "1 field")
  refuses("area,price\n1,2\nnorth\n4,5\n", nil, "table.csv: line 3", "1 field")
  refuses('area,price\n1,2\n"3,4\n', nil, "table.csv: line 3", "quote")
  refuses("", nil, "table.csv", "no table")
  refuses("area,price\n", nil, "no rows")
  refuses("area,price\n1,\n,2\n", nil, "no row has a value")
  refuses("area,prize\n1,2\n", nil, "unknown column 'price'", "did you mean 'prize'")
  refuses("PK\3\4...", nil, "a damaged workbook", "save the sheet as CSV")
  refuses("\x7FELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0>\0\1\0\0\0", nil, "is not text")
  refuses(gzip(CLEAN):sub(1, -12), nil, "cut short")
  refuses(CLEAN .. "\xE9,1\n", { encoding = "utf-8" }, "is not text in utf-8", "--encoding")
  refuses(CLEAN, { encoding = "klingon" }, "unknown encoding 'klingon'")
  refuses(CLEAN, { delimiter = "ab" }, "delimiter takes")
  t.fails(function() frm.data.csv("no/such.csv", { y = "y" }) end, "no/such.csv", "No such file")
end)

t.case("the limits are refused by name", function()
  refuses(("c,"):rep(10000) .. "area,price\n", nil, "line 1", "10000 columns")
  refuses('area,price\n1,"' .. ("x\n"):rep(600000), nil, "line 2", "1 MiB", "closing quote")
  refuses(CLEAN .. (("x"):rep(900000) .. ","):rep(20), nil, "line 4", "16 MiB")
end)

t.finish()
