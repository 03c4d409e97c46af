-- What a column is good for. Its cells decide: a name is a hint, and counts only if they bear it out.
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local text = require "frm.base.text"

local roles = {}

local FEW_LEVELS = 10
local MOST_LEVELS_UNASKED = 100
local FEWEST_COUNTED = 10 -- a shorter run of 1, 2, 3... is as likely a measurement
local NUMBERS_IN_DOUBT = 0.1 -- a column of text with so large a share of numbers may be meant as numbers
local LEAST_SERIAL_NUMBER = 1000
local LEAST_CODE = 10000 -- postcodes and a spreadsheet's days have five digits
local EARLIEST_UNIX_TIME = 5e8 -- in 1985
local WIDEST_ERA = 4 -- the latest of some dates, over the earliest
local LONGEST_UNIT = 10

-- How a name ends, in small letters and with a space between its words.
local IDENTIFIER_ENDINGS = {
  "id ?%d*", "uuid", "guid", "pid", "zip", "zip ?code", "posta?l? ?code", "phone", "phone ?number", "serial ?number",
  "isbn", "sku", "%w+ no", "%w+ nr", "%w+ key",
}
local NO_NAME_ENDINGS = { "", "rownames", "unnamed %d+" } -- as R and pandas write row names
local DATE_ENDINGS = { "date ?%d*", "datetime", "timestamp" }
local MOMENT_ENDINGS = { "at", "time", "ts", "created", "updated" }
local TIME_WORDS = {
  time = true, step = true, period = true, epoch = true, second = true, minute = true, hour = true, day = true,
  week = true, month = true, quarter = true, year = true, age = true,
}
local MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec "
local DATES = {
  "^%d%d?%d?%d?([-/.])%d%d?%1%d%d?%d?%d?%f[%D]", "^[12]%d%d%d[-/][01]%d$", "^[01]?%d/[12]%d%d%d$", "^%d%d?:%d%d%f[%D]",
  "^%d%d%d%d%d%d%d%dT%d", "^%d%d%d%d年",
}
local DATES_WITH_MONTH = { "^%d%d?[-. ]+(%a%a%a)%a*[-., ]+%d%d", "^(%a%a%a)%a*[-. ]+%d%d", "^(%a%a%a)%a*%.? %d,? %d%d" }

---@param name string
---@return string words each after a space: " order no" for OrderNo.
local function words_of(name)
  local spaced = name:sub(-40):gsub("(%l)(%u)", "%1 %2"):lower():gsub("[%p%s]+", " ")
  return " " .. spaced:match "^ ?(.-) ?$"
end

---@param name string
---@param endings string[]
---@return boolean
local function ends_in(name, endings)
  local words = words_of(name)
  for _, ending in ipairs(endings) do
    if words:find(" " .. ending .. "$") then return true end
  end
  return false
end

---@param cell string
---@return boolean
function roles.is_date(cell)
  for _, pattern in ipairs(DATES) do
    if cell:find(pattern) then return true end
  end
  for _, pattern in ipairs(DATES_WITH_MONTH) do
    local month = cell:match(pattern)
    if month then return MONTHS:find(" " .. month:lower() .. " ", 1, true) ~= nil end
  end
  return false
end

---@param value number
---@return boolean
local function is_yyyymmdd(value)
  local month = value // 100 % 100
  local day = value % 100
  return value > 19000000 and value < 21000000 and month >= 1 and month <= 12 and day >= 1 and day <= 31
end

---@param cell string
---@return string? unit of a cell such as "12 kg", with the space before it
local function unit_of(cell)
  if #cell >= 40 then return nil end
  local space, unit = cell:match "^[-+]?%d[%d.,]*(%s?)([^%d%s.,+-][^%d%s]*[23]?)$"
  if unit and #unit <= LONGEST_UNIT then return space .. unit end
  local sign = cell:match "^([^%w%s]+)%s?%d+[.,]%d+$"
  return sign and " " .. sign
end

---@param column core.Column
---@return integer cells that hold a label
function roles.count_labels(column)
  local cells = 0
  for _, level in ipairs(column.levels) do cells = cells + level.count end
  return cells
end

---@param column core.Column
---@param test fun(cell: string): any
---@return boolean
local function mostly(column, test)
  local passing = 0
  for _, level in ipairs(column.levels) do
    if test(level.text) then passing = passing + level.count end
  end
  return 2 * passing > roles.count_labels(column)
end

---Labels such as 2WD, 1st and 1Story look like quantities, but have no space, and are few or end in many ways.
---@param column core.Column
---@return boolean
local function holds_quantities(column)
  if not mostly(column, unit_of) then return false end
  local endings = {}
  local ending_count = 0
  for _, level in ipairs(column.levels) do
    local ending = unit_of(level.text) or level.text
    if ending:find "^%s" then return true end
    if not endings[ending] then ending_count = ending_count + 1 end
    endings[ending] = true
  end
  local repeats = #column.levels < roles.count_labels(column)
  local are_few = #column.levels <= FEW_LEVELS and 2 * #column.levels <= roles.count_labels(column)
  local end_in_many_ways = ending_count > 1 and repeats and #column.levels <= 2 * ending_count
  return not (are_few or end_in_many_ways)
end

---@param column core.Column
---@return string? reason why this text makes no categories
local function too_varied(column)
  local levels = #column.levels
  local cells = roles.count_labels(column)
  if column.too_many_levels or levels > MOST_LEVELS_UNASKED then
    return ("it holds more than %d different texts"):format(MOST_LEVELS_UNASKED)
  end
  local all_differ = levels == cells and cells > 1
  local seldom_repeat = levels > FEW_LEVELS and 2 * levels > cells
  if all_differ or seldom_repeat then
    return ("it looks like an identifier, with %s in %s"):format(text.count(levels, "different text"),
      text.count(cells, "row"))
  end
end

---@param cells core.Cell[]
---@return boolean all_differ
---@return boolean ascend
local function order_of(cells)
  local seen = {}
  local all_differ, ascend = true, true
  local previous = -math.huge
  for _, cell in ipairs(cells) do
    if type(cell) == "number" then
      all_differ = all_differ and not seen[cell]
      ascend = ascend and cell >= previous
      seen[cell] = true
      previous = cell
    end
  end
  return all_differ, ascend
end

---@param column core.Column of whole numbers
---@param name string
---@param last_cells fun(): core.Cell[]
---@return boolean
local function holds_identifiers(column, name, last_cells)
  local has_no_name = ends_in(name, NO_NAME_ENDINGS)
  if column.fractional or not (has_no_name or ends_in(name, IDENTIFIER_ENDINGS)) then return false end
  if column.least >= LEAST_CODE then return true end
  local all_differ, ascend = order_of(last_cells())
  local leave_few_gaps = column.greatest - column.least < 2 * numbers.count(column)
  if ascend and leave_few_gaps then return true end
  return all_differ and (has_no_name or ascend or leave_few_gaps or column.least >= LEAST_SERIAL_NUMBER)
end

---@param column core.Column of whole numbers
---@param name string
---@param last_cells fun(): core.Cell[]
---@return boolean
local function holds_dates(column, name, last_cells)
  if column.least < LEAST_CODE or column.greatest > WIDEST_ERA * column.least then return false end
  if ends_in(name, DATE_ENDINGS) and not ends_in(name, { "to date" }) then return true end
  if ends_in(name, MOMENT_ENDINGS) and column.least >= EARLIEST_UNIX_TIME then return true end
  if not (is_yyyymmdd(column.least) and is_yyyymmdd(column.greatest)) then return false end
  for _, cell in ipairs(last_cells()) do
    if type(cell) == "number" and not is_yyyymmdd(cell) then return false end
  end
  return true
end

---@param name string
---@return boolean
function roles.named_as_identifier(name)
  return ends_in(name, IDENTIFIER_ENDINGS)
end

---Steps in time also go 1, 2, 3, and so may a variable with a name like x. X is R's name for row numbers.
---@param column core.Column
---@param name string
---@return boolean
function roles.counts_rows(column, name)
  local count = numbers.count(column)
  local starts_a_count = column.least == 0 or column.least == 1
  if count < FEWEST_COUNTED or column.steps_of_one ~= count - 1 or not starts_a_count then return false end
  local last_word = words_of(name):match "(%a*)%A*$"
  local names_variable = name:find "^%a%d*$" and name ~= "X"
  return not (TIME_WORDS[last_word:gsub("s$", "")] or names_variable)
end

---@alias Role "numbers"|"categories"|"quantities"|"empty"

---@param column core.Column
---@param name string
---@param last_cells fun(): core.Cell[]
---@return Role role
---@return string? objection why it is not used unless the user asks
function roles.of(column, name, last_cells)
  local count = numbers.count(column)
  local texts = column.text.count
  if count + texts == 0 then return "empty", "it is empty" end
  if column.dates.count > 0 then return "numbers", "it holds dates" end
  if texts > count and mostly(column, roles.is_date) then return "categories", "it holds dates or times" end
  if count < NUMBERS_IN_DOUBT * (count + texts) then
    local is_identifier = roles.named_as_identifier(name) and too_varied(column)
    if holds_quantities(column) and not is_identifier then return "quantities" end
    return "categories", too_varied(column)
  end
  local has_codes_in_text = texts >= NUMBERS_IN_DOUBT * count and roles.named_as_identifier(name) and too_varied(column)
  if has_codes_in_text or holds_identifiers(column, name, last_cells) then
    return "numbers", "its name and its values suggest an identifier"
  end
  if texts > 0 or column.fractional then return "numbers" end
  if column.zero_padded.count > 0 then
    return "numbers", "it holds codes such as " .. names.quote(column.zero_padded.text)
  end
  if holds_dates(column, name, last_cells) then return "numbers", "it holds dates" end
  return "numbers"
end

return roles
