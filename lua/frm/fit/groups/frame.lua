-- The coordinates in which groups are fitted: those of the pooled fit, turned so that FRM's metric is the identity.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

local frame = {}

local MOST_PRODUCTS = 2.5e7 -- of all groups together; a fit holds about ten times as many numbers

---@class GroupModel a function of one vector of coefficients
---@field intercept? boolean a linear one has a first coefficient that is added to every row
---@field subject? Parametric any other
---@field is_linear? boolean that one is linear in its parameters too

---@param model GroupModel
---@param coefficients Tensor [rows, coefficients] for each row's own, or [coefficients] for all
---@param x Tensor
---@return Tensor value [rows]
---@return Design design
function frame.linearize(model, coefficients, x)
  local subject = model.subject
  if not subject then
    local slopes = coefficients:slice(-1, model.intercept and 2 or 1)
    local value = slopes:rank() == 1 and x:matmul(slopes) or (x * slopes):sum(2)
    if model.intercept then value = value + coefficients:slice(-1, 1, 1):flatten() end
    return value, { columns = x, intercept = model.intercept }
  end
  local function output(theta, row) return subject:model_at(subject:unflatten(theta))(row:unsqueeze(1)):sum() end
  local of_rows = subject:compiled("own outputs", trace.public.per_row(trace.public.value_and_grad(output)))
  local value, columns = of_rows(coefficients:broadcast { #x, subject.size }, x)
  return value, { columns = columns }
end

---@param root Tensor of an unweighted regression
---@param kept Tensor 0 for each column that it dropped
---@param rows integer
---@return Tensor whitener [coefficients, P]: the design times this has orthogonal columns of mean square 1
function frame.whitener(root, kept, rows)
  local rank = math.floor(kept:sum():item())
  return root:take(kept:eq(0):argsort():slice(1, 1, rank), 2) * math.sqrt(rows)
end

---@param design Design
---@param whitener Tensor
---@return Tensor columns [rows, Q] that vary between groups: z, and a 1 for the offset
function frame.columns(design, whitener)
  local ones = create.ones { #design.columns, 1 }
  local whole = design.intercept and reshaping.concat({ ones, design.columns }, 2) or design.columns
  return reshaping.concat({ whole:matmul(whitener), ones }, 2)
end

---@param where string
---@param groups integer
---@param coefficients integer
function frame.require_room(where, groups, coefficients)
  if groups * (coefficients + 2) ^ 2 <= MOST_PRODUCTS then return end
  check.fail("%s: %s with %s each are too many to fit; use fewer inputs, or larger groups", where,
    text.count(groups, "group"), text.count(coefficients, "coefficient"))
end

---@param design Design without coded categories
---@param whitener Tensor
---@param rows { targets: Tensor, groups: Tensor, weights?: Tensor }
---@param count integer of the groups
---@return Tensor products [count + 1, Q + 1, Q + 1]. The last, without rows, stands for any new group.
function frame.products(design, whitener, rows, count)
  local of_constant_and_columns = whitener:pad(1, design.intercept and 0 or 1, 0)
  local offset = create.ones({ 1, 1 }):pad(1, 0, #of_constant_and_columns - 1)
  return core.group_products(design.columns, reshaping.concat({ of_constant_and_columns, offset }, 2), count + 1, rows)
end

return frame
