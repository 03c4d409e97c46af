-- frmlab run tests/bench/categories.lua [program=build/frmlab] [tables=7]
-- Processor time and peak memory of `frmlab fit --save` and `predict` on 20,000 rows, from GNU time.
local core = require "frm.core"
local frm = require "frm"

local ROWS = 20000
local TABLES = { { 100 }, { 300 }, { 1000 }, { 1000, 50, 5 }, { 100, 100 }, { 1000, 1000 }, { 12 } }

local knobs = frm.knobs { { name = "program", default = "build/frmlab" }, { name = "tables", default = #TABLES } }
local path, model = os.tmpname(), os.tmpname()

-- Returns the names of the columns of categories.
local function write_table(counts)
  local rng = frm.rng(1)
  local size = rng:uniform { ROWS } * 3
  local y = size + rng:normal { ROWS } * (size + 0.3)
  local columns, names = { size }, {}
  for i, count in ipairs(counts) do
    columns[i + 1] = (rng:uniform { ROWS } * count):floor()
    names[i] = "group" .. i
    y = y + rng:normal({ count }):take(columns[i + 1] + 1)
  end
  table.insert(columns, y)
  local lines = { ("size,%s,y"):format(table.concat(names, ",")) }
  local format = "%.6g" .. (",%.6g"):rep(#columns - 1)
  for i, row in ipairs(frm.stack(columns, 2):totable()) do lines[i + 1] = format:format(table.unpack(row)) end
  core.write_file(path, table.concat(lines, "\n") .. "\n")
  return table.concat(names, ",")
end

local function measure(...)
  local process = assert(core.spawn("", "/usr/bin/time", "-f", "%U %S %M", knobs.program, ...))
  local status, _, errors
  repeat status, _, errors = process:poll(1) until status
  assert(status == 0, errors)
  local user, system, kilobytes = errors:match "(%S+) (%S+) (%d+)\n$"
  return user + system, kilobytes / 1024
end

local first
for i = 1, knobs.tables do
  local seconds, megabytes = measure("fit", path, "--y", "y", "--categories", write_table(TABLES[i]), "--save", model,
    "--force")
  first = first or seconds
  print(("%-14s fit %5.2f s, %5.1f times the first, %4.0f MB; predict %5.2f s, %4.0f MB"):format(
    table.concat(TABLES[i], ", "), seconds, seconds / first, megabytes, measure("predict", model, path)))
end
os.remove(path)
os.remove(model)
