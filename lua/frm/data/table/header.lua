-- What the first rows of a table are: titles, names, units or data.
local header = {}

---@alias NumericColumns table<integer, boolean>

local VOTES = { number = 1, text = -1, missing = 0 }

---@param sample TableSample
---@param first integer
---@return NumericColumns columns where, from row `first` on, at least half of the values are numbers
function header.numeric_columns(sample, first)
  local has_number = {}
  local balance = {}
  for i = first, #sample.rows do
    local kinds = sample.rows[i].kinds
    if #kinds == sample.fields then
      for j, kind in ipairs(kinds) do
        balance[j] = (balance[j] or 0) + VOTES[kind]
        has_number[j] = has_number[j] or kind == "number"
      end
    end
  end
  local numeric = {}
  for j in ipairs(balance) do numeric[j] = has_number[j] and balance[j] >= 0 end
  return numeric
end

---@param row SampledRow
---@param numeric NumericColumns
---@return boolean
local function has_text_among_numbers(row, numeric)
  for j, kind in ipairs(row.kinds) do
    if numeric[j] and kind == "text" then return true end
  end
  return false
end

---@param row SampledRow
---@param numeric NumericColumns
---@return boolean
function header.looks_like_data(row, numeric)
  return row.numbers > 0 and not has_text_among_numbers(row, numeric)
end

---Of rows that name as many wanted columns, titles and group names come before the true header.
---@param sample TableSample
---@param numeric NumericColumns
---@return integer? position
function header.with_wanted_names(sample, numeric)
  local best = { matches = 0, filled = 0, cells = {} }
  local position
  local data_began = false
  for i, row in ipairs(sample.rows) do
    local is_fuller = row.filled > best.filled
    local follows_a_title = is_fuller and #best.cells < sample.fields
    local follows_group_names = is_fuller or (row.filled == best.filled and not data_began)
    local is_closer = follows_a_title or (follows_group_names and has_text_among_numbers(row, numeric))
    local ties = position and row.matches == best.matches and row.numbers == 0
    if header.looks_like_data(row, numeric) then
      data_began = true
    elseif row.matches > best.matches or (ties and is_closer) then
      best = row
      position = i
      data_began = false
    end
  end
  return position
end

---@param sample TableSample
---@param numeric NumericColumns
---@return integer position of the first row that is no title
function header.first_wide_row(sample, numeric)
  for i, row in ipairs(sample.rows) do
    local is_data = #row.cells == sample.fields and header.looks_like_data(row, numeric)
    local is_wide = 2 * row.filled > sample.fields and not row.cells[1]:find "^#"
    if is_data or is_wide then return i end
  end
  return 1
end

---Years and column numbers are names that look like data.
---@param row SampledRow
---@return boolean
function header.counts_up(row)
  local previous ---@type number?
  for j, cell in ipairs(row.cells) do
    if row.kinds[j] == "number" then
      local value = cell:find "^%d+$" and tonumber(cell)
      if not value or (previous and value ~= previous + 1) then return false end
      previous = value
    end
  end
  return row.numbers > 1
end

---@param row SampledRow?
---@param numeric NumericColumns
---@return boolean
function header.holds_units(row, numeric)
  if not row or row.numbers > 0 or #row.cells ~= #numeric then return false end
  local columns = 0
  local has_unit = false
  local has_brackets = false
  for j, cell in ipairs(row.cells) do
    if numeric[j] then
      columns = columns + 1
      if cell:find "^[[(].*[])]$" then has_brackets = true end
      if row.kinds[j] == "text" and not cell:find "^%d" then has_unit = true end
    end
  end
  return has_unit and (columns > 1 or has_brackets) -- alone, a word is as likely a typing error
end

---@param row SampledRow
---@return boolean
local function may_hold_split_number(row)
  local has_decimal_point = table.concat(row.cells, " "):find "%d%.%d"
  local second_half = has_decimal_point and "^%d%d%d%f[%D]" or "^%d"
  for j = 2, #row.cells do
    local is_first_half = row.kinds[j - 1] == "number" and not row.cells[j - 1]:find "%."
    if is_first_half and row.cells[j]:find(second_half) then return true end
  end
  return false
end

---R writes no name above its row names. A cell too many may also be half of a number with an unquoted comma.
---@param sample TableSample
---@param position integer of the header
---@return boolean
function header.lacks_row_names(sample, position)
  local names = sample.rows[position]
  local first = sample.rows[position + 1]
  if not first or #names.cells ~= sample.fields - 1 or first.filled ~= sample.fields then return false end
  if sample.delimiter ~= "," then return true end
  local seen = {}
  local is_clear = names.quoted and first.quoted
  for i = position + 1, #sample.rows do
    local row = sample.rows[i]
    if seen[row.cells[1]] then return false end
    seen[row.cells[1]] = true
    if #row.cells == sample.fields and not may_hold_split_number(row) then is_clear = true end
  end
  return is_clear
end

return header
