-- frmlab predict
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local csv = require "frm.data.csv"
local groups = require "frm.analysis.groups"
local methods = require "frm.analysis.methods"
local notice = require "frm.base.notice"
local parse_request = require "frm.commands.request"
local Progress = require "frm.base.progress"
local saved = require "frm.analysis.saved"
local text = require "frm.base.text"

local predict = {}

local ROWS_AT_ONCE = 8192
local DEPARTURE = 1e-5 -- of the terms of a relation: a smaller sum is rounding

---@param value number
---@return string empty unless it is finite
local function cell(value)
  return math.abs(value) < math.huge and ("%.15g"):format(value) or ""
end

---@param flags Tensor
---@param lines Tensor
---@param format string takes the count and the first line
---@return string? note
local function located(flags, lines, format)
  local count = math.floor(flags:sum():item())
  return count > 0 and format:format(text.count(count, "row"), lines:take(flags:argmax()):item()) or nil
end

---@param model Saved
---@param x Tensor
---@return Tensor breaking 1 for each row in which a dropped column departs from the others
local function break_relations(model, x)
  local breaking, sizes = create.zeros { #x }, x:abs()
  for _, relation in ipairs(model.relations) do
    local sums = methods.linear_sums(model.form, relation, x)
    local terms = methods.linear_sums(model.form, relation:abs(), sizes)
    breaking = breaking:maximum(sums:abs():gt(terms * DEPARTURE))
  end
  return breaking
end

---@param model Saved
---@param fitted TableEstimate|GroupEstimate
---@param part { x: Tensor, usable: Tensor, lines: Tensor, group?: Tensor }
---@param level number
---@return { undefined: Tensor, outside: Tensor, breaking: Tensor } flags for each row
local function write_part(model, fitted, part, level)
  local levels = model.form.levels
  local x = part.usable:unsqueeze(2):where(part.x, coded.lowest_row(levels, model.low))
  local predicted = methods.predict(model.form, fitted, x, part.group)
  local low, high = methods.interval(fitted, predicted, level)
  local lows = part.usable:where(low, 0 / 0):totable()
  local highs = part.usable:where(high, 0 / 0):totable()
  local lines = part.lines:totable()
  local rows = part.usable:where(predicted.value, 0 / 0):totable()
  for i, value in ipairs(rows) do
    rows[i] = ("%d,%s,%s,%s\n"):format(lines[i], cell(value), cell(lows[i]), cell(highs[i]))
  end
  io.stdout:write(table.concat(rows))
  return {
    breaking = part.usable * break_relations(model, x), undefined = part.usable * predicted.value:isfinite():eq(0),
    outside = part.usable * coded.is_outside(x, levels, model.low, model.high),
  }
end

---@param model Saved
---@param fitted TableEstimate|GroupEstimate
---@param inputs TableInputs
---@param level number
---@return { undefined: Tensor, outside: Tensor, breaking: Tensor } flags for each row
local function write_rows(model, fitted, inputs, level)
  local progress <close> = Progress.new()
  local done = 0
  local function describe() return ("predicting: row %s of %s"):format(text.count(done), text.count(#inputs.x)) end
  local rows = { x = inputs.x, usable = inputs.usable, lines = inputs.lines, group = inputs.group }
  return chunks.map(rows, ROWS_AT_ONCE, function(part)
    local flags = write_part(model, fitted, part, level)
    done = done + #part.x
    if not core.stdout_is_terminal() then progress:show(describe) end -- the rows themselves show it there
    return flags
  end)
end

---@param ... string
function predict.main(...)
  local request = parse_request(...)
  local level = tonumber(request.level or 0.9)
  if not (level and level > 0 and level < 1) then
    check.misuse("--level takes a number between 0 and 1, such as 0.9, not '%s'", request.level)
  end
  local known_methods = methods.names(true)
  if request.method and not check.index_of(known_methods, request.method) then
    check.misuse("%s", check.unknown("method", request.method, known_methods))
  end
  local model = saved.read(request.operands[1])
  local method = request.method or model.method
  if not model.estimates[method] then
    check.misuse("the method %s needs groups, and %s was fitted without --group", method, request.operands[1])
  end
  local reading = check.merge(csv.options_from(request), {
    groups = groups.has_own(model.estimates[method]) and model.groups or nil,
    fitted_decimal = model.decimal, target = model.y, coded = model.form.levels ~= nil,
  })
  local inputs = csv.inputs(request.operands[2], model.features, reading)
  notice.say(("predicting %s by %s, with %g%% intervals"):format(model.y, text.risk(method), 100 * level))
  notice.each(inputs.notes)
  io.stdout:write "line,prediction,lower,upper\n"
  if #inputs.x == 0 then return end
  local flags = write_rows(model, model.estimates[method], inputs, level --[[@as number]])
  notice.each { located(flags.undefined, inputs.lines, "the model is not defined for %s, the first at line %d") }
  notice.each { located(flags.outside, inputs.lines, "%s beyond the range of the fitted rows, the first at line %d") }
  notice.each { located(flags.breaking, inputs.lines,
    "the fit says nothing about %s in which a dropped column departs from the others, the first at line %d") }
  if inputs.group then
    notice.each { located(inputs.usable * inputs.group:gt(#model.groups.names), inputs.lines,
      "the fit never saw the group of %s, the first at line %d; these get the shared coefficients") }
  end
  if model.estimates[method].sizes then
    notice.each { "Student's intervals do not suit this fit, so the widths come from its errors on left-out rows" }
  elseif model.estimates[method].spare < 1 then
    notice.each { "there are no intervals: the fit had too few rows for its coefficients; use a smaller model" }
  end
end

return predict
