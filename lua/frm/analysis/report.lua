-- An analysis as a person reads it, and as JSON.
local core = require "frm.core"
local fields = require "frm.analysis.fields"
local group_report = require "frm.analysis.group_report"
local groups = require "frm.analysis.groups"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local shares = require "frm.risk.shares"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local validate = require "frm.analysis.validate"

local report = {}

local RISKS = { "erm", "frm", "adaptive" }
local WIDTH = 80
local MOST_TEXT_NOTES = 4
local SCORE = "The score is a 90% prediction interval's width, plus a penalty when it misses. Like the errors, it is "
  .. "better when lower."
local UNKNOWN = "unknown" -- a fit in some fold gave no number for it

---@param paragraph string
---@param indent string
---@return string
local function wrapped(paragraph, indent)
  local lines = { indent }
  for word in core.printable(paragraph):gmatch "%S+" do
    local line = lines[#lines]
    if line ~= indent and core.width(line .. " " .. word) > WIDTH then
      lines[#lines + 1] = indent .. word
    else
      lines[#lines] = line .. (line == indent and "" or " ") .. word
    end
  end
  return table.concat(lines, "\n")
end

---@param path string
---@param analysis Analysis
---@return string
local function reading(path, analysis)
  local data, form = analysis.data, analysis.form
  local inputs = text.list(tree.map(data.features, function(feature)
    return feature.levels and ("%s (baseline %s)"):format(feature.name, feature.levels[1]) or feature.name
  end))
  local shape = form.formula and " as " .. form.formula or form.model and " by a scripted model"
    or not form.intercept and ", without an intercept" or ""
  if data.group then
    shape = ("%s, in %s by %s"):format(shape, text.count(#data.group_names, "group"), data.group_column)
  end
  return table.concat({
    core.printable(("%s: %s"):format(path == "-" and "standard input" or path, data.source.description)),
    wrapped(("%s used%s. Predicting %s from %s%s."):format(text.count(#data, "row"),
      data.source.dropped > 0 and (" of %s"):format(text.count(data.source.rows_read)) or "", data.y_names[1], inputs,
      shape), "  "),
  }, "\n")
end

---@param analysis Analysis
---@param risks string[] three of them
---@return string
local function coefficients(analysis, risks)
  local rows = { { "", "" } }
  for i, risk in ipairs(risks) do
    local fitted = analysis.estimates[risk]
    local errors = (fitted.regression or fitted).standard_errors:totable()
    local kept = (fitted.regression or analysis.estimates.erm.regression).kept:totable()
    rows[1][2 * i + 1], rows[1][2 * i + 2] = text.risk(risk), ""
    for j, value in ipairs(fitted.coefficients:totable()) do
      local row = rows[j + 1] or { "", analysis.form.labels[j] }
      row[2 * i + 1] = kept[j] == 0 and not analysis.form.model and "dropped" or text.number(value, 6)
      row[2 * i + 2], rows[j + 1] = errors[j] == errors[j] and "(" .. text.number(errors[j], 3) .. ")" or "", row
    end
  end
  local validity = analysis.data.group and "which allow for the groups" or "valid under unequal noise"
  return ("Coefficients (standard errors, %s); ERM is least squares\n"):format(validity) .. text.table(rows, "llrlrlrl")
end

---@param analysis Analysis
---@return string
local function noise_shares(analysis)
  local offset, function_share, slope = table.unpack((analysis.estimates.adaptive.shares * 100):totable())
  return "Where the noise lives, by adaptive FRM\n" .. text.table({
    { "", ("%.0f%%"):format(offset), "offset", "the same for every row, as ERM assumes" },
    { "", ("%.0f%%"):format(function_share), "function", "larger for unusual inputs, as FRM assumes" },
    { "", ("%.0f%%"):format(slope), "slope", "larger for inputs far from zero" },
  }, "lrll") .. (methods.noise_is_unequal(analysis.estimates) and ""
    or "\n  These shares could be chance: the rows are consistent with equal noise.")
end

---@param validation Validation
---@param name string
---@param risk string
---@return string
local function change(validation, name, risk)
  local difference, scale = validation.changes[risk][name], 100
  if difference.mean ~= difference.mean then return UNKNOWN end
  local format = math.abs(difference.high - difference.low) * scale < 20 and "%+.1f" or "%+.0f"
  local function signed(value) return (format:format(value * scale):gsub("^[+-]([0.]+)$", "%1")) end
  return ("%s%s (%s to %s)"):format(signed(difference.mean), name == "coverage" and " points" or "%",
    signed(difference.low), signed(difference.high))
end

---@param validation Validation
---@return string
local function cross_validation(validation)
  local labels = { "squared error", "absolute error", "90% coverage", "interval score" }
  local means, changes = { { "", "", "ERM", "FRM", "adaptive" } }, { { "", "", "FRM", "adaptive" } }
  for i, name in ipairs(validate.MEASURES) do
    means[i + 1] = { "", labels[i], table.unpack(tree.map(RISKS, function(risk)
      local value = validation.means[risk][name]
      if value ~= value then return UNKNOWN end
      return name == "coverage" and ("%.1f%%"):format(100 * value) or text.number(value)
    end)) }
    changes[i + 1] = { "", labels[i], change(validation, name, "frm"), change(validation, name, "adaptive") }
  end
  return ("Held-out rows: %d folds, %s\n%s\n%s\n\nChange from ERM (95%% interval)\n%s")
    :format(validation.folds, validation.repeats == 1 and "once" or validation.repeats .. " times over",
      text.table(means, "ll"), wrapped(SCORE, "  "), text.table(changes, "ll"))
end

---@param analysis Analysis
---@return string[] notes the reader's, then the fit's
function report.notes(analysis)
  local notes = table.move(analysis.data.notes, 1, #analysis.data.notes, 1, {})
  return table.move(analysis.notes, 1, #analysis.notes, #notes + 1, notes)
end

---@param notes string[]
---@return string[] notes with one in place of many about text columns
local function folded(notes)
  local others, columns = {}, {}
  for _, note in ipairs(notes) do
    local column = note:match "^column (.-) holds text, read as"
    table.insert(column and columns or others, column or note)
  end
  if #columns <= MOST_TEXT_NOTES then return notes end
  table.insert(others, 1,
    ("columns %s hold text, read as categories; --json lists their levels"):format(text.list(columns)))
  return others
end

---@param path string
---@param analysis Analysis
---@param full? boolean
---@return string
function report.text(path, analysis, full)
  local sections = { reading(path, analysis) }
  local has_groups = analysis.data.group ~= nil
  if has_groups then
    sections[#sections + 1] = coefficients(analysis, { "erm", table.unpack(groups.RISKS) })
    sections[#sections + 1] = group_report.differences(analysis)
    sections[#sections + 1] = analysis.validation and group_report.held_out(analysis)
    sections[#sections + 1] = full and group_report.each_group(analysis) or nil
  end
  if full or not has_groups then
    sections[#sections + 1] = coefficients(analysis, RISKS)
    sections[#sections + 1] = noise_shares(analysis)
    sections[#sections + 1] = analysis.validation and cross_validation(analysis.validation)
  end
  local notes = tree.map(folded(report.notes(analysis)), function(note)
    return "  -" .. wrapped(note, "    "):sub(4)
  end)
  sections[#sections + 1] = #notes > 0 and "Notes\n" .. table.concat(notes, "\n") or nil
  sections[#sections + 1] = "Verdict\n" .. wrapped(analysis.verdict.text, "  ")
  return table.concat(sections, "\n\n")
end

---@param analysis Analysis
---@return any[] entries names and values in turn, of what only some analyses have
local function optional_entries(analysis)
  local entries = analysis.data.group and { "group", analysis.data.group_column } or {}
  for _, pair in ipairs { { "cross_validation", analysis.validation }, { "new_groups", analysis.new_groups } } do
    local validation = pair[2]
    if validation then
      table.insert(entries, pair[1])
      table.insert(entries, {
        folds = validation.folds, repeats = validation.repeats, means = validation.means,
        changes = validation.changes, over_intercepts = validation.over_intercepts,
      })
    end
  end
  return entries
end

---@param analysis Analysis
---@return string
function report.json(analysis)
  local labels = analysis.form.labels
  local entries = {}
  for i, risk in ipairs(RISKS) do
    local fitted = analysis.estimates[risk]
    entries[2 * i - 1], entries[2 * i] = risk, json.object {
      "coefficients", fields.labelled(labels, fitted.coefficients:totable()),
      "standard_errors", fields.labelled(labels, fitted.regression.standard_errors:totable()),
      "noise", fields.labelled(shares.PARTS, fitted.shares:totable()), "deviation", fitted.deviation,
      "rank", math.floor(fitted.regression.rank), "damping", 0, "converged", fitted.converged ~= false,
    }
  end
  for _, risk in ipairs(analysis.data.group and groups.RISKS or {}) do
    table.insert(entries, risk)
    table.insert(entries, group_report.json(analysis, analysis.estimates[risk] --[[@as GroupEstimate]]))
  end
  return json.encode(json.object {
    "rows", #analysis.data, "y", analysis.data.y_names[1], "methods", json.object(entries), "verdict", analysis.verdict,
    "source", analysis.data.source, "features", analysis.data.features, "notes", report.notes(analysis),
    table.unpack(optional_entries(analysis)),
  })
end

return report
