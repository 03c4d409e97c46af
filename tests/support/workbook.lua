-- Workbooks from their XML, in zip archives without compression.
local workbook = {}

local CRC = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do crc = crc >> 1 ~ (crc & 1) * 0xEDB88320 end
  CRC[byte] = crc
end

local function checksum(bytes)
  local crc = 0xFFFFFFFF
  for i = 1, #bytes do crc = crc >> 8 ~ CRC[(crc ~ bytes:byte(i)) & 255] end
  return crc ~ 0xFFFFFFFF
end

-- Each part is { name, bytes }, and may claim another `size`.
function workbook.zip(parts)
  local body, listing = "", ""
  for _, part in ipairs(parts) do
    local name, bytes = part[1], part[2]
    local facts = ("<HHHI4I4I4I4HH"):pack(20, 0, 0, 0, checksum(bytes), #bytes, part.size or #bytes, #name, 0)
    listing = listing .. "PK\1\2\20\0" .. facts .. ("<HHHI4I4"):pack(0, 0, 0, 0, #body) .. name
    body = body .. "PK\3\4" .. facts .. name .. bytes
  end
  return body .. listing .. "PK\5\6" .. ("<HHHHI4I4H"):pack(0, 0, #parts, #parts, #listing, #body, 0)
end

local function relations(...)
  local xml = ""
  for _, kind in ipairs { ... } do
    local relation = '<Relationship Id="%s" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%s" '
    xml = xml .. (relation .. 'Target="%s.xml"/>'):format(kind, kind, kind)
  end
  return "<Relationships>" .. xml .. "</Relationships>"
end

workbook.MAIN = '<workbook><sheets><sheet name="Data" r:id="worksheet"/></sheets></workbook>'

-- A workbook of one sheet. `xml` holds the parts `sheet`, `strings`, `styles`, `main` and `relations`, of which only
-- the first is needed, and the `size` that the sheet claims.
function workbook.of(xml)
  return workbook.zip {
    { "_rels/.rels", relations "officeDocument" },
    { "officeDocument.xml", xml.main or workbook.MAIN },
    { "_rels/officeDocument.xml.rels", xml.relations or relations("worksheet", "sharedStrings", "styles") },
    { "sharedStrings.xml", xml.strings or "<sst/>" },
    { "styles.xml", xml.styles or "<styleSheet/>" },
    { "worksheet.xml", xml.sheet, size = xml.size },
  }
end

-- Each row is a list of numbers, texts and cells in XML.
function workbook.sheet(rows)
  local xml = {}
  for _, row in ipairs(rows) do
    table.insert(xml, "<row>")
    for _, cell in ipairs(row) do
      local form = type(cell) == "number" and "<c><v>%s</v></c>" or '<c t="inlineStr"><is><t>%s</t></is></c>'
      table.insert(xml, tostring(cell):find "^<" and cell or form:format(cell))
    end
    table.insert(xml, "</row>")
  end
  return "<worksheet><sheetData>" .. table.concat(xml) .. "</sheetData></worksheet>"
end

return workbook
