-- The JSON file of `frmlab fit --save`. docs/saved-models.md has the format.
local check = require "frm.base.check"
local coded = require "frm.data.coded"
local errors = require "frm.base.errors"
local fields = require "frm.analysis.fields"
local files = require "frm.base.files"
local json = require "frm.base.json"
local methods = require "frm.analysis.methods"
local saved_frame = require "frm.analysis.saved_frame"
local saved_groups = require "frm.analysis.saved_groups"
local saved_methods = require "frm.analysis.saved_methods"
local saved_series = require "frm.analysis.saved_series"

local saved = {}

local NEWEST = saved_frame.VERSIONS.extended

---@class Saved: SavedFrame
---@field method string the recommended one
---@field relations Tensor[] as in an Analysis
---@field groups? SavedGroups
---@field series? Series
---@field estimates table<string, TableEstimate|GroupEstimate> by risk

---@param path string
---@param analysis Analysis
---@param more? any[] further names and values in turn
function saved.write(path, analysis, more)
  local data = analysis.data
  local described, version = saved_methods.describe(analysis)
  local entries = {
    "method", analysis.verdict.method, "relations", analysis.relations, "methods", described,
    table.unpack(data.group and { "groups", saved_groups.describe(data) } or {}),
  }
  if more then table.move(more, 1, #more, #entries + 1, entries) end
  if analysis.series then
    table.insert(entries, "time")
    table.insert(entries, saved_series.describe(analysis.series))
  end
  if more or analysis.series then version = saved_frame.VERSIONS.extended end
  saved_frame.write(path, analysis.form, data, entries, version)
end

---@param stored table
---@return Saved
local function read_fields(stored)
  local frame = saved_frame.read(stored)
  if stored.classifier ~= nil then
    frame.classifier = require("frm.analysis.classes.saved").read(stored.classifier, frame.form)
    if stored.methods == nil then return frame --[[@as Saved]] end -- a target of text has no line
  end
  local form, grouping, relations = frame.form, saved_groups.read(stored), {}
  local estimates = saved_methods.read(stored, form, grouping)
  check.value("model", "relations", stored.relations, "table")
  for i in ipairs(stored.relations or {}) do relations[i] = fields.numbers(stored.relations, i, { #form.labels }) end
  local row = coded.lowest_row(form.levels, frame.low)
  methods.predict(form, estimates.erm, row:unsqueeze(1)) -- so that a faulty graph fails here
  local series = saved_series.read(stored.time, methods.names(grouping ~= nil))
  return check.merge(frame, {
    method = stored.method, estimates = estimates, relations = relations, groups = grouping, series = series,
  })
end

---@param path string
---@return Saved
function saved.read(path)
  local bytes, problem = files.bytes(path)
  if not bytes then check.fail("cannot open %s", problem) end
  local fine, stored = errors.attempt(json.decode, bytes)
  if not fine or type(stored) ~= "table" or stored.format ~= saved_frame.FORMAT then
    check.fail("%s is not a model from frmlab fit --save%s", path, fine and "" or ": " .. stored)
  end
  check.value(path, "version", stored.version, "count!")
  if stored.version > NEWEST then
    check.fail("%s is in format version %d, and this frmlab reads up to version %d", path, stored.version, NEWEST)
  end
  local whole, result = errors.attempt(read_fields, stored)
  if not whole then check.fail("%s is damaged: %s", path, (tostring(result):gsub("^.-model: ", ""))) end
  return result
end

return saved
