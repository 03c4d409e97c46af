-- A classifier's analysis as a person reads it: one screen, or all of it.
local layout = require "frm.analysis.layout"
local methods = require "frm.analysis.classes.methods"
local scores = require "frm.analysis.classes.scores"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local uncertainty = require "frm.analysis.classes.uncertainty"

local report = {}

local MORE = "Add --full to see both methods' coefficients, and which classes get mixed up."
local MORE_ON_ZERO_OR_ONE = "Add --full for more, or --regression to fit a line to the 0s and 1s."
local MEASURES = "Log loss and the Brier score measure the error of the probabilities, so lower is better. Accuracy is "
  .. "the share of rows whose likeliest class is right. The guess gives every row the classes' overall shares."
local AUC = " AUC is the chance that the probabilities put two rows of different classes in the right order."
local LABELS = { log_loss = "log loss", brier = "Brier score", accuracy = "accuracy" }
local ERRORS = {
  likelihood = "come from the likelihood", sandwich = "are sandwich estimates", groups = "allow for the groups",
  time = "allow for the order in time",
}
local HELD_OUT = { stratified = "Held-out rows", groups = "Held-out groups", forward = "Later rows" }
local ROOM_FOR_NAMES = 48 -- of the classes, as the headings of columns

---@param share number
---@return string
local function percent(share)
  return ("%.1f%%"):format(100 * share)
end

---@param analysis ClassAnalysis
---@return number[] shares of each class in the whole weight
local function shares_of(analysis)
  local total = 0
  for _, size in ipairs(analysis.sizes) do total = total + size end
  return tree.map(analysis.sizes, function(size) return size / total end)
end

---@param path string
---@param analysis ClassAnalysis
---@return string
local function reading(path, analysis)
  local data, form, shares = analysis.data, analysis.form, shares_of(analysis)
  local classes = tree.map(data.classes, function(class, i) return ("%s: %s"):format(class, percent(shares[i])) end)
  local shape = form.terms_text and " as " .. form.terms_text or form.intercept and "" or ", without an intercept"
  if data.group then
    shape = ("%s, in %s by %s"):format(shape, text.count(#data.group_names, "group"), data.group_column)
  end
  local task = ("Predicting %s (%s) from %s%s."):format(data.y_names[1], table.concat(classes, ", "),
    layout.inputs(data), shape)
  if analysis.counted then
    task = ("The weights are taken as counts of cases, %s in all. %s"):format(text.number(data.weights:sum():item()),
      task)
  end
  return layout.reading(path, data, task)
end

---@param coefficient ClassCoefficient
---@return string[] cells
local function cells_of(coefficient)
  if coefficient.dropped then return { "dropped" } end
  local value = text.number(coefficient.value, coefficient.unbounded and 3 or 6)
  if coefficient.unbounded then return { value, "separated" } end
  if coefficient.low ~= coefficient.low then return { value } end
  return {
    value, text.number(coefficient.standard_error, 3),
    ("%s to %s"):format(text.number(coefficient.low, 3), text.number(coefficient.high, 3)),
    layout.p_value(coefficient.p_value),
  }
end

---@param analysis ClassAnalysis
---@param risk string
---@param listed integer
---@return string
local function coefficients(analysis, risk, listed)
  local classes, all = analysis.data.classes --[[@as string[] ]], analysis.coefficients[risk]
  local has_many = #classes > 2
  local heading = ("Coefficients by %s: %s of %s against %s"):format(text.risk(risk),
    risk == "erm" and "the log odds" or "the margin", has_many and "each class" or classes[2], classes[1])
  local rows = { { "", "", "estimate", "std. error", "95% interval", "p-value" } }
  for i = 1, listed do
    local starts_class = has_many and (i - 1) % #analysis.form.labels == 0
    if starts_class then table.insert(rows, { "", all[i].class }) end
    table.insert(rows, { "", (has_many and "  " or "") .. all[i].label, table.unpack(cells_of(all[i])) })
  end
  local section = layout.wrapped(heading, "") .. "\n" .. text.table(rows, "ll")
  if listed == #all then return section end
  return ("%s\n  and %s more, which --full lists"):format(section, text.count(#all - listed))
end

---@param analysis ClassAnalysis
---@return string
local function name_of_guess(analysis)
  local commonest = 1
  for class, size in ipairs(analysis.sizes) do
    if size > analysis.sizes[commonest] then commonest = class end
  end
  return "always guess " .. analysis.data.classes[commonest]
end

---@param analysis ClassAnalysis
---@return string
local function held_out(analysis)
  local validation = analysis.validation --[[@as ClassValidation]]
  local heading = ("%s, %d folds%s"):format(HELD_OUT[validation.kind], validation.folds,
    validation.repeats > 1 and (" %d times"):format(validation.repeats) or "")
  local rows = { { heading, LABELS.log_loss, LABELS.brier, LABELS.accuracy, validation.means.erm.auc and "AUC" } }
  for _, method in ipairs { { "erm", "ERM" }, { "frm", "FRM" }, { "guess", name_of_guess(analysis) } } do
    local means = validation.means[method[1]]
    local auc = means.auc and ("%.3f"):format(means.auc)
    table.insert(rows, {
      "  " .. method[2], ("%.4f"):format(means.log_loss), ("%.4f"):format(means.brier), percent(means.accuracy), auc,
    })
  end
  return text.table(rows)
end

---@param change Difference
---@param unit string
---@return string
local function change_in_words(change, unit)
  local function signed(value) return (("%+.1f"):format(100 * value):gsub("^[+-]0%.0$", "0.0")) end
  return ("%s%s (%s to %s)"):format(signed(change.mean), unit, signed(change.low), signed(change.high))
end

---@param analysis ClassAnalysis
---@return string
local function changes(analysis)
  local validation = analysis.validation --[[@as ClassValidation]]
  local rows = { { "", "", "FRM", "the guess" } }
  for i, name in ipairs(scores.MEASURES) do
    local unit = name == "accuracy" and " points" or "%"
    rows[i + 1] = {
      "", LABELS[name], change_in_words(validation.changes.frm[name], unit),
      change_in_words(validation.changes.guess[name], unit),
    }
  end
  local meaning = MEASURES .. (validation.means.erm.auc and AUC or "")
  return ("Change from ERM (95%% interval)\n%s\n%s"):format(text.table(rows, "ll"), layout.wrapped(meaning))
end

---Where the classes' names would make the columns too wide, their numbers stand in for them.
---@param analysis ClassAnalysis
---@param risk string
---@return string
local function confusion(analysis, risk)
  local outcomes, classes = analysis.validation.outcomes, analysis.data.classes --[[@as string[] ]]
  local are_numbered = #table.concat(classes) > ROOM_FOR_NAMES
  local rows = { { "", "", table.unpack(tree.map(classes, function(class, i)
    return are_numbered and tostring(i) or class
  end)) } }
  for i, counts in ipairs(scores.confusion(outcomes[risk], outcomes.y, outcomes.weights):totable()) do
    local name = are_numbered and ("%d %s"):format(i, classes[i]) or classes[i]
    rows[i + 1] = { "", name, table.unpack(tree.map(counts, function(count) return text.number(count) end)) }
  end
  return ("Held-out rows by their true class (down) and %s's likeliest (across)\n%s"):format(text.risk(risk),
    text.table(rows, "ll"))
end

---@param analysis ClassAnalysis
---@return string
local function details(analysis)
  local other = analysis.verdict.method == "erm" and "frm" or "erm"
  local function errors_of(risk) return ERRORS[uncertainty.basis(analysis.data, analysis.counted, risk)] end
  local sections = {
    coefficients(analysis, other, #analysis.coefficients[other]) .. "\n" .. layout.wrapped((
      "FRM divides a row's margin by its spread, which grows as the inputs get more unusual, so the two methods' "
      .. "coefficients have different scales. ERM's standard errors %s, and FRM's %s."):format(errors_of "erm",
      errors_of "frm")),
  }
  if analysis.validation then
    table.insert(sections, changes(analysis))
    for _, risk in ipairs(methods.RISKS) do table.insert(sections, confusion(analysis, risk)) end
  end
  return table.concat(sections, "\n\n")
end

---@param analysis ClassAnalysis
---@return string[] notes the reader's, then the fit's
function report.notes(analysis)
  local notes = table.move(analysis.data.notes, 1, #analysis.data.notes, 1, {})
  return table.move(analysis.notes, 1, #analysis.notes, #notes + 1, notes)
end

---@param path string
---@param analysis ClassAnalysis
---@param options { full?: boolean, zero_or_one?: boolean } the latter: the target is numbers, so a line is possible
---@return string
function report.text(path, analysis, options)
  local method = analysis.verdict.method
  local ending = options.full and details(analysis) or options.zero_or_one and MORE_ON_ZERO_OR_ONE or MORE
  local function render(listed)
    local sections = { layout.verdict(analysis.verdict), reading(path, analysis) }
    sections[#sections + 1] = coefficients(analysis, method, listed)
    sections[#sections + 1] = analysis.validation and held_out(analysis)
    sections[#sections + 1] = layout.notes(report.notes(analysis))
    sections[#sections + 1] = ending
    return table.concat(sections, "\n\n")
  end
  local count = #analysis.coefficients[method]
  return options.full and render(count) or layout.on_one_screen(render, count)
end

return report
