-- frmlab predict
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local class_answers = require "frm.analysis.classes.answers"
local coded = require "frm.data.coded"
local core = require "frm.core"
local create = require "frm.tensor.create"
local csv = require "frm.data.csv"
local groups = require "frm.analysis.groups"
local methods = require "frm.analysis.methods"
local new_rows = require "frm.analysis.new_rows"
local notice = require "frm.base.notice"
local parse_request = require "frm.commands.request"
local Progress = require "frm.base.progress"
local saved = require "frm.analysis.saved"
local saved_series = require "frm.analysis.saved_series"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local written = require "frm.commands.predicted_cells"

local predict = {}

local ROWS_AT_ONCE = 8192
local DEPARTURE = 1e-5 -- of the terms of a relation: a smaller sum is rounding

---@class NewPart some of the new rows
---@field x Tensor
---@field usable Tensor
---@field lines Tensor
---@field group? Tensor
---@field time? Tensor

---@class Answered
---@field columns AnswerColumn[] one for each name of the header
---@field defined Tensor 0 for each row that the model has no answer for
---@field unmeasured? Tensor 1 for each row further ahead than the fit could test

---@class Answers what one method of a model says of new rows
---@field task string
---@field header string[]
---@field of_rows fun(part: NewPart): Answered
---@field relations Tensor[]
---@field groups? SavedGroups if the answers depend on them
---@field series? Series likewise
---@field notes string[]

---@param fitted TableEstimate|GroupEstimate
---@return string? note
local function explain_intervals(fitted)
  if fitted.sizes then
    return "Student's intervals do not suit this fit, so the widths come from its errors on left-out rows"
  elseif fitted.spare < 1 then
    return "there are no intervals: the fit had too few rows for its coefficients; use a smaller model"
  end
end

---@param model Saved
---@param method string
---@param level number
---@return Answers
local function regression_answers(model, method, level)
  local fitted = model.estimates[method]
  local function of_rows(part)
    local predicted = methods.predict(model.form, fitted, part.x, part.group)
    local low, high = methods.interval(fitted, predicted, level)
    local unmeasured
    if model.series then low, high, unmeasured = saved_series.widen(model.series, method, part.time, low, high) end
    local columns = { new_rows.answer(model, predicted.value, low, high) }
    return { columns = columns, defined = columns[1]:isfinite(), unmeasured = unmeasured }
  end
  local notes = { explain_intervals(fitted) }
  notes[#notes + 1] = fitted.mean_weight
    and "the fit had weights, so each interval is for a row of their mean, " .. text.number(fitted.mean_weight)
  notes[#notes + 1] = model.classifier
    and "this method fits a line to the 0s and 1s, so its predictions are not probabilities; erm and frm give those"
  return {
    task = ("predicting %s by %s, with %g%% intervals"):format(new_rows.target(model), text.risk(method), 100 * level),
    header = { "prediction", "lower", "upper" }, of_rows = of_rows, relations = model.relations, notes = notes,
    groups = groups.has_own(fitted) and model.groups or nil, series = model.series,
  }
end

---@param request Request
---@param model Saved
---@param level number
---@return Answers
local function choose_answers(request, model, level)
  local classifier, path = model.classifier, request.operands[1]
  local method = request.method or (classifier or model).method
  if classifier and classifier.methods[method] then return class_answers(model, method, level) end
  if not model.estimates then
    check.misuse("%s is a classifier, whose methods are erm and frm, and not %s", path, method)
  elseif not model.estimates[method] and check.index_of(groups.RISKS, method) then
    check.misuse("the method %s needs groups, and %s was fitted without --group", method, path)
  elseif not model.estimates[method] then
    check.misuse("%s was saved before frmlab had the method %s; fit and save it again", path, method)
  end
  return regression_answers(model, method, level)
end

---@param flags Tensor
---@param lines Tensor
---@param format string takes the count and the first line
---@return string? note
local function located(flags, lines, format)
  local count = math.floor(flags:sum():item())
  return count > 0 and format:format(text.count(count, "row"), lines:take(flags:argmax()):item()) or nil
end

---@param form Form
---@param relations Tensor[]
---@param x Tensor
---@return Tensor breaking 1 for each row in which a dropped column departs from the others
local function break_relations(form, relations, x)
  local breaking, sizes = create.zeros { #x }, x:abs()
  for _, relation in ipairs(relations) do
    local sums = methods.linear_sums(form, relation, x)
    local terms = methods.linear_sums(form, relation:abs(), sizes)
    breaking = breaking:maximum(sums:abs():gt(terms * DEPARTURE))
  end
  return breaking
end

---@alias RowFlags { undefined: Tensor, outside: Tensor, breaking: Tensor, unmeasured: Tensor }

---@param model Saved
---@param answers Answers
---@param part NewPart
---@param kept string[][] the cells of each kept column
---@return RowFlags
local function write_part(model, answers, part, kept)
  local levels = model.form.levels
  local x = part.usable:unsqueeze(2):where(part.x, coded.lowest_row(levels, model.low))
  local answered = answers.of_rows(check.merge(part, { x = x }))
  io.stdout:write(written.rows(part.lines, answered.columns, part.usable * answered.defined, kept))
  return {
    breaking = part.usable * break_relations(model.form, answers.relations, x),
    undefined = part.usable * answered.defined:eq(0), unmeasured = part.usable * (answered.unmeasured or 0),
    outside = part.usable * coded.is_outside(x, levels, model.low, model.high),
  }
end

---@param model Saved
---@param answers Answers
---@param inputs TableInputs
---@param kept_names string[]
---@return RowFlags
local function write_rows(model, answers, inputs, kept_names)
  local progress <close> = Progress.new()
  local done = 0
  local function describe() return ("predicting: row %s of %s"):format(text.count(done), text.count(#inputs.x)) end
  local rows = { x = inputs.x, usable = inputs.usable, lines = inputs.lines, group = inputs.group, time = inputs.time }
  return chunks.map(rows, ROWS_AT_ONCE, function(part)
    local function cells_of(name) return table.move(inputs.kept[name], done + 1, done + #part.x, 1, {}) end
    local flags = write_part(model, answers, part, tree.map(kept_names, cells_of))
    done = done + #part.x
    if not core.stdout_is_terminal() then progress:show(describe) end -- the rows themselves show it there
    return flags
  end)
end

---@param request Request
---@return number
local function level_of(request)
  local level = tonumber(request.level or 0.9)
  if not (level and level > 0 and level < 1) then
    check.misuse("--level takes a number between 0 and 1, such as 0.9, not '%s'", request.level)
  end
  return level --[[@as number]]
end

---@param request Request
---@return string[] names
local function columns_to_keep(request)
  local names = {}
  if not request.keep then return names end
  for name in (type(request.keep) == "string" and request.keep or ""):gmatch "[^,]+" do
    if check.index_of(names, name) then check.misuse("--keep names '%s' twice", core.printable(name)) end
    table.insert(names, name)
  end
  if #names == 0 then check.misuse "--keep takes the names of columns, such as --keep id,name" end
  return names
end

---@param ... string
function predict.main(...)
  local request = parse_request(...)
  local level, kept_names = level_of(request), columns_to_keep(request)
  local known_methods = methods.names(true)
  if request.method and not check.index_of(known_methods, request.method) then
    check.misuse("%s", check.unknown("method", request.method, known_methods))
  end
  local model = saved.read(request.operands[1])
  local answers = choose_answers(request, model, level)
  local inputs = new_rows.read(model, request.operands[2], check.merge(csv.options_from(request), {
    groups = answers.groups, fitted_decimal = model.decimal, keep = request.keep and kept_names,
    time = answers.series and { column = answers.series.column, dates = answers.series.dates },
  }))
  local header, renamings = written.header(answers.header, kept_names)
  notice.say(core.printable(answers.task))
  notice.each(inputs.notes)
  notice.each(renamings)
  io.stdout:write(header)
  if #inputs.x == 0 then return end
  local flags = write_rows(model, answers, inputs, kept_names)
  notice.each { located(flags.undefined, inputs.lines, "the model is not defined for %s, the first at line %d") }
  notice.each { located(flags.outside, inputs.lines, "%s beyond the range of the fitted rows, the first at line %d") }
  notice.each { located(flags.breaking, inputs.lines,
    "the fit says nothing about %s in which a dropped column departs from the others, the first at line %d") }
  notice.each { located(flags.unmeasured, inputs.lines,
    "the intervals of %s, the first at line %d, are a guess: they lie further ahead than the fit could test") }
  if inputs.group then
    notice.each { located(inputs.usable * inputs.group:gt(#model.groups.names), inputs.lines,
      "the fit never saw the group of %s, the first at line %d; these get the shared coefficients") }
  end
  notice.each(answers.notes)
end

return predict
