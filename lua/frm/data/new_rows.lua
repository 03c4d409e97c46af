-- The rows of a table that a fitted model is to predict. Callers know this as csv.inputs.
local account = require "frm.data.table.account"
local check = require "frm.base.check"
local core = require "frm.core"
local features = require "frm.data.features"
local grouping = require "frm.data.table.grouping"
local layouts = require "frm.data.table.layout"
local names = require "frm.data.table.names"
local passes = require "frm.data.table.passes"
local reading = require "frm.data.table.options"
local timing = require "frm.data.table.timing"
local tree = require "frm.base.tree"

local new_rows = {}

---@class TableInputs
---@field x Tensor [rows, encoded columns], with zeros in unusable rows
---@field usable Tensor [rows] of 0 and 1
---@field lines Tensor [rows]
---@field group? Tensor [rows]: each row's place among the fitted groups, or one past the last for a new group
---@field time? Tensor [rows]
---@field kept? table<string, string[]> for each name in `keep`, every row's cell as the file has it
---@field notes string[]
---@field source TableSource `dropped` counts the unusable rows

---Every row of a table, encoded as an earlier dataset's features were. `categories` and `labels` are ignored,
---since the features settle them. `fitted_decimal` is that dataset's `source.decimal`, which helps with a file
---too small to show its own. `target` is the name of its y, which is then never offered in place of an input.
---`groups` holds the `column` and the `names` of its groups. `keep` lists columns whose text is wanted.
---`time` holds the `column` of its time, and whether that had `dates`.
---@param path string
---@param fitted Feature[]
---@param options? table ReadingOptions, `coded` as for csv.read, and those above
---@return TableInputs
function new_rows.read(path, fitted, options)
  local where = "csv.inputs"
  check.value(where, "the file's name", path, "string!")
  features.check(where, fitted)
  options = options or {}
  local rules = {
    fitted_decimal = { ".", "," }, target = "string", coded = "boolean", groups = "table", keep = "table",
    time = "table", quiet = "boolean",
  }
  local settings = reading.settle(where, options, rules)
  local reader <close> = core.open_table(path, settings.encoding)
  local wanted = features.names(fitted)
  local layout = layouts.find(reader, path, settings, wanted)
  local positions = names.find_inputs(layout, wanted, { options.target })
  local groups = options.groups
  local group = groups and names.find_inputs(layout, { groups.column }, { options.target })[1]
  local kept_positions = tree.map(options.keep or {}, function(name) return names.find(layout, name) end)
  local time = options.time and timing.find(layout, options.time.column)
  local selection = passes.run(reader, layout, {
    settings = settings,
    dated = check.merge(features.dated(positions, fitted), time and { [time] = true } or {}),
    time_column = time,
    labelled = group and { [group] = true },
    select = function(candidate)
      if group then grouping.add(candidate, group, { known = groups.names }) end
      if time then timing.add(candidate, time, options.time.dates == true) end
      candidate:add_features(positions, fitted)
      if options.coded then candidate:code_levels() end
    end,
    keep_every_row = true,
    expected_decimal = options.fitted_decimal,
  })
  account.note_unusable(selection, "cannot be used")
  local x, y, lines, usable, _, times = reader:tensors()
  local kept = options.keep and {}
  for i, position in ipairs(kept_positions) do kept[options.keep[i]] = reader:texts(position) end
  return {
    x = x, usable = usable, lines = lines, notes = selection.notes, source = account.source(selection),
    group = group and grouping.places(selection, y, groups.names), kept = kept, time = time and times,
  }
end

return new_rows
