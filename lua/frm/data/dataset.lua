-- Inputs and targets, row by row.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local features = require "frm.data.features"
local groups = require "frm.data.groups"
local random = require "frm.tensor.random"
local text = require "frm.base.text"

local dataset = {}

---@class Dataset: Batch
---@field x Tensor [rows, inputs]
---@field y Tensor [rows, outputs]
---@field x_names? string[]
---@field y_names? string[]
---@field group? Tensor [rows]: the place of each row's group in `group_names`
---@field group_names? string[]
---@field group_column? string data from a file: the column that named the groups
---@field weights? Tensor [rows], all above 0: how much each row counts
---@field weights_column? string
---@field time? Tensor [rows], which puts the rows in order; dates count in days from the start of 1970
---@field time_column? string
---@field time_dates? boolean that column held dates
---@field classes? string[] if the target holds categories: y is each row's place among them
---@field terms? Terms how x and y were computed from the features
---@field params? table generated data: each row's own parameters
---@field lines? Tensor data from a file: each row's line in it
---@field notes? string[] data from a file: what was left out
---@field features? Feature[] data from a file: the columns that x encodes
---@field source? TableSource data from a file: how it was read
---@operator len: integer
local Dataset = { __name = "dataset" }
Dataset.__index = Dataset
dataset.methods = Dataset

local OF_EACH_ROW = { "lines", "group", "weights", "time" }
local OF_ALL_ROWS = {
  "x_names", "y_names", "group_names", "group_column", "weights_column", "time_column", "time_dates", "classes",
  "terms",
}

---@param value Array
---@param dtype? Dtype
---@return Tensor rows a vector becomes a column, and a number one row of it
function dataset.as_rows(value, dtype)
  local rows = core.tensor(value, dtype)
  if rows:rank() >= 2 then return rows end
  return rows:reshape { rows:size(), 1 }
end

---@param where string
---@param name string
---@param rows Tensor
function dataset.require_finite(where, name, rows)
  local position = core.find_nonfinite(rows)
  if not position then return end
  local value = rows:flatten()[position]:item()
  local row = (position - 1) // (rows:size() // #rows) + 1
  check.fail("%s: %s holds %s in row %d; remove or replace that row", where, name, text.number(value), row)
end

---For rows that are already known to be finite, and as many on both sides.
---@param x Tensor
---@param y Tensor
---@return Dataset
function dataset.of_finite(x, y)
  return setmetatable({ x = x, y = y }, Dataset)
end

---@param where string
---@param x Array
---@param y Array
---@return Dataset
function dataset.new(where, x, y)
  x = dataset.as_rows(x)
  y = dataset.as_rows(y)
  if #x ~= #y then
    check.fail("%s: x and y have different numbers of rows: shapes %s and %s", where, text.shape(x:shape()),
      text.shape(y:shape()))
  end
  if #x == 0 then check.fail("%s: there are no rows", where) end
  dataset.require_finite(where, "x", x)
  dataset.require_finite(where, "y", y)
  return dataset.of_finite(x, y)
end

---@param given Array
---@param rows integer
---@return Tensor weights [rows]
local function checked_weights(given, rows)
  local weights = core.tensor(given, "f64")
  if weights:size() ~= rows or #dataset.as_rows(weights) ~= rows then
    check.fail("frm.dataset: the weights have shape %s, but must be one number for each of %s",
      text.shape(weights:shape()), text.count(rows, "row"))
  end
  weights = weights:flatten()
  dataset.require_finite("frm.dataset", "weights", weights)
  if weights:min():item() <= 0 then
    check.fail("frm.dataset: row %d has the weight %s, but weights must be above 0; leave out a row that should not "
      .. "count", (-weights):argmax(1):item(), text.number(weights:min():item()))
  end
  return weights
end

---Inputs and targets, row by row. A flat list counts as one column. #data is the number of rows. `group` gives
---each row the name or number of its group, such as its school or patient, for the risk "grouped". `weights`
---says how much each row counts.
---
---    frm.dataset { x = { 50, 80, 200 }, y = { 190, 300, 580 } }
---@param columns { x: Array, y: Array, x_names?: string[], y_names?: string[], group?: Labels, weights?: Array }
---@return Dataset
function dataset.dataset(columns)
  local rules = { x = "array!", y = "array!", x_names = "table", y_names = "table", group = "any", weights = "array" }
  check.options("frm.dataset", columns, rules)
  local data = dataset.new("frm.dataset", columns.x, columns.y)
  data.x_names = columns.x_names
  data.y_names = columns.y_names
  if columns.group ~= nil then data.group, data.group_names = groups.number("frm.dataset", columns.group, #data) end
  data.weights = columns.weights and checked_weights(columns.weights, #data)
  return data
end

---@param where string
---@param value any a dataset, or a generator to draw one from
---@param seed? integer
---@return Dataset
function dataset.check(where, value, seed)
  local class = type(value) == "table" and getmetatable(value)
  local kind = class and class.__name
  if kind == "generator" then return value:sample(seed) end
  if kind ~= "dataset" then
    check.fail("%s: expected data from frm.dataset or frm.data, not a %s", where, type(value))
  end
  return value
end

---What the x of each dataset from a file encodes, so that `fit:predict(test.x)` can be checked too.
---@type table<Tensor, Feature[]>
local features_of_x = setmetatable({}, { __mode = "k" })
---@type table<Tensor, Terms>
local terms_of_x = setmetatable({}, { __mode = "k" })

---@param data Dataset
---@param columns? Feature[]
function dataset.set_features(data, columns)
  data.features = columns
  features_of_x[data.x] = columns
  terms_of_x[data.x] = data.terms
end

---Fails if both come from tables, and their inputs mean different things.
---@param where string
---@param fitted Dataset
---@param other any a dataset, or its x
function dataset.require_same_columns(where, fitted, other)
  local columns, terms = features_of_x[other], terms_of_x[other]
  if getmetatable(other) == Dataset then columns, terms = other.features, other.terms end
  if fitted.features and columns and fitted.terms ~= terms then
    check.fail("%s: these rows do not have the terms of the fitted ones; read them with "
      .. "frm.data.csv(path, { like = train })", where)
  end
  if fitted.features and columns then features.require_same(where, fitted.features, columns) end
end

---The given rows.
---
---    frm.dataset({ x = { 1, 2, 3 }, y = { 4, 5, 6 } }):take { 3, 1 }
---@param positions Array
---@return Dataset
function Dataset:take(positions)
  local part = dataset.of_finite(self.x:take(positions), self.y:take(positions))
  for _, field in ipairs(OF_EACH_ROW) do
    local values = self[field] --[[@as Tensor?]]
    part[field] = values and values:take(positions)
  end
  for _, field in ipairs(OF_ALL_ROWS) do part[field] = self[field] end
  dataset.set_features(part, self.features)
  return part
end

---Two random parts: `share` of the rows, and the rest. Each gets at least one row.
---
---    frm.dataset({ x = frm.range(10), y = frm.range(10) }):split(0.8)
---@param share number
---@param seed? Rng|integer
---@return Dataset train
---@return Dataset test
function Dataset:split(share, seed)
  check.value("split", "the share", share, "fraction!")
  if #self < 2 then check.fail "split: one row cannot be split" end
  local order = random.from("split", seed):permutation(#self)
  local wanted = math.floor(share * #self + 0.5)
  local count = math.max(1, math.min(#self - 1, wanted))
  return self:take(order:slice(1, 1, count)), self:take(order:slice(1, count + 1))
end

---@param data Dataset
---@return DataColumn[]?
local function columns_of(data)
  return require("frm.data.columns").of(data, not data.terms and features_of_x[data.x] or nil)
end

---Each column's count, mean, standard deviation, least value, quartiles and greatest value, or the counts of its
---categories. Every row counts once, whatever its weight. The result prints as a table, and holds the columns by
---place and by name: `summary.price.median`.
---
---    frm.data.csv(frm.data.path "ames.csv", { y = "price", quiet = true }):summary()
---@return DataSummary
function Dataset:summary()
  if getmetatable(self) ~= Dataset then check.fail "summary: call it on a dataset, with a colon: data:summary()" end
  local columns = columns_of(self)
  if not columns then
    check.fail("summary: x has shape %s and y %s, but only a table's rows have columns", text.shape(self.x:shape()),
      text.shape(self.y:shape()))
  end
  if #self == 0 then check.fail "summary: there are no rows" end
  return require("frm.data.overview").summary(columns --[[@as DataColumn[] ]])
end

---@return integer
function Dataset:__len()
  return #self.x
end

---@param rows Tensor
---@param column_names? string[]
---@return string
local function describe_side(rows, column_names)
  local shape = text.shape(rows:shape())
  if not column_names then return shape end
  return ("%s (%s)"):format(shape, core.printable(text.list(column_names)))
end

---@return string
function Dataset:__tostring()
  local inputs = describe_side(self.x, self.x_names)
  local targets = describe_side(self.y, self.y_names)
  local size = text.count(#self, "row")
  if self.group then size = ("%s in %s"):format(size, text.count(groups.count(self), "group")) end
  return ("dataset of %s: x %s, y %s"):format(size, inputs, targets)
end

---At the prompt, a dataset with named columns shows its first rows too.
---@return string
function Dataset:__show()
  local overview = require "frm.data.overview"
  local has_rows_to_show = (self.x_names or self.y_names) and #self > 0
  local columns = has_rows_to_show and columns_of(self:take(create.range(math.min(#self, overview.FIRST_ROWS))))
  if not columns then return tostring(self) end
  return ("%s\n%s"):format(self, overview.first_rows(columns, #self))
end

return dataset
