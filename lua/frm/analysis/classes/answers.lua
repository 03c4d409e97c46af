-- What `frmlab predict` says of each row with a saved classifier.
local methods = require "frm.analysis.classes.methods"
local text = require "frm.base.text"

---@param classifier SavedClassifier
---@return string[] notes
local function notes_on(classifier)
  if not classifier.separated then return {} end
  return {
    "the fitted classes were separated, so probabilities near 0 or 1 depend on a penalty"
      .. (#classifier.classes == 2 and ", and there are no intervals" or ""),
  }
end

---@param model Saved with a classifier
---@param method string
---@param level number
---@return Answers
return function(model, method, level)
  local classifier = model.classifier --[[@as SavedClassifier]]
  local classes, fitted = classifier.classes, classifier.methods[method]
  local has_two = #classes == 2
  local header = has_two and { "prediction", "lower", "upper", "likeliest" } or { "likeliest" }
  for _, class in ipairs(classes) do table.insert(header, "p_" .. class) end

  local function of_rows(part)
    local probabilities = methods.log_probabilities(model.form, fitted, part.x):exp()
    local by_class = probabilities:transpose()
    local columns = {}
    if has_two then
      local unknown = by_class[2] * (0 / 0)
      local low, high = unknown, unknown
      if fitted.root then low, high = methods.interval(model.form, fitted, part.x, level) end
      columns = { by_class[2], low, high }
    end
    table.insert(columns, { places = probabilities:argmax(2), names = classes })
    for class = 1, #classes do table.insert(columns, by_class[class]) end
    return { columns = columns, defined = probabilities:sum(2):isfinite() }
  end

  local task = ("predicting the class of %s by %s"):format(model.y, text.risk(method))
  if has_two then
    task = ("predicting the probability that %s is %s by %s, with %g%% confidence intervals"):format(model.y,
      classes[2], text.risk(method), 100 * level)
  end
  return {
    task = task, header = header, of_rows = of_rows, relations = classifier.relations, notes = notes_on(classifier),
  }
end
