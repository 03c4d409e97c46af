-- frmlab fit
local analyze = require "frm.analysis"
local check = require "frm.base.check"
local choose_form = require "frm.analysis.form"
local core = require "frm.core"
local csv = require "frm.data.csv"
local export = require "frm.figure.export"
local figures = require "frm.analysis.figures"
local files = require "frm.base.files"
local notice = require "frm.base.notice"
local page_flags = require "frm.commands.page_flags"
local parse_request = require "frm.commands.request"
local report = require "frm.analysis.report"
local saved = require "frm.analysis.saved"

local fit = {}

local REPEATED = {
  "y", "x", "group", "weights", "time", "model", "start", "bounds", "network", "cv", "repeats", "seed",
  table.unpack(csv.READING),
}

---@param request Request
---@return string[] command that gives the same figures
local function command_of(request)
  local words = { "frmlab", "fit", request.operands[1], request["no-intercept"] and "--no-intercept" or nil }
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

---@param ... string
function fit.main(...)
  local request = parse_request(...)
  local path = request.operands[1]
  if not request.y then check.misuse "fit needs --y COLUMN: the column to predict" end
  if request.cv == 1 then check.misuse "--cv takes the number of folds: 2 or more, or 0 to skip them" end
  if request.repeats == 0 then check.misuse "--repeats takes 1 or more" end
  page_flags.require_export(request)
  if request.save then check_destination(request) end
  local form, data = choose_form(request)
  local analysis = analyze(form, data, { folds = request.cv, repeats = request.repeats })
  if request.json then notice.each(report.notes(analysis)) end
  print(request.json and report.json(analysis) or report.text(path, analysis, request.full))
  if request.save then
    saved.write(request.save, analysis)
    notice.say("saved " .. request.save)
  end
  if not request.out then return end
  notice.say(export.write {
    name = "fit", title = ("%s in %s"):format(data.y_names[1], path:match "[^/]*$"), panes = figures(analysis),
    folder = request.out, format = request.format, page = request.page, force = request.force,
    command = command_of(request),
  })
end

return fit
