-- The model of `frmlab fit --network`: layers of tanh units beside a straight line, on standardized columns.
-- Where the rows show no curve, the layers fade away and the line is left.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local model = require "frm.model"
local Parametric = require "frm.model.parametric"
local random = require "frm.tensor.random"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local network_form = {}

local MOST_LAYERS = 4
local MOST_WEIGHTS = 600 -- a step takes time in their square, and so does a saved model take room
local LEAST_ROWS = 20
local START = 0.5 -- the deviation of a unit's input at first, where tanh is nearly straight

---@class NetworkPrior
---@field sets Tensor [2, weights]: 1 for those of the layers, and for those of the line. The offset is in neither.
---@field unit number the deviation of the target

---@param flag string such as "8,4"
---@return integer[] widths
function network_form.widths(flag)
  local widths = {}
  for entry in (tostring(flag) .. ","):gmatch "([^,]*)," do
    local width = entry:find "^%s*%d+%s*$" and math.tointeger(tonumber(entry))
    if not width or width < 1 or width > MOST_WEIGHTS or #widths == MOST_LAYERS then
      check.misuse("--network takes the widths of 1 to %d small hidden layers, such as 8 or 8,4, not '%s'", MOST_LAYERS,
        core.printable(tostring(flag)))
    end
    table.insert(widths, width)
  end
  return widths
end

---An indicator is only centred. Divided by its deviation, a rare category would be a huge input.
---@param x Tensor
---@return Tensor means of the columns
---@return Tensor units
local function standardization(x)
  local means = x:mean(1)
  local deviations = (x - means):norm(1) / math.sqrt(#x)
  local is_indicator = (x:eq(0) + x:eq(1)):min(1)
  local is_constant = x:min(1):eq(x:max(1))
  return means, is_indicator:maximum(is_constant):where(1, deviations)
end

---@param path string
---@param sizes integer[] of the inputs, the hidden layers and the output
---@param rows integer
local function require_size(path, sizes, rows)
  local count = sizes[1]
  for i = 2, #sizes do count = count + (sizes[i - 1] + 1) * sizes[i] end
  if count > MOST_WEIGHTS then
    check.fail("%s: on %s, that network has %s, past the limit of %s; choose narrower layers or fewer columns, or use "
      .. "frm.fit in a script", path, text.count(sizes[1], "input"), text.count(count, "weight"), MOST_WEIGHTS)
  end
  if rows < LEAST_ROWS then check.fail("%s: a network needs at least %d rows, not %d", path, LEAST_ROWS, rows) end
end

---@param sizes integer[] of the inputs, the hidden layers and the output
---@return table params
local function first_weights(sizes)
  local rng, hidden = random.rng():child "network", {}
  for i = 1, #sizes - 2 do
    hidden[i] = {
      weight = rng:normal({ sizes[i], sizes[i + 1] }, 0, START / math.sqrt(sizes[i])),
      bias = rng:normal({ sizes[i + 1] }, 0, START),
    }
  end
  local last = sizes[#sizes - 1]
  return {
    hidden = hidden, output = rng:normal({ last, 1 }, 0, START / math.sqrt(last)), line = create.zeros { sizes[1], 1 },
    offset = create.zeros { 1 },
  }
end

---@param labels string[]
---@return Tensor sets as in NetworkPrior
local function penalized_sets(labels)
  local in_line = core.tensor(tree.map(labels, function(label) return label:find "^line" and 1 or 0 end))
  local is_offset = core.tensor(tree.map(labels, function(label) return label:find "^offset" and 1 or 0 end))
  return reshaping.stack { 1 - in_line - is_offset, in_line }
end

---@param path string
---@param widths integer[]
---@param data Dataset
---@return Form
function network_form.new(path, widths, data)
  local sizes = { #data.x_names, table.unpack(widths) }
  table.insert(sizes, 1)
  require_size(path, sizes, #data)
  if data.y:min():item() == data.y:max():item() then
    check.fail("%s: %s is the same in every row, so a network has nothing to learn", path,
      core.printable(data.y_names[1]))
  end
  local means, units = standardization(data.x)
  local centre = data.y:mean():item()
  local unit = (data.y - centre):norm():item() / math.sqrt(#data)
  local subject = model.public.model {
    params = first_weights(sizes), dtype = "f64",
    forward = function(p, x)
      local inputs = (x - means) / units
      local signal = inputs
      for _, layer in ipairs(p.hidden) do signal = (signal:matmul(layer.weight) + layer.bias):tanh() end
      return (signal:matmul(p.output) + inputs:matmul(p.line) + p.offset) * unit + centre
    end,
  }
  local parametric, labels = Parametric.new("fit", subject), {}
  for i = 1, parametric.size do labels[i] = parametric:label(i) end
  return {
    model = subject, parametric = parametric, labels = labels, network = widths,
    prior = { sets = penalized_sets(labels), unit = unit },
  }
end

return network_form
