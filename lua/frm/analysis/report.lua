-- An analysis as a person reads it, and as JSON.
local core = require "frm.core"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local shares = require "frm.risk.shares"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local validate = require "frm.analysis.validate"

local report = {}

local RISKS = methods.RISKS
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
  return table.concat({
    core.printable(("%s: %s"):format(path == "-" and "standard input" or path, data.source.description)),
    wrapped(("%s used%s. Predicting %s from %s%s."):format(text.count(#data, "row"),
      data.source.dropped > 0 and (" of %s"):format(text.count(data.source.rows_read)) or "", data.y_names[1], inputs,
      shape), "  "),
  }, "\n")
end

---@param analysis Analysis
---@return string
local function coefficients(analysis)
  local rows = { { "", "" } }
  for i, risk in ipairs(RISKS) do
    local fitted = analysis.estimates[risk]
    local errors, kept = fitted.regression.standard_errors:totable(), fitted.regression.kept:totable()
    rows[1][2 * i + 1], rows[1][2 * i + 2] = text.risk(risk), ""
    for j, value in ipairs(fitted.coefficients:totable()) do
      local row = rows[j + 1] or { "", analysis.form.labels[j] }
      row[2 * i + 1] = kept[j] == 0 and not analysis.form.model and "dropped" or text.number(value, 6)
      row[2 * i + 2], rows[j + 1] = errors[j] == errors[j] and "(" .. text.number(errors[j], 3) .. ")" or "", row
    end
  end
  return "Coefficients (standard errors, valid under unequal noise); ERM is least squares\n"
    .. text.table(rows, "llrlrlrl")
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
---@return string
function report.text(path, analysis)
  local sections = { reading(path, analysis), coefficients(analysis), noise_shares(analysis) }
  sections[#sections + 1] = analysis.validation and cross_validation(analysis.validation)
  local notes = tree.map(folded(report.notes(analysis)), function(note)
    return "  -" .. wrapped(note, "    "):sub(4)
  end)
  sections[#sections + 1] = #notes > 0 and "Notes\n" .. table.concat(notes, "\n") or nil
  sections[#sections + 1] = "Verdict\n" .. wrapped(analysis.verdict.text, "  ")
  return table.concat(sections, "\n\n")
end

---@param labels string[]
---@param values Tensor
---@return table
function report.labelled(labels, values)
  local entries = {}
  for j, value in ipairs(values:totable()) do entries[2 * j - 1], entries[2 * j] = labels[j], value end
  return json.object(entries)
end

---@param analysis Analysis
---@return string
function report.json(analysis)
  local labels, validation = analysis.form.labels, analysis.validation
  local entries = {}
  for i, risk in ipairs(RISKS) do
    local fitted = analysis.estimates[risk]
    entries[2 * i - 1], entries[2 * i] = risk, json.object {
      "coefficients", report.labelled(labels, fitted.coefficients),
      "standard_errors", report.labelled(labels, fitted.regression.standard_errors),
      "noise", report.labelled(shares.PARTS, fitted.shares), "deviation", fitted.deviation,
      "rank", math.floor(fitted.regression.rank), "damping", 0, "converged", fitted.converged ~= false,
    }
  end
  return json.encode(json.object {
    "rows", #analysis.data, "y", analysis.data.y_names[1], "methods", json.object(entries), "verdict", analysis.verdict,
    "source", analysis.data.source, "features", analysis.data.features, "notes", report.notes(analysis),
    table.unpack(validation and { "cross_validation", {
      folds = validation.folds, repeats = validation.repeats, means = validation.means,
      changes = validation.changes,
    } } or {}),
  })
end

return report
