-- Which columns make x and y, and how each is encoded.
local check = require "frm.base.check"
local footer = require "frm.data.table.footer"
local names = require "frm.data.table.names"
local numbers = require "frm.data.table.numbers"
local roles = require "frm.data.table.roles"
local text = require "frm.base.text"

---@class Selection
---@field layout TableLayout
---@field survey core.Survey
---@field notation Notation
---@field plans core.ColumnPlan[] for every column of the file
---@field features Feature[]
---@field x_names string[]
---@field y_names string[]
---@field notes string[]
---@field problem? string the first; it counts only once the survey is of the whole table
local Selection = {}
Selection.__index = Selection

local MOST_LEVELS, MOST_INPUTS = 1000, 10000
local CATEGORIES, LEAVE_OUT = "--categories (option categories)", "--x (option x)"

---@param layout TableLayout
---@param survey core.Survey
---@param notation Notation
---@return Selection
function Selection.new(layout, survey, notation)
  local self = { layout = layout, survey = survey, notation = notation }
  self.plans, self.features, self.x_names, self.y_names, self.notes = {}, {}, {}, {}, {}
  for i in ipairs(layout.names) do self.plans[i] = {} end
  return setmetatable(self, Selection)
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
---@param use "x"|"y"
---@param levels? string[]
function Selection:add(position, use, levels)
  local name, column, encoded = self.layout.names[position], self.survey.columns[position], self[use .. "_names"]
  local earlier = self.plans[position].use
  if earlier then
    check.fail("%s: column %s is %s", self.layout.path, names.quote(name),
      earlier == use and "named twice" or "both an input and the target")
  end
  self.plans[position] = { use = use, offset = #encoded, levels = levels }
  if use == "x" then table.insert(self.features, { name = name, levels = levels }) end
  if levels then
    for i = 2, #levels do encoded[#encoded + 1] = name .. "=" .. levels[i] end
    return
  end
  encoded[#encoded + 1] = name
  local problem = numbers.problem(column, name, self.notation)
  if problem and use == "x" and column.text.count > 0 and #self.y_names > 0 then
    problem = ("%s; if the column holds labels, name it in %s"):format(problem, CATEGORIES)
  end
  self.problem = self.problem or problem
  numbers.add_notes(column, name, self.notation, self.notes)
end

---Numbers by size, then text by its bytes: the baseline depends on neither row order nor locale.
---@param a string
---@param b string
---@return boolean
local function in_order(a, b)
  local first, second = tonumber(a) or math.huge, tonumber(b) or math.huge
  if first ~= second then return first < second end
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then return a:byte(i) < b:byte(i) end
  end
  return #a < #b
end

---@param position integer
function Selection:refuse_lookalikes(position)
  local seen = {}
  for _, level in ipairs(self.survey.columns[position].levels) do
    local key = names.loosely((level.text:gsub("\27%[[%d;]*m", ""))):gsub("%.$", "")
    local rare, common = level, seen[key]
    if common then
      if rare.count > common.count then rare, common = common, rare end
      self:object("%s is nearly %s (line %d); spell them alike, or keep them apart by naming the column in %s",
        numbers.locate(rare, self.layout.names[position]), names.quote(common.text), common.line, CATEGORIES)
    end
    seen[key] = level
  end
end

---Levels that only dropped rows have would give columns of zeros, so they are left out.
---@param position integer
---@param asked boolean
function Selection:add_categories(position, asked)
  local column, name = self.survey.columns[position], self.layout.names[position]
  if column.too_many_levels then
    self:object("column %s has more than the limit of %s categories", names.quote(name), text.count(MOST_LEVELS))
    return
  end
  local levels, alone = {}, {}
  for _, level in ipairs(column.levels) do
    if level.complete > 0 then levels[#levels + 1] = level.text end
    if level.complete == 1 then alone[#alone + 1] = level end
  end
  table.sort(levels, in_order)
  self:add(position, "x", #levels > 0 and levels or { "" })
  if asked or #levels == 0 then return end
  self:refuse_lookalikes(position)
  self:note("column %s holds text, read as %d %s with %s as the baseline%s", names.quote(name), #levels,
    #levels == 1 and "category" or "categories", names.quote(levels[1]),
    alone[1] and ("; %s has just one row (line %d)"):format(names.quote(alone[1].text), alone[1].line) or "")
end

---@param position integer
---@param role string
---@param objection? string
function Selection:add_input(position, role, objection)
  local column, name = self.survey.columns[position], self.layout.names[position]
  if role == "numbers" then
    self:add(position, "x")
  elseif role == "empty" then
    self:object("column %s is empty", names.quote(name))
  elseif role == "quantities" then
    self:object("%s is not a plain number; move the unit to the header, name the column in %s, or leave it out with %s",
      numbers.locate(column.text, name), CATEGORIES, LEAVE_OUT)
  elseif objection then
    self:object("%s is not a number, and %s; to use it as categories all the same, name it in %s",
      numbers.locate(column.text, name), objection:gsub("^its", "the column's"):gsub("^it ", "the column "), CATEGORIES)
  else
    self:add_categories(position, false)
  end
end

---@param position integer
---@return string role
---@return string? objection
function Selection:judge_unasked(position)
  local column, name = self.survey.columns[position], self.layout.names[position]
  local role, objection = roles.of(column, name)
  if objection then return role, objection end
  if name == "" then return role, "it has no name" end
  local labels = 0
  for _, level in ipairs(column.levels) do labels = labels + level.count end
  local missing = role == "categories" and self.survey.rows - labels or column.missing.count
  if 2 * missing > self.survey.rows then
    return role, ("it has no value in %s of %s"):format(text.count(missing), text.count(self.survey.rows, "row"))
  end
  if role == "categories" and #column.levels == 1 then
    return role, "it holds only " .. names.quote(column.levels[1].text)
  end
  return role, nil
end

---@param categories table<integer, boolean>
function Selection:add_other_columns(categories)
  local verdicts, usable = {}, 0
  for i, name in ipairs(self.layout.names) do
    local role, objection = self:judge_unasked(i)
    local counts_rows = roles.counts_rows(self.survey.columns[i], name)
    verdicts[i] = { role = role, objection = objection, counts_rows = counts_rows }
    if categories[i] or not (objection or self.plans[i].use or counts_rows) then usable = usable + 1 end
  end
  for i, name in ipairs(self.layout.names) do
    local role, objection = verdicts[i].role, verdicts[i].objection
    if usable > 0 and verdicts[i].counts_rows then objection = objection or "it numbers the rows" end
    if not self.plans[i].use then
      if categories[i] then
        self:add_categories(i, true)
      elseif not objection then
        self:add_input(i, role)
      elseif name ~= "" or role ~= "empty" then
        self:note("column %s was left out: %s", name == "" and i or names.quote(name), objection)
      end
    end
  end
end

function Selection:refuse_duplicates()
  local seen = {}
  for i, name in ipairs(self.layout.names) do
    local earlier = seen[name]
    if earlier and (self.plans[i].use or self.plans[earlier].use) then
      self:object("columns %d and %d are both called %s; rename one", earlier, i, names.quote(name))
    end
    seen[name] = i
  end
end

---For fitting. Without `inputs`, every usable column is one.
---@param inputs? integer[]
---@param targets integer[]
---@param categories table<integer, boolean>
function Selection:choose(inputs, targets, categories)
  local columns, column_names = self.survey.columns, self.layout.names
  for i, column in ipairs(columns) do
    local subtotal = not categories[i] and footer.subtotal(column)
    if subtotal then
      self:object("%s seems to mark a row of totals; delete such rows, or if they are data, name the column in %s",
        numbers.locate(subtotal, column_names[i]), CATEGORIES)
    end
  end
  for _, i in ipairs(targets) do
    if categories[i] then self:object("the target %s cannot be categories", names.quote(column_names[i])) end
    if roles.of(columns[i], "") == "empty" then self:object("column %s is empty", names.quote(column_names[i])) end
    self:add(i, "y")
  end
  for _, i in ipairs(inputs or {}) do
    if categories[i] then self:add_categories(i, true) else self:add_input(i, roles.of(columns[i], column_names[i])) end
  end
  if not inputs then self:add_other_columns(categories) end
  self:refuse_duplicates()
  if #self.x_names > MOST_INPUTS then
    self:object("with their indicators, the inputs make %s, past the limit of %s; choose fewer with %s",
      text.count(#self.x_names, "column"), text.count(MOST_INPUTS), LEAVE_OUT)
  end
end

return Selection
