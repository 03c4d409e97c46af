-- How a table is cut into rows to fit and rows to test on.
local create = require "frm.tensor.create"
local groups = require "frm.data.groups"
local reshaping = require "frm.tensor.reshaping"

local folds = {}

---@alias Cut fun(fold: integer): Dataset, Dataset the rows to fit, and those to test on
---@alias Folding fun(data: Dataset, count: integer, rng: Rng): Cut

---@type Folding
function folds.of_rows(data, count, rng)
  local order = rng:permutation(#data)
  return function(fold)
    local first = (fold - 1) * #data // count + 1
    local last = fold * #data // count
    local others = reshaping.concat { order:slice(1, 1, first - 1), order:slice(1, last + 1) }
    return data:take(others), data:take(order:slice(1, first, last))
  end
end

---@param data Dataset
---@param chosen Tensor 1 for each row to keep
---@return Dataset
local function rows_where(data, chosen)
  local count = math.floor(chosen:sum():item())
  return data:take(chosen:eq(0):argsort():slice(1, 1, count))
end

---Rows of one time are never parted, so there may be fewer stretches than were asked for.
---@param times Tensor rising
---@param count integer of stretches, which share the rows after the first
---@param first integer
---@return integer[] ends the last row before each stretch, and then the last of all
function folds.stretches(times, count, first)
  local ends = {}
  for stretch = 0, count do
    local row = first + (#times - first) * stretch // count
    local last_of_its_time = math.floor(times:le(times[row]):sum():item())
    if last_of_its_time ~= ends[#ends] then table.insert(ends, last_of_its_time) end
  end
  return ends
end

---The later half of a series is cut into stretches, and each is predicted from all rows before it.
---@param data Dataset with a time
---@param count integer of the folds that are wanted
---@return Cut
---@return integer count of those that there are, which may be 0
function folds.forward(data, count)
  local order = data.time:argsort()
  local ends = folds.stretches(data.time:take(order), count, (#data + 1) // 2)
  return function(fold)
    return data:take(order:slice(1, 1, ends[fold])), data:take(order:slice(1, ends[fold] + 1, ends[fold + 1]))
  end, #ends - 1
end

---@param data Dataset in which every group has a row
---@param rng Rng
---@return Tensor ranks of each row's group, in a random order of the groups
local function shuffle_groups(data, rng)
  return rng:permutation(#data.group_names):take(data.group)
end

---Each group is held out whole.
---@type Folding
function folds.of_groups(data, count, rng)
  local fold_of_row = (shuffle_groups(data, rng) * count / #data.group_names):ceil()
  return function(fold) return rows_where(data, fold_of_row:ne(fold)), rows_where(data, fold_of_row:eq(fold)) end
end

---One row comes from each of `count` equal parts of the table, which needs no shuffle of them all.
---@param data Dataset
---@param count integer
---@param rng Rng
---@return Dataset sample
function folds.some_rows(data, count, rng)
  local bounds = (create.range(0, count) * #data / count):floor()
  local before = bounds:slice(1, 1, count)
  local sizes = bounds:slice(1, 2) - before
  return data:take(before + (rng:uniform { count } * sizes):floor() + 1)
end

---@param data Dataset in which every group has a row
---@param count integer of the groups to keep
---@param rng Rng
---@return Dataset sample of whole groups
function folds.some_groups(data, count, rng)
  local ranks = shuffle_groups(data, rng)
  local sample = rows_where(data, ranks:le(count))
  local is_kept = groups.sizes(sample):gt(0)
  sample.group_names = {}
  for place, kept in ipairs(is_kept:totable()) do
    if kept == 1 then table.insert(sample.group_names, data.group_names[place]) end
  end
  sample.group = is_kept:cumsum():take(sample.group)
  return sample
end

return folds
