-- Rows that are not observations: totals, averages and remarks.
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"

local footer = {}

local TOTALS = {
  total = true, totals = true, subtotal = true, grandtotal = true, totale = true, totaal = true, gesamt = true,
  summe = true, insgesamt = true, ["итого"] = true, ["合计"] = true, ["合計"] = true,
}
-- These also name ordinary categories, so the arithmetic has to agree.
local SUMMARIES = { "^total", "total$", "^sum", "^average", "^avg", "^mean", "^overall", "^all$" }
local FEWEST_SUMMED = 4 -- with fewer rows, one may be the sum of the others by chance

---@param label string
---@return string
local function key_of(label)
  return (names.loosely(label):gsub("[%p]", ""))
end

---@param column core.Column
---@return boolean
local function ends_in_number(column)
  return column.last_kind ~= "missing" and column.last_kind ~= "text" and column.last_kind ~= "infinite"
end

---@param survey core.Survey
---@return integer sums columns whose last number is the sum of those above it
---@return integer means
---@return integer ends columns that end in a number
local function arithmetic(survey)
  local sums, means, ends = 0, 0, 0
  for _, column in ipairs(survey.columns) do
    local last, above, rows = column.last_value, column.sum - column.last_value, numbers.count(column) - 1
    if ends_in_number(column) and rows > 1 and last ~= 0 and column.least < column.greatest then
      local rounding = (column.fractional and 1e-3 or 0) * math.abs(last)
      ends = ends + 1
      if math.abs(above - last) <= rounding then sums = sums + 1 end
      if math.abs(above / rows - last) <= 1e-2 * math.abs(last) then means = means + 1 end
    end
  end
  return sums, means, ends
end

---@param column core.Column
---@return boolean
local function last_text_is_unique(column)
  for _, level in ipairs(column.levels) do
    if level.text == column.last_text then return level.count == 1 end
  end
  return true
end

---@param survey core.Survey
---@param plans core.ColumnPlan[]
---@param cautious boolean leave alone every row that can be used as it is
---@return string? what the last row is, unless it is an observation
function footer.last_row(survey, plans, cautious)
  local filled, first = 0, nil
  for i, column in ipairs(survey.columns) do
    if column.last_kind ~= "missing" then filled, first = filled + 1, first or i end
  end
  if survey.rows < 2 or not first then return nil end
  local column, plan = survey.columns[first], plans[first]
  local sums, means, ends = arithmetic(survey)
  local adds_up = 2 * sums > ends
  if column.last_kind == "text" and last_text_is_unique(column) then
    local key, among_numbers = key_of(column.last_text), numbers.prevail(column) and not plan.levels
    if cautious and not (plan.use and among_numbers) then return nil end
    local is_summary = TOTALS[key]
    for _, pattern in ipairs(SUMMARIES) do
      is_summary = is_summary or (key:find(pattern) and (among_numbers or adds_up or 2 * means > ends))
    end
    if is_summary then return "a row of totals, " .. names.quote(column.last_text) end
    if among_numbers and filled == 1 and #survey.columns > 1 then
      return "a remark, " .. names.quote(column.last_text)
    end
  end
  if not cautious and adds_up and sums > 1 and survey.rows > FEWEST_SUMMED then return "the sum of the rows above" end
end

---@param column core.Column
---@return core.Level? label one that marks subtotals among the rows
function footer.subtotal(column)
  for _, level in ipairs(column.levels) do
    if level.count > 0 and (TOTALS[key_of(level.text)] or level.text:lower():find " s?u?b?total$") then return level end
  end
end

return footer
