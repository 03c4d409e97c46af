-- The tables of a report that say how the methods did on rows that they had not seen.
local layout = require "frm.analysis.layout"
local methods = require "frm.analysis.methods"
local text = require "frm.base.text"
local validate = require "frm.analysis.validate"
local verdict = require "frm.analysis.verdict"

local held_out_report = {}

local LABELS = {
  squared_error = "squared error", absolute_error = "absolute error", coverage = "90% coverage",
  interval_score = "interval score",
}
local BRIEF_MEASURES = { "squared_error", "interval_score", "coverage" }
local KEY = "Lower errors and scores are better, and a star marks a clear change from ERM. The score is a 90% "
  .. "prediction interval's width, plus a penalty when it misses."
local UNKNOWN = "unknown" -- a fit in some fold gave no number for it

---@param value number
---@param name string of the measure
---@return string
local function mean_text(value, name)
  if value ~= value then return UNKNOWN end
  return name == "coverage" and ("%.1f%%"):format(100 * value) or text.number(value)
end

---@param share number
---@param decimals integer
---@return string percentage with its sign, unless it rounds to 0
local function signed(share, decimals)
  return (("%+." .. decimals .. "f"):format(100 * share):gsub("^[+-]([0.]+)$", "%1"))
end

---@param change Difference
---@param name string of the measure
---@return string
local function change_with_interval(change, name)
  if change.mean ~= change.mean then return UNKNOWN end
  local decimals = change.high - change.low < 0.2 and 1 or 0
  return ("%s%s (%s to %s)"):format(signed(change.mean, decimals), name == "coverage" and " points" or "%",
    signed(change.low, decimals), signed(change.high, decimals))
end

---@param validation Validation
---@param risk string
---@param name string of the measure
---@return string cell whose last place is for the star
local function brief_cell(validation, risk, name)
  if risk == "erm" or name == "coverage" then return mean_text(validation.means[risk][name], name) .. " " end
  local change = validation.changes[risk][name]
  if change.mean ~= change.mean then return UNKNOWN .. " " end
  local decimals = math.abs(change.mean) < 0.1 and 1 or 0
  return signed(change.mean, decimals) .. (verdict.is_clear(change) and "%*" or "% ")
end

---@param analysis Analysis with a validation
---@return string
function held_out_report.heading(analysis)
  local validation = analysis.validation --[[@as Validation]]
  if analysis.data.time then
    return ("Held-out rows: %d later stretches, each predicted from the rows before it"):format(validation.folds)
  end
  local repeats = validation.repeats == 1 and "once" or validation.repeats .. " times over"
  return ("Held-out rows: %d folds, %s"):format(validation.folds, repeats)
end

---@param validation Validation
---@param heading string
---@param risks string[]
---@return string[][] rows ERM's figures, and the others' changes from them
function held_out_report.brief_rows(validation, heading, risks)
  local rows = { { "", heading } }
  for i, risk in ipairs(risks) do rows[1][i + 2] = text.risk(risk) .. " " end
  for _, name in ipairs(BRIEF_MEASURES) do
    local row = { "", (heading == "" and "" or "  ") .. LABELS[name] }
    for _, risk in ipairs(risks) do table.insert(row, brief_cell(validation, risk, name)) end
    table.insert(rows, row)
  end
  return rows
end

---@param analysis Analysis with a validation
---@param rows string[][]
---@return string section
function held_out_report.brief(analysis, rows)
  return table.concat({ held_out_report.heading(analysis), text.table(rows, "ll"), layout.wrapped(KEY) }, "\n")
end

---@param validation Validation
---@param heading string
---@param risks string[]
---@return string section
function held_out_report.means(validation, heading, risks)
  local rows = { { "", "" } }
  for i, risk in ipairs(risks) do rows[1][i + 2] = text.risk(risk) end
  for _, name in ipairs(validate.MEASURES) do
    local row = { "", LABELS[name] }
    for _, risk in ipairs(risks) do table.insert(row, mean_text(validation.means[risk][name], name)) end
    table.insert(rows, row)
  end
  return heading .. "\n" .. text.table(rows, "ll")
end

---@param validation Validation
---@return string section
function held_out_report.changes(validation)
  local rows = {}
  for _, name in ipairs(validate.MEASURES) do
    local label = LABELS[name]
    for _, risk in ipairs(methods.names(validation.over_intercepts ~= nil)) do
      if risk ~= "erm" then
        table.insert(rows, { "", label, text.risk(risk), change_with_interval(validation.changes[risk][name], name) })
        label = ""
      end
    end
  end
  return "Change from ERM (95% interval)\n" .. text.table(rows, "llll")
end

return held_out_report
