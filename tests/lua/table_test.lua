local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function read(bytes, options)
  return frm.data.csv(shell.write("table.csv", bytes), options or { x = "area", y = "price", quiet = true })
end

local CLEAN = "area,price\n50.5,190\n80,300.25\n"

for form, bytes in pairs {
  ["a byte-order mark and CRLF"] = "\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n"),
  ["CR alone, and no last line end"] = CLEAN:gsub("\n", "\r"):sub(1, -2),
  ["tabs"] = CLEAN:gsub(",", "\t"),
  ["semicolons and decimal commas"] = CLEAN:gsub(",", ";"):gsub("%.", ","),
  ["UTF-16"] = "\xFF\xFE" .. CLEAN:gsub(".", "%0\0"),
  ["Windows-1252"] = "caf\xE9,area,price\na,50.5,190\nb,80,300.25\n",
  ["quotes, with a comma and a line end inside"] = 'note,"area",price\n"a,""b""\nc",50.5,"190"\nd,80,300.25\n',
  ["a title and blank rows"] = "Sales in May\n\narea,price\n\n50.5,190\n80,300.25\n\n",
  ["spaces and capitals in names"] = " Area , PRICE\n50.5, 190\n80 ,300.25\n",
  ["gzip"] = select(2, shell.run(CLEAN, "gzip")),
} do
  t.case("reads " .. form, function()
    local data = read(bytes)
    t.close(frm.concat({ data.x, data.y }, 2), { { 50.5, 190 }, { 80, 300.25 } })
  end)
end

t.case("a missing value drops its row, counted and located, and is never zero", function()
  local data = read "area,price\n1,2\n3,\nNA,5\n6,7\n"
  t.close(data.y, { { 2 }, { 7 } })
  t.contains(data.notes[1], "2 rows", "line 3")
end)

t.case("faults name the file and the line", function()
  t.fails(function() read "area,price\n1,2\n3,4x\n" end, "table.csv: line 3", "'4x'", "'price'")
  t.fails(function() read "area,price\n1,2\n3\n4,5\n" end, "table.csv: line 3", "1 field")
  t.fails(function() read 'area,price\n1,2\n"3,4\n' end, "table.csv: line 3", "quote")
  t.fails(function() read "" end, "table.csv", "no table")
  t.fails(function() read "area,prize\n1,2\n" end, "unknown column 'price'", "did you mean 'prize'")
  t.fails(function() read "PK\3\4..." end, "save the sheet as CSV")
  t.fails(function() frm.data.csv("no/such.csv", { y = "y" }) end, "no/such.csv", "No such file")
end)

t.finish()
