-- The parts of a report that are about groups, as text and as JSON.
local fields = require "frm.analysis.fields"
local groups = require "frm.analysis.groups"
local held_out_report = require "frm.analysis.held_out_report"
local json = require "frm.base.json"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local group_report = {}

local COMPARED = { "erm", table.unpack(groups.RISKS) }
local PARTS = {
  { "offset", "a constant is added to the group's predictions" },
  { "level", "the group's predictions are all scaled up or down" },
  { "function", "the group's function changes in any other way" },
}

---@param analysis Analysis with a validation
---@return string
function group_report.held_out(analysis)
  local known = analysis.validation --[[@as Validation]]
  local rows = held_out_report.brief_rows(known, "New rows of known groups", COMPARED)
  if analysis.new_groups then
    local more = held_out_report.brief_rows(analysis.new_groups, "Whole new groups", COMPARED)
    table.move(more, 1, #more, #rows + 1, rows)
  end
  local change = known.over_intercepts.squared_error
  local ratio = text.with_interval(text.number(1 + change.mean, 3), 1 + change.low, 1 + change.high)
  local comparison = ("  In known groups, grouped FRM's error is %s of intercepts'."):format(ratio)
  return held_out_report.brief(analysis, rows) .. "\n" .. comparison
end

---@param analysis Analysis
---@return string
function group_report.differences(analysis)
  local fitted = analysis.estimates.grouped --[[@as GroupEstimate]]
  local rows = tree.map(PARTS, function(part)
    return { "", text.number(fitted.deviation * math.sqrt(fitted.between[part[1]]), 3), part[1], part[2] }
  end)
  table.insert(rows, { "", text.number(fitted.deviation, 3), "noise", "a row differs from its group's function" })
  return "How the groups differ, as standard deviations of a typical prediction\n" .. text.table(rows, "lrll")
end

---@class OwnCoefficients
---@field name string
---@field rows integer
---@field coefficients number[]
---@field offset number

---@param fitted GroupEstimate
---@param names string[]
---@return OwnCoefficients[]
local function list_groups(fitted, names)
  local own, offsets, rows = fitted.own:totable(), fitted.offsets:totable(), fitted.rows:totable()
  return tree.map(names, function(name, i)
    return { name = name, rows = math.floor(rows[i]), coefficients = own[i], offset = offsets[i] }
  end)
end

---@param analysis Analysis
---@return string
function group_report.each_group(analysis)
  local fitted = analysis.estimates.grouped --[[@as GroupEstimate]]
  local has_offsets = fitted.offsets:abs():max():item() > 0
  local rows = { { "", analysis.data.group_column, "rows", table.unpack(analysis.form.labels) } }
  if has_offsets then table.insert(rows[1], "(added)") end
  for _, group in ipairs(list_groups(fitted, analysis.data.group_names)) do
    local row = { "", group.name, text.count(group.rows) }
    for _, value in ipairs(group.coefficients) do table.insert(row, text.number(value, 6)) end
    if has_offsets then table.insert(row, text.number(group.offset, 6)) end
    table.insert(rows, row)
  end
  return "Each group's coefficients, by grouped FRM\n" .. text.table(rows, "ll")
end

---@param analysis Analysis
---@param fitted GroupEstimate
---@return table groups each one's rows and coefficients, for the JSON
function group_report.json(analysis, fitted)
  local labels = analysis.form.labels
  local each = {}
  for _, group in ipairs(list_groups(fitted, analysis.data.group_names)) do
    table.insert(each, group.name)
    table.insert(each, json.object {
      "rows", group.rows, "coefficients", fields.labelled(labels, group.coefficients), "offset", group.offset,
    })
  end
  return json.object(each)
end

return group_report
