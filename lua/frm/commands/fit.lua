-- frmlab fit
local check = require "frm.check"
local core = require "frm.core"
local csv = require "frm.data.csv"
local export = require "frm.export"
local fits = require "frm.lab.fits"
local fitting = require "frm.learn.fit"
local json = require "frm.json"
local model = require "frm.model"
local notice = require "frm.notice"
local parse_request = require "frm.commands.request"
local Problem = require "frm.learn.problem"
local text = require "frm.text"
local tree = require "frm.tree"

local fit = {}

local RISKS = { "erm", "frm" }

---@param result Fit
---@return number[] coefficients the intercept first
local function coefficients_of(result)
  return Problem.flatten((tree.flatten(result.params))):totable()
end

---@param data Dataset
---@param labels string[]
---@param results table<string, Fit>
---@param notes string[]
local function print_json(data, labels, results, notes)
  local methods = {}
  for i, name in ipairs(RISKS) do
    local named, result = {}, results[name]
    for j, value in ipairs(coefficients_of(result)) do named[2 * j - 1], named[2 * j] = labels[j], value end
    methods[2 * i - 1], methods[2 * i] = name, json.object {
      "coefficients", json.object(named), "mean_squared_error", result.error, "rank", result.rank,
      table.unpack(result.damping and { "damping", result.damping } or {}),
    }
  end
  print(json.encode(json.object { "rows", #data, "y", data.y_names[1], "methods", json.object(methods), "notes",
    notes }))
end

---@param path string
---@param data Dataset
---@param labels string[]
---@param results table<string, Fit>
local function print_report(path, data, labels, results)
  local erm, frm = coefficients_of(results.erm), coefficients_of(results.frm)
  local rows = { { "", "ERM", "FRM" } }
  for j, label in ipairs(labels) do rows[j + 1] = { label, text.number(erm[j], 7), text.number(frm[j], 7) } end
  rows[#rows + 1] = {}
  rows[#rows + 1] =
    { "root mean squared error", text.number(results.erm.error ^ 0.5, 7), text.number(results.frm.error ^ 0.5, 7) }
  print(core.printable(("%s: %s, predicting %s"):format(path, text.count(#data, "row"), data.y_names[1])))
  print("\n" .. text.table(rows) .. "\n")
  print(("FRM weights each row by 1 / leverage: here from %s to %s times the mean (damping %s, rank %d)."):format(
    text.number(results.frm.weights:min():item(), 2), text.number(results.frm.weights:max():item(), 2),
    text.number(results.frm.damping), results.frm.rank))
  print "These errors are on the fitted rows, where ERM always wins; frm.compare tests on held-out ones."
end

---@param request Request
---@return string[]? names
local function input_names(request)
  if not request.x then return nil end
  local names = {}
  for name in request.x:gmatch "[^,]+" do
    if check.index_of(names, name) then check.misuse("--x names '%s' twice", name) end
    names[#names + 1] = name
  end
  return names
end

---@param ... string
function fit.main(...)
  local request = parse_request(...)
  local path = request.operands[1]
  if not request.y then check.misuse "fit needs --y COLUMN: the column to predict" end
  local data = csv.csv(path, check.merge(csv.options_from(request),
    { x = input_names(request), y = request.y, quiet = true }))
  local line, labels = model.public.linear(#data.x_names), { "(intercept)", table.unpack(data.x_names) }
  for i, label in ipairs(labels) do
    if check.index_of(labels, label) < i then check.fail("%s: two columns are called '%s'; rename one", path, label) end
  end
  line.labels = labels

  local results, notes = {}, { table.unpack(data.notes) }
  for _, name in ipairs(RISKS) do
    results[name] = fitting.public.fit(line, data, { risk = name, quiet = true })
    for _, note in ipairs(results[name].notes) do
      if not check.index_of(notes, note) then notes[#notes + 1] = note end
    end
  end
  notice.each(notes)
  if request.json then print_json(data, labels, results, notes) else print_report(path, data, labels, results) end
  if not request.out then return end
  local figure = fits.figure(data, { erm = results.erm.model, frm = results.frm.model })
  figure.title = "ERM against FRM on " .. path:match "[^/]*$"
  notice.say(export.write {
    name = "fit", panes = { { name = "fit", figure = figure } }, folder = request.out, format = request.format,
    force = request.force, command =
      { "frmlab", "fit", path, "--y", request.y, table.unpack(request.x and { "--x", request.x } or {}) },
  })
end

return fit
