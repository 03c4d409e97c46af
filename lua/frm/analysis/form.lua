-- From the flags of `frmlab fit` to the data and the form of the model.
local bounds = require "frm.analysis.bounds"
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local core = require "frm.core"
local csv = require "frm.data.csv"
local formula = require "frm.model.formula"
local from_formula = require "frm.analysis.formula"
local grouped = require "frm.fit.groups"
local model = require "frm.model"
local network_form = require "frm.analysis.network.form"
local Parametric = require "frm.model.parametric"
local recipe = require "frm.data.terms.recipe"
local terms = require "frm.data.terms"
local text = require "frm.base.text"

local MOST_PARAMETERS = 256

---@class Form
---@field terms_text? string
---@field network? integer[] the widths of its hidden layers
---@field prior? NetworkPrior

---@param request Request
---@return string[]? names
local function listed_inputs(request)
  if not request.x then return nil end
  local names = {}
  for name in request.x:gmatch "[^,]+" do
    if check.index_of(names, name) then check.misuse("--x names '%s' twice", name) end
    names[#names + 1] = name
  end
  return names
end

---@param request Request
---@return boolean may_code a category can stay one number, in place of its indicators
local function may_code(request)
  return not (request.model or request.group or request.network)
end

---@param request Request
---@return CsvOptions options without the inputs
local function reading_of(request)
  return check.merge(csv.options_from(request), {
    y = request.y, group = request.group, weights = request.weights, time = request.time,
    classes = not request.regression, quiet = true,
  })
end

---@param request Request
---@return Dataset
local function read(request)
  local options = check.merge(reading_of(request), { x = listed_inputs(request) })
  return csv.read(request.operands[1], options, nil, may_code(request))
end

---@param data Dataset
---@param intercept boolean
---@param levels? Levels
---@return Form
local function linear(data, intercept, levels)
  local labels = table.move(data.x_names, 1, #data.x_names, intercept and 2 or 1, { "(intercept)" })
  return { intercept = intercept, labels = labels, levels = levels }
end

---@param request Request
---@return Form
---@return Dataset
local function from_columns(request)
  local data, intercept = read(request), not request["no-intercept"]
  for _, feature in ipairs(not intercept and data.features or {}) do
    if feature.levels then
      check.misuse("--no-intercept would hold the category '%s' of '%s' at 0; leave out the flag, or the column",
        core.printable(feature.levels[1]), core.printable(feature.name))
    end
  end
  return linear(data, intercept, may_code(request) and coded.levels(data.features) or nil), data
end

---@param request Request
---@return Form
---@return Dataset
local function from_terms(request)
  local source = request.operands[2]
  local data = terms.read(request.operands[1], source, reading_of(request), may_code(request))
  local form = linear(data, data.terms.intercept, may_code(request) and recipe.levels(data.terms) or nil)
  form.terms_text = source
  return form, data
end

---@param request Request
---@return Form
---@return Dataset
local function from_network(request)
  local widths = network_form.widths(request.network)
  local line, data = (request.operands[2] and from_terms or from_columns)(request)
  return check.merge(network_form.new(request.operands[1], widths, data), { terms_text = line.terms_text }), data
end

---@param subject Model
---@param data Dataset
---@return Form
local function nonlinear(subject, data)
  subject = model.public.model {
    params = subject.params, forward = subject.forward, labels = subject.labels, dtype = "f64",
  }
  local problem, labels = Parametric.new("fit", subject), {}
  if problem.size > MOST_PARAMETERS then
    check.fail("fit takes models of up to %d parameters, not %s; use frm.fit and frm.compare in a script",
      MOST_PARAMETERS, text.count(problem.size))
  end
  problem:require_separate_rows(data)
  for i = 1, problem.size do labels[i] = problem:label(i) end
  return { model = subject, labels = labels }
end

---@param request Request
local function refuse_conflicts(request)
  local source = request.operands[2]
  if source and not source:find "~" then
    check.misuse("fit takes one file, and then perhaps terms such as 'price ~ area + zone', in quotes; '%s' has no ~",
      core.printable(source))
  end
  for _, flag in ipairs(source and { "y", "x", "model" } or {}) do
    if request[flag] then check.misuse("the terms name the columns and the model, so leave out --%s", flag) end
  end
  if source and request["no-intercept"] then check.misuse "in place of --no-intercept, add - 1 to the terms" end
  if request.start and (request.model or ".lua"):find "%.lua$" then
    check.misuse "--start goes with a formula in --model"
  end
  if request.bounds and (request.model or ".lua"):find "%.lua$" then
    check.misuse "--bounds goes with a formula in --model"
  end
  if request.bounds and request.group then
    check.misuse "--bounds cannot be kept with --group, since each group's parameters move freely"
  end
  for _, flag in ipairs(request.network and { "model", "group", "no-intercept" } or {}) do
    if request[flag] then check.misuse("--%s does not go with --network", flag) end
  end
  if request.model and request["no-intercept"] then check.misuse "--no-intercept does not apply with --model" end
end

---@param request Request
---@return Form
---@return Dataset
local function choose(request)
  refuse_conflicts(request)
  if request.network then return from_network(request) end
  if request.operands[2] then return from_terms(request) end
  if not request.model then return from_columns(request) end
  if request.model:find "%.lua$" then
    local subject, data = formula.from_script(request.model), read(request)
    return nonlinear(subject, data), data
  end
  local subject, data, inputs = from_formula(request, listed_inputs(request) or {}, reading_of(request))
  local form = check.merge(nonlinear(subject, data), { formula = request.model, inputs = inputs })
  form.bounds = request.bounds and bounds.read(request, form.labels)
  return form, data
end

---@param request Request
---@return Form
---@return Dataset
return function(request)
  local form, data = choose(request)
  local path, seen = request.operands[1], {}
  for _, label in ipairs(form.labels) do
    if seen[label] then check.fail("%s: two columns are called '%s'; rename one", path, core.printable(label)) end
    seen[label] = true
  end
  if #data < #form.labels and not form.network then
    check.fail("%s: %s cannot determine %s; give more rows, or fewer %s", path, text.count(#data, "row"),
      text.count(#form.labels, "coefficient"), form.terms_text and "terms" or "columns with --x")
  end
  if data.group then grouped.require_groups(path, data, #form.labels) end
  return form, data
end
