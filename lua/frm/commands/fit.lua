-- frmlab fit
local analyze = require "frm.analysis"
local check = require "frm.base.check"
local choose_form = require "frm.analysis.form"
local class_figures = require "frm.analysis.classes.figures"
local class_json = require "frm.analysis.classes.json_report"
local class_report = require "frm.analysis.classes.report"
local class_saved = require "frm.analysis.classes.saved"
local class_target = require "frm.analysis.classes.target"
local classify = require "frm.analysis.classes"
local core = require "frm.core"
local csv = require "frm.data.csv"
local export = require "frm.figure.export"
local figures = require "frm.analysis.figures"
local files = require "frm.base.files"
local json = require "frm.base.json"
local json_report = require "frm.analysis.json_report"
local notice = require "frm.base.notice"
local page_flags = require "frm.commands.page_flags"
local parse_request = require "frm.commands.request"
local random = require "frm.tensor.random"
local report = require "frm.analysis.report"
local saved = require "frm.analysis.saved"
local saved_frame = require "frm.analysis.saved_frame"

local fit = {}

local REPEATED = {
  "y", "x", "group", "weights", "time", "model", "start", "bounds", "network", "cv", "repeats", "seed",
  table.unpack(csv.READING),
}

---@param request Request
---@return string[] command that gives the same figures
local function command_of(request)
  local words = { "frmlab", "fit", table.unpack(request.operands) }
  for _, name in ipairs { "no-intercept", "regression" } do
    if request[name] then words[#words + 1] = "--" .. name end
  end
  for _, name in ipairs(REPEATED) do
    if request[name] then words[#words + 1] = ("--%s=%s"):format(name, request[name]) end
  end
  return words
end

---A model replaces only an earlier model, so that a slip cannot destroy a table.
---@param request Request
local function check_destination(request)
  local folder = request.save:match "^(.+)/" or "."
  if request.save == "-" then check.misuse "--save needs a file's name" end
  if core.path_kind(folder) ~= "folder" then
    check.fail("cannot write %s: there is no folder %s", request.save, folder)
  end
  files.require_writable(request.save)
  local file <close> = not request.force and core.path_kind(request.save) == "file" and io.open(request.save) or nil
  local start = file and file:read(200)
  if start and not start:find '"format": ?"frmlab model"' then
    check.fail("%s exists, and is not a saved model; choose another name, or add --force", request.save)
  end
end

---@class FitOutcome what the command does with an analysis, of either kind
---@field text fun(): string
---@field json fun(): string
---@field notes string[]
---@field save fun(path: string)
---@field panes fun(): { name: string, figure: Figure }[]

---@param request Request
---@return Asked
local function asked_by(request)
  return { folds = request.cv, repeats = request.repeats }
end

---@param request Request
---@param form Form
---@param data Dataset
---@return FitOutcome
local function by_regression(request, form, data)
  local analysis = analyze(form, data, asked_by(request))
  return {
    text = function() return report.text(request.operands[1], analysis, request.full) end,
    json = function() return report.json(analysis) end,
    notes = report.notes(analysis),
    save = function(path) saved.write(path, analysis) end,
    panes = function() return figures(analysis) end,
  }
end

---@param analysis ClassAnalysis
---@param line? Analysis
---@return string
local function classifier_json(analysis, line)
  local data = analysis.data
  local entries = line and json_report(line, report.notes(line)) or {
    "rows", #data, "y", data.y_names[1], "verdict", analysis.verdict, "source", data.source, "features", data.features,
    "notes", class_report.notes(analysis),
  }
  table.insert(entries, "classifier")
  table.insert(entries, class_json(analysis))
  return json.encode(json.object(entries))
end

---For a target of 0 and 1, the JSON and the saved model hold the line too, which programs may be reading.
---@param request Request
---@param form Form
---@param data Dataset
---@param classified Dataset
---@return FitOutcome
local function by_classifier(request, form, data, classified)
  local zero_or_one = not data.classes
  local line = zero_or_one and (request.json or request.save) and analyze(form, data, asked_by(request)) or nil
  random.restart(request.seed) -- so that the folds are the same with the line and without
  local analysis = classify(form, classified, asked_by(request))
  local function save(path)
    local entries = { "classifier", class_saved.describe(analysis) }
    if line then return saved.write(path, line, entries) end
    saved_frame.write(path, form, data, entries, saved_frame.VERSIONS.extended)
  end
  local options = { full = request.full, zero_or_one = zero_or_one }
  return {
    text = function() return class_report.text(request.operands[1], analysis, options) end,
    json = function() return classifier_json(analysis, line) end,
    notes = class_report.notes(analysis),
    save = save,
    panes = function() return class_figures(analysis) end,
  }
end

---@param request Request
---@param form Form
---@param data Dataset
---@return FitOutcome
local function examine(request, form, data)
  if data.classes and (form.model or request.network) then
    check.misuse("the target '%s' holds categories, and their classifier is linear; leave out --%s",
      core.printable(data.y_names[1]), request.network and "network" or "model")
  end
  local may_be_yes_or_no = not (request.regression or form.model) and class_target.is_zero_or_one(data)
  if not (data.classes or may_be_yes_or_no) then return by_regression(request, form, data) end
  local classified = class_target.classified(data)
  local obstacle = class_target.obstacle(form, classified)
  if not obstacle then return by_classifier(request, form, data, classified) end
  if data.classes then check.fail("%s: %s", request.operands[1], obstacle) end
  table.insert(data.notes, "this is a line, and its predictions are not probabilities: " .. obstacle)
  return by_regression(request, form, data)
end

---@param ... string
function fit.main(...)
  local request = parse_request(...)
  local path = request.operands[1]
  if not (request.y or request.operands[2]) then
    check.misuse "fit needs --y COLUMN: the column to predict, or terms such as 'price ~ area + zone'"
  end
  if request.cv == 1 then check.misuse "--cv takes the number of folds: 2 or more, or 0 to skip them" end
  if request.repeats == 0 then check.misuse "--repeats takes 1 or more" end
  page_flags.require_export(request)
  if request.save then check_destination(request) end
  local form, data = choose_form(request)
  local found = examine(request, form, data)
  if request.json then notice.each(found.notes) end
  print(request.json and found.json() or found.text())
  if request.save then
    found.save(request.save)
    notice.say("saved " .. request.save)
  end
  if not request.out then return end
  notice.say(export.write {
    name = "fit", title = ("%s in %s"):format(data.y_names[1], path:match "[^/]*$"), panes = found.panes(),
    folder = request.out, format = request.format, page = request.page, force = request.force,
    command = command_of(request),
  })
end

return fit
