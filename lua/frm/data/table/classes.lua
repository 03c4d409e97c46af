-- A target that holds categories. It is read as one column of y, with the number of each row's class from 0.
local labels = require "frm.data.table.labels"
local names = require "frm.data.table.names"
local text = require "frm.base.text"

local classes = {}

local MOST_CLASSES = 1000
local DENIALS = {
  no = true, n = true, ["false"] = true, f = true, none = true, negative = true, absent = true, off = true,
  nein = true, falsch = true, nee = true, nej = true, non = true, faux = true, falso = true,
}

---@param selection Selection
---@param position integer
---@param names_of_classes string[]
local function use(selection, position, names_of_classes)
  local plan = selection.plans[position]
  plan.use = "y"
  plan.offset = 0
  plan.levels = names_of_classes
  plan.coded = true
  selection.y_names = { names.of(selection.layout, position) }
  selection.classes = names_of_classes
end

---@param column core.Column
---@return string[] sorted with the denial first, if there are two
local function sorted_classes(column)
  local sorted = labels.levels(column)
  if #sorted == 2 and DENIALS[sorted[2]:lower()] and not DENIALS[sorted[1]:lower()] then
    return { sorted[2], sorted[1] }
  end
  return sorted
end

---@param selection Selection
---@param position integer of the target
---@param is_declared? boolean the user has named the column among the categories
---@return boolean added false if the column is meant as numbers
function classes.add(selection, position, is_declared)
  local column, name = selection:column(position)
  local role, objection = selection:role(position)
  if role == "empty" or not (is_declared or role == "categories") then return false end
  if objection and not is_declared then
    selection:object("%s is not a number, and %s; to predict it as categories all the same, name it in --categories "
      .. "(option categories)", names.locate(column.text, name), (objection:gsub("^it ", "the column ")))
  elseif column.too_many_levels then
    selection:object("column %s has more than the limit of %s categories", names.quote(name), text.count(MOST_CLASSES))
  end
  local sorted = sorted_classes(column)
  if #sorted == 1 then
    selection:object("the target %s is %s in every usable row, so there is nothing to predict", names.quote(name),
      names.quote(sorted[1]))
  end
  use(selection, position, #sorted > 0 and sorted or { "" })
  selection.plans[position].labels = labels.among_missing(column, selection.settings.labels, true)
  if not is_declared then selection:refuse_lookalikes(position) end
  selection:explain_spellings(position)
  return true
end

---@param selection Selection
---@param position integer of the target
---@param known string[] the classes of an earlier table
function classes.add_known(selection, position, known)
  use(selection, position, known)
  selection.plans[position].labels = labels.among_levels(known)
end

return classes
