-- The house sales of Ames, and which of them a fit may see.
local frm = require "frm"

local sales = {}

sales.ALL = frm.data.csv(frm.data.path "ames.csv", { x = "area", y = "price", group = "neighbourhood" })
sales.NAMES = sales.ALL.group_names --[[@as string[] ]]
sales.AMOUNTS = { "3", "5", "10", "20", "50", "all" } -- of known sales in each neighbourhood

---For each row, the place of its neighbourhood in NAMES.
---@type integer[]
sales.HOMES = sales.ALL.group:totable()

sales.PLACES = {} ---@type table<string, integer>
for place, name in ipairs(sales.NAMES) do sales.PLACES[name] = place end

---@param place integer
---@return string name
function sales.spoken(place)
  return (sales.NAMES[place]:gsub("_", " "))
end

---@param rng Rng
---@return integer[] rows
function sales.shuffled(rng)
  return rng:permutation(#sales.ALL):totable()
end

---Takes the first rows of each neighbourhood, so that a larger amount only adds to a smaller one.
---@param rows integer[]
---@param amount string one of AMOUNTS
---@return Dataset known
---@return integer[] others
function sales.choose_known(rows, amount)
  local most = tonumber(amount) or math.huge
  local counts, known, others = {}, {}, {}
  for _, row in ipairs(rows) do
    local home = sales.HOMES[row]
    counts[home] = (counts[home] or 0) + 1
    table.insert(counts[home] <= most and known or others, row)
  end
  return sales.ALL:take(known), others
end

---@param data Dataset
---@param values Tensor one for each row
---@return Tensor totals one for each neighbourhood
function sales.totals(data, values)
  return values:flatten():scatter(data.group, 1, #sales.NAMES)
end

---@param data Dataset
---@return Tensor counts of each neighbourhood's rows
function sales.counts(data)
  return sales.totals(data, frm.ones { #data })
end

return sales
