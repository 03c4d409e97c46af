-- frmlab run
local core = require "frm.core"
local export = require "frm.export"
local figure = require "frm.figure"
local json = require "frm.json"
local knobs = require "frm.scene.knobs"
local notice = require "frm.notice"
local parse_request = require "frm.commands.request"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local show = require "frm.show"
local text = require "frm.text"
local tree = require "frm.tree"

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
      return json.object { "name", claim.name, "paper", claim.paper, "measured", claim.measured, "holds", claim.holds }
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
    return { claim.name, knobs.format(claim.paper), knobs.format(claim.measured), claim.holds and "yes" or "NO" }
  end)
  print("\n" .. text.table({ { "claim", "paper", "measured", "holds" }, table.unpack(rows) }, "llll"))
end

---@param defined Scene
---@param target string
---@param request Request
local function run_scene(defined, target, request)
  local session = Session.new(defined, request.operands, request.seed)
  session:start()
  while not session.run.finished and session.run.step < (request.steps or math.huge) do session:step() end
  repeat session:work() until session.rested
  local claims = defined.claims and defined.claims(session.run) or {}
  local results = defined.results and defined.results(session.run) or {}
  if request.json then print_json(session, claims, results) else print_report(session, claims, results) end
  if request.out then notice.say(export.write(session:export_request(target, request))) end
end

---@param ... string
function run.main(...)
  local request = parse_request(...)
  local target = table.remove(request.operands, 1)
  local defined, result = scene.load((scene.find(target)), request.operands)
  if defined then return run_scene(defined, target, request) end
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

return run
