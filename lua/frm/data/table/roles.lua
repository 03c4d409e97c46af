-- What a column is good for, judged by its name and its cells.
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local text = require "frm.base.text"

local roles = {}

local MOST_LEVELS_UNASKED = 100
local FEWEST_COUNTED = 10 -- a shorter run of 1, 2, 3... is as likely a measurement
local EARLIEST_UNIX_TIME = 5e8 -- in 1985
local NUMBERS_IN_DOUBT = 0.1 -- a column of text with so large a share of numbers may be meant as numbers

-- The last word of a name.
local IDENTIFIER_WORDS = {
  id = true, uuid = true, guid = true, zip = true, zipcode = true, postcode = true, phone = true, isbn = true,
  sku = true, rownames = true,
}
local IDENTIFIER_SUFFIXES = { no = true, nr = true, key = true }
local IDENTIFIER_NAMES = { postalcode = true, zipcode = true, phonenumber = true, serialnumber = true, pid = true }
local DATE_WORDS = { date = true, datetime = true, timestamp = true }
local MOMENT_WORDS = { at = true, time = true, ts = true, created = true, updated = true }
local TIME_WORDS = {
  time = true, step = true, period = true, epoch = true, second = true, minute = true, hour = true, day = true,
  week = true, month = true, quarter = true, year = true, age = true,
}
local MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec "
local DATES = {
  "^%d%d?%d?%d?([-/.])%d%d?%1%d%d?%d?%d?%f[%D]", "^[12]%d%d%d[-/][01]%d$", "^[01]?%d/[12]%d%d%d$", "^%d%d?:%d%d%f[%D]",
  "^%d%d%d%d%d%d%d%dT%d", "^%d%d%d%d年",
}

---@param cell string
---@return boolean
local function is_date(cell)
  for _, pattern in ipairs(DATES) do
    if cell:find(pattern) then return true end
  end
  local month = cell:match "^%d%d?[-. ]+(%a%a%a)%a*[-., ]+%d%d" or cell:match "^(%a%a%a)%a*[-. ]+%d%d"
    or cell:match "^(%a%a%a)%a*%.? %d,? %d%d"
  return month ~= nil and MONTHS:find(" " .. month:lower() .. " ", 1, true) ~= nil
end

---@param cell string
---@return boolean
local function is_quantity(cell)
  local unit = #cell < 40 and cell:match "^[-+]?%d[%d.,]*%s?([^%d%s.,+-][^%d%s]*[23]?)$"
  return unit and #unit <= 10 or cell:find "^[^%w%s]+%s?%d+[.,]%d+$" ~= nil
end

---@param column core.Column
---@param test fun(cell: string): boolean
---@return boolean
local function mostly(column, test)
  local balance = 0
  for _, level in ipairs(column.levels) do balance = balance + (test(level.text) and level.count or -level.count) end
  return balance > 0
end

---@param name string
---@return string
local function last_word(name)
  return name:sub(-40):gsub("(%l)(%u)", "%1 %2"):lower():match "(%a*)%A*$"
end

---@param name string
---@return boolean
local function named_as_identifier(name)
  local word, key = last_word(name), names.loosely(name)
  return IDENTIFIER_WORDS[word] or (IDENTIFIER_SUFFIXES[word] and key ~= word) or IDENTIFIER_NAMES[key]
    or name:find "^Unnamed: %d+$" ~= nil
end

---@param value number
---@return boolean
local function is_yyyymmdd(value)
  local month, day = value // 100 % 100, value % 100
  return value > 19000000 and value < 21000000 and month >= 1 and month <= 12 and day >= 1 and day <= 31
end

---@param column core.Column
---@param name string
---@return string? reason why these numbers measure nothing
local function only_labels(column, name)
  if column.fractional then return nil end
  if named_as_identifier(name) then return "its name suggests an identifier" end
  if column.zero_padded.count > 0 then return "it holds codes such as " .. names.quote(column.zero_padded.text) end
  local word = last_word(name)
  if DATE_WORDS[word] or (MOMENT_WORDS[word] and column.least >= EARLIEST_UNIX_TIME)
    or (is_yyyymmdd(column.least) and is_yyyymmdd(column.greatest) and is_yyyymmdd(column.last_value)) then
    return "it holds dates"
  end
end

---Steps in time also go 1, 2, 3, and so may a variable with a name like x. X is R's name for row numbers.
---@param column core.Column
---@param name string
---@return boolean
function roles.counts_rows(column, name)
  if TIME_WORDS[last_word(name):gsub("s$", "")] or (name:find "^%a%d*$" and name ~= "X") then return false end
  local count = numbers.count(column)
  return count >= FEWEST_COUNTED and column.steps_of_one == count - 1 and (column.least == 0 or column.least == 1)
end

---@param column core.Column
---@return string? reason why this text makes no categories
local function too_varied(column)
  local levels, cells = 0, 0
  for _, level in ipairs(column.levels) do levels, cells = levels + math.min(level.count, 1), cells + level.count end
  if column.too_many_levels or levels > MOST_LEVELS_UNASKED then
    return ("it holds more than %d different texts"):format(MOST_LEVELS_UNASKED)
  end
  if (levels == cells and cells > 1) or (levels > 10 and 2 * levels > cells) then
    return ("it looks like an identifier, with %s in %s"):format(text.count(levels, "different text"),
      text.count(cells, "row"))
  end
end

---@param column core.Column
---@param name string
---@return "numbers"|"categories"|"quantities"|"empty" role
---@return string? objection why it is not used unless the user asks
function roles.of(column, name)
  local count, texts = numbers.count(column), column.text.count
  if count + texts == 0 then return "empty", "it is empty" end
  if texts == 0 then return "numbers", only_labels(column, name) end
  if texts > count and mostly(column, is_date) then return "categories", "it holds dates or times" end
  local identifier = named_as_identifier(name) and "its name suggests an identifier" or nil
  if count >= NUMBERS_IN_DOUBT * (count + texts) then return "numbers", identifier end
  if mostly(column, is_quantity) then return "quantities", identifier end
  return "categories", too_varied(column) or identifier
end

return roles
