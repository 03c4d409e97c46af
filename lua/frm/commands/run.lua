-- frmlab run
local check = require "frm.base.check"
local core = require "frm.core"
local export = require "frm.figure.export"
local figure = require "frm.figure"
local Journal = require "frm.experiment.sweep.journal"
local json = require "frm.base.json"
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"
local parse_request = require "frm.commands.request"
local Presentation = require "frm.scene.presentation"
local saved = require "frm.scene.saved"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local show = require "frm.base.show"
local sweep = require "frm.experiment.sweep"
local text = require "frm.base.text"
local tree = require "frm.base.tree"
local write_animation = require "frm.scene.animation"
local write_handout = require "frm.scene.handout"

local run = {}

local DIGITS = 15 -- so that a knob of 0.8 reads as 0.8

---@param session Session
---@param claims Claim[]
---@param results table
local function print_json(session, claims, results)
  local values = {}
  for i, knob in ipairs(session.scene.knobs) do
    values[2 * i - 1], values[2 * i] = knob.name, session.values[knob.name]
  end
  print(json.encode(json.object {
    "scene", session.scene.name, "seed", session.seed, "knobs", json.object(values),
    "results", next(results) and results or json.object {},
    "claims", tree.map(claims, function(claim)
      return json.object {
        "name", claim.name, "paper", claim.paper, "measured", claim.measured, "holds", claim.holds,
        table.unpack(claim.interval and { "interval", claim.interval } or {}),
      }
    end),
  }, DIGITS))
end

---@param session Session
---@param claims Claim[]
---@param results table
local function print_report(session, claims, results)
  local report = session.scene.report and session.scene.report(session.run) or next(results) and show(results)
  print(core.printable(("%s (seed %d)%s"):format(session:title(), session.seed, report and "\n\n" .. report or ""),
    true))
  if #claims == 0 then return end
  local rows = tree.map(claims, function(claim)
    local measured = type(claim.measured) == "number" and text.number(claim.measured, 3) or tostring(claim.measured)
    if claim.interval then measured = text.with_interval(measured, table.unpack(claim.interval)) end
    return { claim.name, knobs.format(claim.paper), measured, claim.holds and "yes" or "NO" }
  end)
  print("\n" .. text.table({ { "claim", "paper", "measured", "holds" }, table.unpack(rows) }, "llll"))
end

---@param request Request
local function arrange_sweeps(request)
  if request.jobs == 0 then check.misuse "--jobs takes 1 or more" end
  if request.shard then
    local part, parts = request.shard:match "^(%d+)/(%d+)$"
    origin.shard = { math.tointeger(tonumber(part or "")) or 0, math.tointeger(tonumber(parts or "")) or 0 }
    if origin.shard[1] < 1 or origin.shard[1] > origin.shard[2] then
      check.misuse("--shard takes K/N with K from 1 to N, such as 2/8, not '%s'", request.shard)
    end
  end
  if (request.shard or origin.merging) and not request.journal then
    check.misuse("%s needs --journal DIR", request.shard and "--shard" or "merge")
  end
  origin.jobs, origin.journal = request.jobs, request.journal
  if not request.worker then return end
  origin.order = json.decode(io.read "a")
  request.operands = origin.order.words
end

---@param session Session
---@param wanted Opening
---@param request Request
local function run_scene(session, wanted, request)
  local defined = session.scene
  if request.handout then notice.say(write_handout(session, wanted.target, request)) end
  if request.handout and request.gif then lesson.go_to(session, 0) end
  if request.gif then notice.say(write_animation(session, request)) end
  if request.handout or request.gif then return end
  session:play(request.steps or wanted.state and wanted.state.step)
  if request.hide then
    notice.each(Presentation.misnamed(request.hide,
      tree.map(defined.panes, function(pane) return session:draw(pane) end)))
  end
  local claims = defined.claims and defined.claims(session.run) or {}
  local results = defined.results and defined.results(session.run) or {}
  if request.json then print_json(session, claims, results) else print_report(session, claims, results) end
  if request.out then notice.say(export.write(saved.export_request(session, wanted.target, request))) end
end

---@param wanted Opening
---@param request Request
local function run_file(wanted, request)
  local target, path = wanted.target, wanted.path
  sweep.restart { path = path, words = wanted.words }
  local defined, result = scene.load(path, wanted.words)
  if defined then
    return run_scene(saved.restore(Session.new(defined, wanted.words, wanted.seed, path), wanted), wanted, request)
  end
  if request.handout or request.gif then check.fail("%s defines no scene", target) end
  if request.json and result ~= nil and not figure.is_figure(result) then print(json.encode(result, DIGITS)) end
  if not request.out then return end
  if not figure.is_figure(result) then return notice.say "note: --out was not used: the script returned no figure" end
  local name = target:match "([^/]*)$":gsub("%.lua$", "")
  notice.say(export.write {
    name = name, panes = { { name = name, figure = result } }, folder = request.out, format = request.format,
    force = request.force,
    command = { "frmlab", "run", target, "--seed", tostring(request.seed), table.unpack(request.operands) },
  })
end

---@param ... string
function run.main(...)
  local request = parse_request(...)
  local target = table.remove(request.operands, 1)
  if request.json and (request.handout or request.gif) then check.misuse "--handout and --gif print no --json" end
  arrange_sweeps(request)
  run_file(saved.resolve(target, request), request)
  Journal.discard_temporary()
end

return run
