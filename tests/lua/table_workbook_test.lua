-- Excel workbooks. Those in tests/lua/workbooks were written by the programs that they are named after, and
-- libreoffice.csv is that sheet as LibreOffice saves it.
local core = require "frm.core"
local csv = require "frm.data.csv"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"
local workbook = require "support.workbook"

local SAMPLES = "tests/lua/workbooks/"
local SEVERAL_SHEETS = SAMPLES .. "openpyxl.xlsx"

local function write(xml)
  return shell.write("book.xlsx", type(xml) == "string" and xml or workbook.of(xml))
end

local function read(rows, options)
  options = options or {}
  options.y, options.quiet = "y", true
  return frm.data.csv(write { sheet = workbook.sheet(rows) }, options)
end

local function refuses(xml, ...)
  t.fails(function() frm.data.csv(write(xml), { y = "y" }) end, ...)
end

local function cells_of(xml)
  local reader <close> = core.open_table(write(xml))
  reader:choose_sheet(1)
  local lines = {}
  for i, record in ipairs((reader:sample(",", 1, 99))) do lines[i] = table.concat(record, "|") end
  return table.concat(lines, "/")
end

t.case("a sheet gives what its CSV gives", function()
  local options = { y = "price", time = "day", quiet = true }
  local expected = frm.data.csv(SAMPLES .. "libreoffice.csv", options)
  for _, name in ipairs { "libreoffice", "openpyxl", "openpyxl-1904" } do
    local data = frm.data.csv(SAMPLES .. name .. ".xlsx", options)
    for _, field in ipairs { "x", "y", "time", "lines" } do t.equal(data[field], expected[field]) end
    t.equal(table.concat(data.x_names, "|"), 'zone=süd & "ost"|area|share|new=TRUE')
    local kept = csv.inputs(SAMPLES .. name .. ".xlsx", data.features, { keep = { "id", "day" } }).kept
    t.equal(kept.id[3] .. " " .. kept.day[3], "0042 2024-03-01 14:30:00")
  end
end)

t.case("the first visible sheet is read, unless another is named or counted", function()
  local function chosen(sheet) return frm.data.csv(SEVERAL_SHEETS, { y = "price", sheet = sheet, quiet = true }) end
  t.contains(chosen().notes[1], "sheet 'Sales' was read", "'2023'")
  for wanted, name in pairs { sales = "Sales", [1] = "Sales", ["4"] = "2023", ["2023"] = "2023", Old = "Old" } do
    t.contains(chosen(wanted).source.description, ("sheet '%s'"):format(name))
  end
  t.fails(function() chosen "Chart" end, "is a chart")
  t.fails(function() chosen "Blank" end, "sheet 'Blank' is empty")
  t.fails(function() chosen(5) end, "has no sheet '5'", "'Sales', 'Chart', 'Blank' and '2023'")
  t.fails(function() frm.data.csv(SEVERAL_SHEETS, { y = "turnover" }) end, "sheet 'Sales': unknown column", "--sheet")
  t.fails(function() frm.data.csv(frm.data.path "engel.csv", { y = "y", sheet = 1 }) end, "not an Excel workbook")
  refuses({ sheet = workbook.sheet {} }, "no visible sheet")
end)

t.case("fit, predict and scenes read workbooks, from a pipe too", function()
  local model = shell.folder() .. "/model.json"
  local rows = { { "x", "y" } }
  for i = 1, 20 do rows[i + 1] = { i, 2 * i + i % 3 } end
  local path = write { sheet = workbook.sheet(rows) }
  t.contains(shell.succeed("fit", path, "--y", "y", "--sheet", "Data", "--save", model), "20 rows")
  local status, output = shell.run(shell.read(SEVERAL_SHEETS), shell.frmlab, "predict", model, "-", "--sheet", "2023")
  t.equal(status, 0)
  t.equal(output, (shell.succeed("predict", model, shell.write("new.csv", "x\n1\n2\n"))))
  local _, _, errors = shell.call("run", "house", "file=" .. path, "y=y", "sheet=Other")
  t.contains(errors, "has no sheet 'Other'")
end)

t.case("cells of every type, with any prefix, wherever they say they are", function()
  local strings = "<x:sst><x:si><x:r><x:t>a</x:t></x:r><x:r><x:t> b</x:t></x:r><x:rPh><x:t>hint</x:t></x:rPh></x:si>"
    .. "<x:si><x:t>c_x000A_d_x005F_x0041_ &amp; _x_</x:t></x:si></x:sst>"
  local sheet = [[<x:worksheet xmlns:x="http://purl.oclc.org/ooxml/spreadsheetml/main"><x:sheetData>
    <x:row r="2"><x:c r="B2" t="s"><x:v>0</x:v></x:c><x:c t="s"><x:v>1</x:v></x:c><x:c r="Z2" s="1"/></x:row>
    <x:row><x:c t="b"><x:v>0</x:v></x:c><x:c r="C3" t="e"><x:f>1/0</x:f><x:v>#DIV/0!</x:v></x:c></x:row>
    <x:row r="5"><x:c t="str"><x:f>""</x:f><x:v/></x:c><x:c t="d"><x:v>2024-03-31</x:v></x:c>
      <x:c><x:f>2.3</x:f><x:v>2.2999999999999998</x:v></x:c></x:row>
    <x:row><x:c><x:v>7.0</x:v></x:c><x:c><x:v>0.30000000000000004</x:v></x:c><x:c><x:v>1E-3</x:v></x:c></x:row>
    </x:sheetData></x:worksheet>]]
  t.equal(cells_of { sheet = sheet, strings = strings },
    "||/|a b|c\nd_x0041_ & _x_/FALSE||#DIV/0!/||/|2024-03-31|2.3/7|0.30000000000000004|0.001")
end)

t.case("a format decides whether a number is a date, a time or a code", function()
  local cases = {
    { "d/m/yy", 45382, "2024-03-31" }, { "mmm", 1, "1900-01-01" }, { "yyyy", 59, "1900-02-28" },
    { "yyyy", 61, "1900-03-01" }, { "[$-409]d\\-mmm;@", 45382.583333333336, "2024-03-31 14:00:00" },
    { "h:mm AM/PM", 0.75, "18:00:00" }, { "mm:ss.0", 1.5 / 86400, "00:00:01.500" }, { "[h]:mm", 1.5, "36:00:00" },
    { "0.0 &quot;days&quot;", 3, "3" }, { "[Red]General\\m", 3, "3" }, { "0%", 0.125, "0.125" }, { "000", 7, "007" },
    { "0.00E+00", 12, "12" }, { "yyyy", -1, "-1" }, { "yyyy", 1e7, "10000000" },
  }
  for _, case in ipairs(cases) do
    local styles = '<s><numFmts><numFmt numFmtId="164" formatCode="%s"/></numFmts><cellStyleXfs><xf/></cellStyleXfs>'
      .. '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></s>'
    local sheet = workbook.sheet { { ('<c s="1"><v>%.17g</v></c>'):format(case[2]) } }
    t.equal(cells_of { sheet = sheet, styles = styles:format(case[1]) }, case[3])
  end
end)

t.case("numeric cells keep their value whatever the decimal mark of the text", function()
  local rows = { { "x", "y" }, { "1,5", 1.234 }, { "2,25", 2.5 }, { 3.125, 0.5 } }
  local data = read(rows, { decimal = "comma" })
  t.close(frm.concat({ data.x, data.y }, 2), { { 1.5, 1.234 }, { 2.25, 2.5 }, { 3.125, 0.5 } }, 0)
  t.fails(function() read(rows) end, "--decimal")
  t.fails(function() read { { "x", "y" }, { "1,234", 1 }, { 5, 2 } } end, "could have a decimal mark")
end)

t.case("a message's line is the sheet's row, though a cell holds several lines", function()
  t.fails(function() read { { "a\nb", "y" }, { 1, 2 }, {}, { 3, "4 kg" }, { 5, 1 } } end,
    "book.xlsx, sheet 'Data': line 4: '4 kg' in column 'y'")
  local hiding = workbook.sheet { { "x", "y" }, { 1, 2 } }:gsub("</row><row>", '</row><row hidden="1">')
  t.contains(frm.data.csv(write { sheet = hiding }, { y = "y", quiet = true }).notes[1], "1 hidden row")
end)

t.case("a formula without its result is refused", function()
  local function sheet(value) return workbook.sheet { { "x", "y" }, { 1, ("<c><f>A2</f>%s</c>"):format(value) } } end
  refuses({ sheet = sheet "<v/>" }, "sheet 'Data': cell B2 holds a formula whose result was never computed")
  local pending = workbook.MAIN:gsub("</workbook>", '<calcPr fullCalcOnLoad="1"/>%0')
  refuses({ sheet = sheet "<v>0</v>", main = pending }, "cell B2 holds a formula")
  t.equal(cells_of { sheet = sheet "<v>0</v>" }, "x|y/1|0")
  t.equal(cells_of { sheet = sheet "<v>1</v>", main = pending }, "x|y/1|1")
end)

t.case("the limits hold, whatever the archive claims", function()
  local small = workbook.sheet { { "x", "y" }, { 1, 2 } }
  refuses({ sheet = small, size = 1 << 30 }, "more than the limit of 1024 MiB")
  refuses({ sheet = small, size = 10 }, "damaged")
  local repeated = workbook.sheet { { ('<c t="s"><v>0</v></c>'):rep(9000) } }
  refuses({ sheet = repeated, strings = ("<sst><si><t>%s</t></si></sst>"):format(("a"):rep(1 << 17)) }, "1024 MiB")
  refuses({ sheet = workbook.sheet { { '<c r="XFD1"><v>1</v></c>' } } }, "cell XFD1 lies past the limit of 10000")
  refuses({ sheet = workbook.sheet { { '<c r="ZZ999999"><v>1</v></c>' } } }, "limit of 100 million cells")
  refuses({ sheet = ("<a>"):rep(300000) }, "too long or too deep")
  refuses({ sheet = '<!DOCTYPE a [<!ENTITY b "c">]>' .. small }, "declares a document type")
end)

t.case("other files and damaged ones are refused by name", function()
  refuses("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "an old Excel workbook (.xls)", "save it as .xlsx")
  refuses("\xD0\xCF\x11\xE0" .. ("EncryptedPackage"):gsub(".", "%0\0"), "protected by a password")
  refuses(workbook.zip { { "mimetype", "" }, { "content.xml", "" } }, "(.ods)")
  refuses(workbook.zip { { "table.csv", "x,y" } }, "a zip archive", "unpack it")
  refuses({ sheet = "", main = "<document/>" }, "no workbook")
  local whole = workbook.of { sheet = workbook.sheet { { "x", "y" }, { 1, 2 } } }
  refuses(whole:sub(1, -30), "may be cut short")
  refuses((whole:gsub("<v>2", "<v>3")), "worksheet.xml cannot be unpacked")
  refuses({ sheet = "<worksheet><sheetData>" }, "worksheet.xml is not XML")
  refuses({ sheet = workbook.sheet { { '<c t="s"><v>0</v></c>' } } }, "names a text that it lacks")
  refuses({ sheet = workbook.sheet { { 1, '<c r="A1"><v>2</v></c>' } } }, "out of order")
end)

t.finish()
