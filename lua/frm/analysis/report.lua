-- An analysis as a person reads it: one screen, or all of it.
local coefficient_report = require "frm.analysis.coefficient_report"
local group_report = require "frm.analysis.group_report"
local groups = require "frm.analysis.groups"
local held_out_report = require "frm.analysis.held_out_report"
local json = require "frm.base.json"
local json_report = require "frm.analysis.json_report"
local layout = require "frm.analysis.layout"
local methods = require "frm.analysis.methods"
local shares = require "frm.risk.shares"
local text = require "frm.base.text"

local report = {}

local MORE = "Add --full to see every method's coefficients, and where the noise lives."
local MORE_ON_GROUPS = "Add --full to see each group's coefficients, and how the groups differ."
local GUARDED_TRUST = "Guarded FRM moves %.0f%% of the way from least squares to the fit that these shares give, "
  .. "which is as far as the errors on left-out rows support."
local GUARDED_NETWORK = "Guarded FRM keeps the network of least squares, and uses these shares only for its intervals."
local PLACES_OF_NOISE = {
  offset = "the same for every row, as ERM assumes",
  ["function"] = "larger for unusual inputs, as FRM assumes",
  slope = "larger for inputs far from zero",
  rising = "larger where the prediction is high",
  falling = "larger where the prediction is low",
}

---@param form Form
---@return string
local function shape_of(form)
  if form.formula then return " as " .. form.formula end
  if form.network then return " by a network" end
  if form.model then return " by a scripted model" end
  if form.terms_text then return " as " .. form.terms_text end
  return form.intercept and "" or ", without an intercept"
end

---@param path string
---@param analysis Analysis
---@return string
local function reading(path, analysis)
  local data = analysis.data
  local in_groups = data.group and (", in %s by %s"):format(text.count(#data.group_names, "group"), data.group_column)
  local task = ("Predicting %s from %s%s%s."):format(data.y_names[1], layout.inputs(data), shape_of(analysis.form),
    in_groups or "")
  return layout.reading(path, data, task)
end

---@param fitted TableEstimate
---@param name string of the method
---@return string
local function noise_shares(fitted, name)
  local rows = {}
  for i, part in ipairs(shares.parts_of(fitted.shares)) do
    rows[i] = { "", ("%.0f%%"):format(100 * fitted.shares[i]:item()), part, PLACES_OF_NOISE[part] }
  end
  return ("Where the noise lives, by %s\n%s"):format(name, text.table(rows, "lrll"))
end

---@param estimates table<string, TableEstimate>
---@return string
local function adaptive_noise(estimates)
  local section = noise_shares(estimates.adaptive, "adaptive FRM")
  if methods.noise_is_unequal(estimates) then return section end
  return section .. "\n  These shares could be chance: the rows are consistent with equal noise."
end

---@param analysis Analysis
---@return string
local function guarded_noise(analysis)
  local guarded = analysis.estimates.guarded
  local use = analysis.form.network and GUARDED_NETWORK or GUARDED_TRUST:format(100 * guarded.trust)
  return noise_shares(guarded, "guarded FRM") .. "\n" .. layout.wrapped(use)
end

---@param analysis Analysis
---@return string? section
local function held_out(analysis)
  if not analysis.validation then return nil end
  if analysis.data.group then return group_report.held_out(analysis) end
  return held_out_report.brief(analysis, held_out_report.brief_rows(analysis.validation, "", methods.RISKS))
end

---@param analysis Analysis
---@return string[] notes the reader's, then the fit's
function report.notes(analysis)
  local notes = table.move(analysis.data.notes, 1, #analysis.data.notes, 1, {})
  return table.move(analysis.notes, 1, #analysis.notes, #notes + 1, notes)
end

---@param analysis Analysis
---@return string[] sections that only the full report has
local function details(analysis)
  local sections = {}
  local function add(section) sections[#sections + 1] = section or nil end
  local has_groups = analysis.data.group ~= nil
  local has_coefficients = not analysis.form.network
  if has_groups then
    add(coefficient_report.side_by_side(analysis, { "erm", table.unpack(groups.RISKS) }))
    add(group_report.differences(analysis))
    add(group_report.each_group(analysis))
  end
  add(has_coefficients and coefficient_report.side_by_side(analysis, { "erm", "frm", "adaptive" }))
  if has_coefficients and analysis.verdict.method ~= "guarded" then
    add(coefficient_report.of_method(analysis, "guarded")(#analysis.form.labels))
  end
  add(adaptive_noise(analysis.estimates))
  add(guarded_noise(analysis))
  if not analysis.validation then return sections end
  add(held_out_report.means(analysis.validation, "Means on held-out rows", methods.names(has_groups)))
  add(held_out_report.changes(analysis.validation))
  add(analysis.new_groups
    and held_out_report.means(analysis.new_groups, "Means on whole new groups", { "erm", table.unpack(groups.RISKS) }))
  return sections
end

---@param path string
---@param analysis Analysis
---@param full? boolean
---@return string
function report.text(path, analysis, full)
  local list_coefficients = coefficient_report.of_method(analysis, analysis.verdict.method)
  local ending = full and table.concat(details(analysis), "\n\n") or analysis.data.group and MORE_ON_GROUPS or MORE
  local function render(listed)
    local sections = { layout.verdict(analysis.verdict), reading(path, analysis), list_coefficients(listed) }
    sections[#sections + 1] = held_out(analysis)
    sections[#sections + 1] = layout.notes(report.notes(analysis), full)
    sections[#sections + 1] = ending
    return table.concat(sections, "\n\n")
  end
  local count = #analysis.form.labels
  return full and render(count) or layout.on_one_screen(render, count)
end

---@param analysis Analysis
---@return string
function report.json(analysis)
  return json.encode(json.object(json_report(analysis, report.notes(analysis))))
end

return report
