-- The table of docs/terms.md: --network 8,4 on real tables, against a straight line on the same folds.
--     build/frmlab run tests/bench/networks.lua
-- FRMLAB_DATA names the folder that holds tables/index.tsv.
local analyze = require "frm.analysis"
local choose_form = require "frm.analysis.form"
local methods = require "frm.analysis.methods"
local random = require "frm.tensor.random"
local text = require "frm.base.text"

local folder = assert(os.getenv "FRMLAB_DATA", "set FRMLAB_DATA") .. "/tables/"
local rows = { { "table", "rows", "weights", "CPU s", table.unpack(methods.RISKS) } }
for line in io.lines(folder .. "index.tsv") do
  local file, y, x = line:match "^(%S+)\t%d+\t(%S+)\t(%S+)"
  if file then
    random.restart(1)
    local started = os.clock()
    local form, data = choose_form { operands = { folder .. file }, y = y, x = x, network = "8,4" }
    local analysis = analyze(form, data, {})
    local of_line = tonumber(analysis.notes[1]:match "line's is ([%d.e+]+)")
    local row = { file, text.count(#data), tostring(#form.labels), ("%.1f"):format(os.clock() - started) }
    for _, risk in ipairs(methods.RISKS) do
      local means = analysis.validation.means[risk]
      table.insert(row, ("%.2f, %.1f%%"):format(means.squared_error / of_line, 100 * means.coverage))
    end
    table.insert(rows, row)
  end
end
print "For each method: its held-out squared error over the line's, and the coverage of its 90% intervals"
print(text.table(rows))
