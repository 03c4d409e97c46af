-- The column that names each row's group. It is read as one more column of y, after the targets.
local check = require "frm.base.check"
local groups = require "frm.data.groups"
local labels = require "frm.data.table.labels"
local names = require "frm.data.table.names"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local grouping = {}

local MOST_GROUPS = 250000

---@class GroupFacts
---@field is_declared? boolean the user has named the column among the categories
---@field known? string[] the groups of an earlier table

---@param selection Selection with its targets
---@param position integer
---@param facts GroupFacts
function grouping.add(selection, position, facts)
  local column, name = selection:column(position)
  local plan = selection.plans[position]
  if plan.use then
    check.fail("%s: column %s is the target, so it cannot name the groups", selection.layout.path, names.quote(name))
  end
  if column.too_many_levels then
    selection:object("column %s names more than the limit of %s groups", names.quote(name), text.count(MOST_GROUPS))
  end
  plan.use = "y"
  plan.offset = #selection.y_names
  plan.grouping = true
  selection.group_position = position
  if facts.known then
    plan.labels = labels.among_levels(facts.known)
    return
  end
  plan.labels = labels.among_missing(column, selection.settings.labels, true)
  if not facts.is_declared then selection:refuse_lookalikes(position) end
  selection:explain_spellings(position)
end

---@param selection Selection
---@param y Tensor as the reader gives it
---@param known string[]
---@return Tensor places of each row's group among the known ones; one past the last for any other
function grouping.places(selection, y, known)
  local column = selection:column(selection.group_position)
  local met = tree.map(column.levels, function(level) return level.text end)
  local order_met = y:column(#selection.y_names + 1):flatten() + 1
  return groups.places(#met > 0 and met or { "" }, known):take(order_met)
end

---@param selection Selection
---@param y Tensor as the reader gives it
---@return Tensor places of each row's group among the names
---@return string[] names sorted
function grouping.read(selection, y)
  local sorted = labels.levels((selection:column(selection.group_position)))
  return grouping.places(selection, y, sorted), sorted
end

return grouping
