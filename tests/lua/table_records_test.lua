-- The raw layer, before trimming and blank-row removal, against csv-spectrum and csv-test-data.
local core = require "frm.core"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local folder = t.data_or_skip "csv-cases"

local function records_of(path)
  local reader <close> = core.open_table(path)
  return reader:sample(",", 1, 1000)
end

local valid = 0
for path in select(2, shell.run("", "find", folder .. "/", "-name", "*.csv", "!", "-name", "bad-*")):gmatch "[^\n]+" do
  valid = valid + 1
  t.case(path:sub(#folder + 2), function()
    local expected = frm.json.decode(shell.read((path:gsub("csvs?/([^/]+)%.csv$", "json/%1.json"))))
    local records, problem = records_of(path)
    t.equal(problem, nil)
    local header = not (expected[1] and expected[1][1]) and table.remove(records, 1) -- rows are objects
    t.equal(#records, #expected)
    for i, record in ipairs(records) do
      local row = {}
      for j, field in ipairs(record) do row[header and header[j] or j] = field end
      t.equal(frm.json.encode(row), frm.json.encode(expected[i]))
    end
  end)
end

t.case("both suites were found", function() t.between(valid, 29, math.huge) end)

t.case("broken quoting is a fault with a line", function()
  for _, name in ipairs { "bad-missing-quote", "bad-quotes-with-unescaped-quote" } do
    t.contains(select(2, records_of(("%s/csv-test-data/csv/%s.csv"):format(folder, name))), "line 2", "quote")
  end
end)

t.finish()
