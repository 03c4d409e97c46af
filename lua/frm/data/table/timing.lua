-- The column that puts the rows in order of time. The reader turns its dates into days since the start of 1970.
local check = require "frm.base.check"
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local roles = require "frm.data.table.roles"
local text = require "frm.base.text"

local timing = {}

local CURE = "write dates with the year first, as 2024-03-31 or 2024-03-31 14:00"

---@param cell string that the reader did not take for a date
---@return string fault
local function fault_of(cell)
  if cell:find "^%d%d%d%d[-/]%d" then return "is not a date and time that exists, or is not written as one" end
  if cell:find "^%d%d?[-/.]%d%d?[-/.]%d%d" then return "could have the day or the month first" end
  if cell:find "^%d%d?:%d%d" then return "is a time of day without its date" end
  if roles.is_date(cell) then return "is a date in a form that is not read" end
  return "is neither a number nor a date"
end

---@param column core.Column that was read with `dates`
---@param name string
---@return string? problem why the column cannot be used as dates
function timing.problem(column, name)
  if column.text.count > 0 then
    return ("%s %s; %s"):format(names.locate(column.text, name), fault_of(column.text.text), CURE)
  end
  local plain = numbers.count(column) - column.dates.count
  if plain == 0 then return nil end
  if column.dates.count == 0 then
    return ("column %s holds numbers, but the model was fitted on dates; %s"):format(names.quote(name), CURE)
  end
  return ("%s is a date, but the column also holds %s; %s"):format(names.locate(column.dates, name),
    text.count(plain, "plain number"), CURE)
end

---@param layout TableLayout of new rows for a fitted model
---@param name string
---@return integer position
function timing.find(layout, name)
  local position = names.search(layout, name)
  if position then return position end
  check.fail("%s: the model was fitted with --time, so it needs the column %s, which this table lacks", layout.path,
    names.quote(name))
  return 0
end

---@param selection Selection with its targets
---@param position integer
---@param had_dates? boolean whether an earlier table's time held dates, if there is one
function timing.add(selection, position, had_dates)
  local column, name = selection:column(position)
  local plan = selection.plans[position]
  if plan.use or plan.is_needed then
    local part = plan.is_needed and "holds the weights" or plan.grouping and "names the groups" or "is the target"
    check.fail("%s: column %s %s, so it cannot be the time", selection.layout.path, names.quote(name), part)
  end
  plan.is_needed = true
  if had_dates == false and column.dates.count > 0 then
    selection:object("%s is a date, but the model was fitted on numbers there", names.locate(column.dates, name))
  end
  local holds_dates = had_dates
  if had_dates == nil then
    holds_dates = column.dates.count > 0 or (column.text.count > 0 and not numbers.prevail(column))
  end
  if not holds_dates then return selection:require_numbers(position) end
  plan.only_if_asked = true
  selection.time_dates = true
  selection.problem = selection.problem or timing.problem(column, name)
end

return timing
