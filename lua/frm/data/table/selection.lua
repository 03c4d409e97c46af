-- Which columns make x and y, and how each is encoded.
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local footer = require "frm.data.table.footer"
local labels = require "frm.data.table.labels"
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local roles = require "frm.data.table.roles"
local text = require "frm.base.text"
local timing = require "frm.data.table.timing"

---@class Selection
---@field reader core.TableReader
---@field layout TableLayout
---@field settings TableSettings
---@field survey core.Survey
---@field notation Notation
---@field plans core.ColumnPlan[] for every column of the file
---@field features Feature[]
---@field input_plans core.ColumnPlan[] those of the features
---@field x_names string[]
---@field y_names string[]
---@field notes string[]
---@field group_position? integer of the column that names each row's group
---@field time_dates? boolean the time column holds dates
---@field classes? string[] of a target that holds categories
---@field problem? string the first; it counts only once the survey is of the whole table
local Selection = {}
Selection.__index = Selection

local MOST_LEVELS = 1000
local MOST_INPUTS = 10000
local CATEGORIES = "--categories (option categories)"
local LEAVE_OUT = "--x (option x)"

---@param reader core.TableReader
---@param layout TableLayout
---@param settings TableSettings
---@param survey core.Survey
---@param notation Notation
---@return Selection
function Selection.new(reader, layout, settings, survey, notation)
  local plans = {}
  for i in ipairs(layout.names) do plans[i] = {} end
  return setmetatable({
    reader = reader, layout = layout, settings = settings, survey = survey, notation = notation, plans = plans,
    features = {}, input_plans = {}, x_names = {}, y_names = {}, notes = {},
  }, Selection)
end

---@param format string
---@param ... any
function Selection:object(format, ...)
  self.problem = self.problem or format:format(...)
end

---@param format string
---@param ... any
function Selection:note(format, ...)
  table.insert(self.notes, format:format(...))
end

---@param position integer
---@return core.Column column
---@return string name
function Selection:column(position)
  return self.survey.columns[position], names.of(self.layout, position)
end

---@param position integer
---@return Role role
---@return string? objection
function Selection:role(position)
  local function last_cells() return (self.reader:tail_cells(position)) end
  return roles.of(self.survey.columns[position], self.layout.names[position], last_cells)
end

---For a column that is neither an input nor a target.
---@param position integer
function Selection:require_numbers(position)
  local column, name = self:column(position)
  if numbers.count(column) + column.text.count == 0 then self:object("column %s is empty", names.quote(name)) end
  self.problem = self.problem or numbers.problem(column, name, self.notation)
  numbers.add_notes(column, name, self.notation, self.notes)
end

---@param position integer
---@param use "x"|"y"
---@param levels? string[]
---@param dates? boolean the column must hold them
function Selection:add(position, use, levels, dates)
  local column, name = self:column(position)
  local plan = self.plans[position]
  if plan.grouping then
    check.fail("%s: column %s names the groups, so it cannot be an input too", self.layout.path, names.quote(name))
  end
  if plan.use then
    local fault = plan.use == use and "named twice" or "both an input and the target"
    check.fail("%s: column %s is %s", self.layout.path, names.quote(name), fault)
  end
  local encoded = use == "x" and self.x_names or self.y_names
  plan.use = use
  plan.offset = #encoded
  plan.levels = levels
  if use == "x" then
    table.insert(self.features, { name = name, levels = levels, dates = dates or nil })
    table.insert(self.input_plans, plan)
  end
  if levels then
    for i = 2, #levels do table.insert(encoded, name .. "=" .. levels[i]) end
    return
  end
  table.insert(encoded, name)
  if dates then
    self.problem = self.problem or timing.problem(column, name)
  elseif column.dates.count > 0 then
    self:object("%s is a date, but the first table has numbers there", names.locate(column.dates, name))
  end
  if dates or plan.is_needed then return end
  local problem = numbers.problem(column, name, self.notation)
  local may_hold_labels = use == "x" and column.text.count > 0 and #self.y_names > 0
  if problem and may_hold_labels then
    problem = ("%s; if the column holds labels, name it in %s"):format(problem, CATEGORIES)
  end
  self.problem = self.problem or problem
  numbers.add_notes(column, name, self.notation, self.notes)
end

---Gives each input one column of x, as data/coded.lua describes, if that is worth while.
function Selection:code_levels()
  if not coded.levels(self.features) then return end
  for i, plan in ipairs(self.input_plans) do
    plan.offset = i - 1
    plan.coded = plan.levels ~= nil
  end
end

---Inputs that an earlier table has settled.
---@param positions integer[]
---@param features Feature[]
function Selection:add_features(positions, features)
  for i, feature in ipairs(features) do
    self:add(positions[i], "x", feature.levels, feature.dates)
    self.plans[positions[i]].labels = labels.among_levels(feature.levels or {})
  end
end

---@param position integer
function Selection:refuse_lookalikes(position)
  local column, name = self:column(position)
  local rare, common = labels.lookalikes(column)
  if not (rare and common) then return end
  self:object("%s is nearly %s (line %d); spell them alike, or keep them apart by naming the column in %s",
    names.locate(rare, name), names.quote(common.text), common.line, CATEGORIES)
end

---@param position integer
function Selection:explain_spellings(position)
  local column, name = self:column(position)
  local taken = self.plans[position].labels or {}
  for _, note in ipairs(labels.explain_spellings(column, name, taken, self.settings.labels)) do
    self:note("%s", note)
  end
end

---@param position integer
---@param levels string[]
---@param alone? core.Level
function Selection:explain_categories(position, levels, alone)
  local _, name = self:column(position)
  self:refuse_lookalikes(position)
  local noun = #levels == 1 and "category" or "categories"
  local caution = alone and ("; %s has just one row (line %d)"):format(names.quote(alone.text), alone.line) or ""
  self:note("column %s holds text, read as %d %s with %s as the baseline%s", names.quote(name), #levels, noun,
    names.quote(levels[1]), caution)
end

---@param position integer
---@param asked boolean
function Selection:add_categories(position, asked)
  local column, name = self:column(position)
  if column.too_many_levels then
    self:object("column %s has more than the limit of %s categories", names.quote(name), text.count(MOST_LEVELS))
    return
  end
  local levels, alone = labels.levels(column)
  self:add(position, "x", #levels > 0 and levels or { "" })
  if not asked and #levels > 0 then self:explain_categories(position, levels, alone) end
  self:explain_spellings(position)
end

---@param position integer
---@param role Role
---@param objection? string
function Selection:add_input(position, role, objection)
  local column, name = self:column(position)
  if role == "numbers" then
    self:add(position, "x", nil, column.dates.count > 0)
  elseif role == "empty" then
    self:object("column %s is empty", names.quote(name))
  elseif role == "quantities" then
    self:object("%s is not a plain number; move the unit to the header, name the column in %s, or leave it out with %s",
      names.locate(column.text, name), CATEGORIES, LEAVE_OUT)
  elseif objection then
    self:object("%s is not a number, and %s; to use it as categories all the same, name it in %s",
      names.locate(column.text, name), objection:gsub("^it ", "the column "), CATEGORIES)
  else
    self:add_categories(position, false)
  end
end

---@param position integer
---@param as_categories? boolean
function Selection:add_asked(position, as_categories)
  if as_categories then return self:add_categories(position, true) end
  self:add_input(position, self:role(position))
end

---@param position integer
---@return { role: Role, objection?: string, counts_rows: boolean }
function Selection:judge_unasked(position)
  local column = self.survey.columns[position]
  local name = self.layout.names[position]
  local rows = self.survey.rows
  local role, objection = self:role(position)
  local verdict = { role = role, objection = objection, counts_rows = roles.counts_rows(column, name) }
  if objection then return verdict end
  local missing = role == "categories" and rows - roles.count_labels(column) or column.missing.count
  if name == "" and column.text.count > 0 then
    verdict.objection = "it has no name"
  elseif 2 * missing > rows then
    verdict.objection = ("it has no value in %s of %s"):format(text.count(missing), text.count(rows, "row"))
  elseif role == "categories" and #column.levels == 1 then
    verdict.objection = "it holds only " .. names.quote(column.levels[1].text)
  end
  return verdict
end

---@param position integer
---@param role Role
---@param objection? string
function Selection:add_unasked(position, role, objection)
  local name = self.layout.names[position]
  local shown = name == "" and position or names.quote(name)
  if objection then
    local is_padding = name == "" and role == "empty"
    if not is_padding then self:note("column %s was left out: %s", shown, objection) end
    return
  end
  self:add_input(position, role)
  local may_identify = name == "" or roles.named_as_identifier(name)
  if may_identify and role == "numbers" and not self.survey.columns[position].fractional then
    self:note("column %s is used, since its values could be measurements; if they only identify, name it in %s, or "
      .. "leave it out with %s", shown, CATEGORIES, LEAVE_OUT)
  end
end

---@param categories table<integer, boolean>
---@param wishes table<integer, boolean> columns that must or must not be inputs
function Selection:add_other_columns(categories, wishes)
  local verdicts = {}
  local has_other_input = false
  for i, plan in ipairs(self.plans) do
    verdicts[i] = plan.use and {} or self:judge_unasked(i)
    local is_input = not (plan.use or plan.only_if_asked or verdicts[i].objection or verdicts[i].counts_rows)
    if wishes[i] ~= false and (wishes[i] or categories[i] or is_input) then has_other_input = true end
  end
  for i, verdict in ipairs(verdicts) do
    local is_taken = self.plans[i].use or self.plans[i].only_if_asked or wishes[i] == false
    if verdict.counts_rows and has_other_input then verdict.objection = verdict.objection or "it numbers the rows" end
    if wishes[i] or (categories[i] and not is_taken) then
      self:add_asked(i, categories[i])
    elseif not is_taken then
      self:add_unasked(i, verdict.role, verdict.objection)
    end
  end
end

function Selection:refuse_duplicates()
  local seen = {}
  for i, plan in ipairs(self.plans) do
    local name = names.of(self.layout, i)
    local earlier = seen[name]
    if earlier and (plan.use or self.plans[earlier].use) then
      self:object("columns %d and %d are both called %s; rename one", earlier, i, names.quote(name))
    end
    seen[name] = i
  end
end

---@param categories table<integer, boolean>
function Selection:refuse_subtotals(categories)
  for i, column in ipairs(self.survey.columns) do
    local subtotal = not categories[i] and footer.subtotal(column)
    if subtotal then
      self:object("%s seems to mark a row of totals; delete such rows, or if they are data, name the column in %s",
        names.locate(subtotal, names.of(self.layout, i)), CATEGORIES)
    end
  end
end

---@param targets integer[]
---@param categories table<integer, boolean>
function Selection:add_targets(targets, categories)
  for _, i in ipairs(targets) do
    local name = names.quote(names.of(self.layout, i))
    if categories[i] then self:object("the target %s cannot be categories", name) end
    if self:role(i) == "empty" then self:object("column %s is empty", name) end
    self:add(i, "y")
  end
end

---For fitting. Without `inputs`, every usable column is one.
---@param inputs? integer[]
---@param categories table<integer, boolean>
---@param wishes? table<integer, boolean> without `inputs`: columns that must or must not be among them
function Selection:add_inputs(inputs, categories, wishes)
  for i, column in ipairs(self.survey.columns) do
    local plan = self.plans[i]
    plan.labels = plan.labels or labels.among_missing(column, self.settings.labels, categories[i])
  end
  if inputs then
    for _, i in ipairs(inputs) do self:add_asked(i, categories[i]) end
  else
    self:add_other_columns(categories, wishes or {})
  end
  self:refuse_duplicates()
  if #self.x_names > MOST_INPUTS then
    self:object("with their indicators, the inputs make %s, past the limit of %s; choose fewer with %s",
      text.count(#self.x_names, "column"), text.count(MOST_INPUTS), LEAVE_OUT)
  end
end

return Selection
