-- Datasets whose x and y are computed from a table by terms as R writes them. docs/terms.md has the rules.
local algebra = require "frm.data.terms.algebra"
local arithmetic = require "frm.data.terms.arithmetic"
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local csv = require "frm.data.csv"
local dataset = require "frm.data.dataset"
local design = require "frm.data.terms.design"
local errors = require "frm.base.errors"
local labels = require "frm.data.table.labels"
local names = require "frm.data.table.names"
local notice = require "frm.base.notice"
local reading = require "frm.data.table.options"
local recipe = require "frm.data.terms.recipe"
local response = require "frm.data.terms.response"
local syntax = require "frm.data.terms.syntax"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local terms = {}

local WHERE = "frm.data.csv"
local UNNAMED = { "\0first", "\0second" } -- stand for the columns that only a dot brings in

---@param list string[]
---@param name string
local function add_once(list, name)
  if not check.index_of(list, name) then table.insert(list, name) end
end

---@param node TermNode
---@return string[] names of the columns in it, each once
local function columns_in(node)
  local columns = {}
  for _, mention in ipairs(syntax.mentions(node)) do add_once(columns, mention.name) end
  return columns
end

---@param left TermNode
---@param right TermNode
---@return ChosenInputs chosen
---@return string[] declared as categories
local function choose_inputs(left, right)
  local mentioned = columns_in(right)
  local dot = recipe.others(left, mentioned)
  table.move(UNNAMED, 1, #UNNAMED, #dot + 1, dot)
  local chosen, declared = { without = {} }, {}
  for _, variable in ipairs(algebra.used(algebra.expand(right, dot))) do
    if check.index_of(UNNAMED, variable.column) then
      chosen.others = true
    else
      for _, name in ipairs(columns_in(variable.node)) do add_once(chosen, name) end
    end
    if variable.declared then table.insert(declared, variable.column) end
  end
  for _, name in ipairs(mentioned) do
    if not check.index_of(chosen, name) then table.insert(chosen.without, name) end
  end
  return chosen, declared
end

---@param left TermNode
---@param inputs string[]
---@return string[] targets the columns that only the left side uses
local function choose_targets(left, inputs)
  local targets, columns = {}, columns_in(left)
  for _, name in ipairs(columns) do
    local is_the_number = name == "pi" and #columns > 1
    if not (is_the_number or check.index_of(inputs, name)) then table.insert(targets, name) end
  end
  if #columns == 0 then syntax.fail(left, "the left of the ~ must use the column to predict") end
  if #targets == 0 then
    syntax.fail(left, "column %s is on both sides of the ~, so it would predict itself", names.quote(columns[1]))
  end
  return targets
end

---@param failure Failure of the reader
---@param sides TermNode[]
local function point_at_column(failure, sides)
  for _, side in ipairs(failure.kind == "unknown_column" and sides or {}) do
    for _, mention in ipairs(syntax.mentions(side)) do
      if failure.text:find(("unknown column '%s'"):format(mention.name), 1, true) then
        errors.raise(failure.kind, "%s\n%s", failure.text, syntax.marked(mention))
      end
    end
  end
  errors.rethrow(failure)
end

---The reader takes declared categories on trust, but factor(zone) does not say that 'RM' and 'rm' are different.
---@param path string
---@param features Feature[]
---@param trusted string[] the columns of --categories
local function refuse_lookalikes(path, features, trusted)
  trusted = tree.map(trusted, names.loosely)
  for _, feature in ipairs(features) do
    local levels = tree.map(feature.levels or {}, function(level) return { text = level, count = 1 } end)
    local rare, common = labels.lookalikes { levels = levels } ---@diagnostic disable-line: missing-fields
    if rare and common and not check.index_of(trusted, names.loosely(feature.name)) then
      check.fail("%s: %s in column %s is nearly %s; spell them alike, or keep them apart by naming the column in "
        .. "--categories (option categories)", path, names.quote(rare.text), names.quote(feature.name),
        names.quote(common.text))
    end
  end
end

---@param path string
---@param source string the terms
---@param options CsvOptions
---@param may_code? boolean
---@return Dataset data with the columns that the terms use, as they are
local function read_columns(path, source, options, may_code)
  local left, right, has_classes = recipe.parse(source)
  local chosen, declared = choose_inputs(left, right)
  local targets = choose_targets(left, chosen)
  if has_classes then table.insert(declared, left.name) end
  local categories = options.categories and reading.column_names(WHERE, "categories", options.categories) or {}
  options = check.merge(options, {
    x = chosen[1] and table.move(chosen, 1, #chosen, 1, {}), y = targets, quiet = true,
    categories = table.move(categories, 1, #categories, #declared + 1, declared),
  })
  if left.kind ~= "name" then options.classes = nil end
  local fine, outcome = errors.try(csv.read, path, options, function(columns)
    recipe.resolve(right, columns)
    return (choose_inputs(left, right))
  end, may_code)
  if not fine then point_at_column(outcome, { left, right }) end
  refuse_lookalikes(path, outcome.features, categories)
  return outcome
end

---@param path string
---@param lines Tensor
---@return fun(node: TermNode, result: Tensor, operand: Tensor)
local function refusing_undefined(path, lines)
  return function(node, result, operand)
    local is_undefined = result:isfinite():eq(0):flatten()
    local row, count = is_undefined:argmax():item(), math.floor(is_undefined:sum():item())
    local cause = node[2] and node.kind == "operator" and ""
      or (", where %s is %s"):format(syntax.spell(node[1]), text.number(operand[row]:item()))
    local extent = count > 1 and (" (%s in all)"):format(text.count(count, "row")) or ""
    syntax.fail(node, "%s: line %d: %s has no finite value%s%s; change the term, or remove such rows", path,
      lines[row]:item(), syntax.spell(node), cause, extent)
  end
end

---@param fitted Terms
---@param data Dataset
---@return boolean
local function needs_nothing(fitted, data)
  for i, feature in ipairs(data.features) do
    if feature.levels and feature.levels[1] ~= fitted.features[i].levels[1] then return false end
  end
  return recipe.is_plain(fitted)
end

---Replaces x and y by what the terms make of them.
---@param path string
---@param data Dataset
---@param fitted Terms
---@param how { learns?: boolean, may_code: boolean }
local function apply(path, data, fitted, how)
  local is_ready = needs_nothing(fitted, data)
  if not is_ready or fitted.left.kind ~= "name" then
    local rows = recipe.rows(fitted, data.x, data.features, how.may_code and coded.levels(data.features) ~= nil)
    for i, name in ipairs(fitted.targets) do rows.columns[name] = data.y:slice(2, i, i) end
    rows.learns, rows.on_undefined = how.learns, refusing_undefined(path, data.lines)
    data.y = arithmetic.evaluate(fitted.left, rows)
    if how.learns then fitted.way_back = response.way_back(fitted.left, rows) end
    if not is_ready then data.x = design.matrix(fitted.blocks, rows, how.may_code and recipe.levels(fitted) ~= nil) end
  end
  data.terms, data.x_names, data.y_names = fitted, fitted.labels, { recipe.target(fitted) }
  dataset.set_features(data, fitted.features)
end

---@param path string
---@param source string the terms
---@param options CsvOptions without x and y
---@param may_code? boolean x is coded by recipe.levels, if it gives any
---@return Dataset
function terms.read(path, source, options, may_code)
  local data = read_columns(path, source, options, may_code)
  local fitted = recipe.new(source, data.features, data.y_names)
  apply(path, data, fitted, { learns = true, may_code = may_code == true })
  return data
end

---@param path string
---@param options CsvOptions
---@return Dataset
local function read_like(path, options)
  local fitted = options.like.terms --[[@as Terms]]
  if options.terms then check.fail("%s: terms does not go with like, which settles them", WHERE) end
  if getmetatable(options.like) ~= dataset.methods then
    check.fail("%s: like must be a dataset from frm.data.csv", WHERE)
  end
  local data = csv.read(path, check.merge(options, { y = fitted.targets, quiet = true }))
  apply(path, data, fitted, { may_code = false })
  return data
end

---frm.data.csv, given `terms` or a `like` that has them.
---@param path string
---@param options CsvOptions
---@return Dataset
function terms.dataset(path, options)
  check.value(WHERE, "terms", options.terms, "string")
  check.value(WHERE, "quiet", options.quiet, "boolean")
  for _, name in ipairs { "x", "y" } do
    if options[name] ~= nil then check.fail("%s: %s does not go with terms, which name the columns", WHERE, name) end
  end
  local others = check.merge(options)
  others.terms = nil
  local data = options.like and read_like(path, options) or terms.read(path, options.terms, others)
  if not options.quiet then notice.each(data.notes) end
  return data
end

return terms
