-- frmlab run
local check = require "frm.base.check"
local core = require "frm.core"
local export = require "frm.figure.export"
local figure = require "frm.figure"
local Journal = require "frm.experiment.sweep.journal"
local json = require "frm.base.json"
local make_animation = require "frm.scene.animation"
local make_handout = require "frm.scene.handout"
local notice = require "frm.base.notice"
local origin = require "frm.experiment.sweep.origin"
local outcome = require "frm.scene.outcome"
local page = require "frm.figure.page"
local page_flags = require "frm.commands.page_flags"
local parse_request = require "frm.commands.request"
local Presentation = require "frm.scene.presentation"
local reads = require "frm.experiment.sweep.reads"
local saved = require "frm.scene.saved"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local sweep = require "frm.experiment.sweep"
local tree = require "frm.base.tree"

local run = {}

---@param typed string such as "2/8"
---@return integer[] shard
local function parse_shard(typed)
  local function whole(digits) return math.tointeger(tonumber(digits or "")) or 0 end
  local part, parts = typed:match "^(%d+)/(%d+)$"
  if whole(part) < 1 or whole(part) > whole(parts) then
    check.misuse("--shard takes K/N with K from 1 to N, such as 2/8, not '%s'", typed)
  end
  return { whole(part), whole(parts) }
end

---@param request Request
local function arrange_sweeps(request)
  if request.jobs == 0 then check.misuse "--jobs takes 1 or more" end
  if request.shard then origin.shard = parse_shard(request.shard) end
  if (request.shard or origin.merging) and not request.journal then
    check.misuse("%s needs --journal DIR", request.shard and "--shard" or "merge")
  end
  origin.jobs = request.jobs
  origin.journal = request.journal
  if not request.worker then return end
  origin.order = json.decode(io.read "a")
  request.operands = origin.order.words
  if origin.order.tracks_reads then reads.track() end
end

---The film comes first, since the lesson leaves other knobs, hidden layers and finished sweeps behind.
---@param session Session
---@param wanted Opening
---@param request Request
local function write_teaching_aids(session, wanted, request)
  local defined = session.scene
  if request.handout and #defined.lesson == 0 then check.fail("the scene %s has no lesson", defined.name) end
  local set = {} -- written at the end, all or none
  local reports = {}
  local function add(files, report)
    table.move(files, 1, #files, #set + 1, set)
    table.insert(reports, report)
  end
  if request.gif then add(make_animation(session, request)) end
  if request.handout then add(make_handout(session, wanted.target, request)) end
  core.write_files(set)
  for _, report in ipairs(reports) do notice.say(report) end
end

---@param session Session
---@param wanted Opening
---@param request Request
local function run_scene(session, wanted, request)
  if request.page.flags[1] then page.require_room(request.page, #session.scene.panes, request.format) end
  if request.handout or request.gif then return write_teaching_aids(session, wanted, request) end
  session.unseen = not (request.out or request.hide)
  session:play(request.steps or wanted.state and wanted.state.step)
  if request.hide then
    local figures = tree.map(session.scene.panes, function(pane) return session:draw(pane) end)
    notice.each(Presentation.misnamed(request.hide, figures))
  end
  print(request.json and outcome.json(session) or outcome.report(session))
  if request.out then notice.say(export.write(saved.export_request(session, wanted.target, request))) end
end

---@param result any what a script that defines no scene has returned
---@param target string
---@param request Request
local function finish_script(result, target, request)
  if request.handout or request.gif then check.fail("%s defines no scene", target) end
  local divergences = outcome.divergences()
  if divergences then notice.say(divergences) end
  local is_figure = figure.is_figure(result)
  if request.json and result ~= nil and not is_figure then print(json.encode(result, outcome.JSON_DIGITS)) end
  if not request.out then return end
  if not is_figure then return notice.say "note: --out was not used: the script returned no figure" end
  local name = target:match "([^/]*)$":gsub("%.lua$", "")
  notice.say(export.write {
    name = name, panes = { { name = name, figure = result } }, folder = request.out, format = request.format,
    page = request.page, force = request.force,
    command = { "frmlab", "run", target, "--seed", tostring(request.seed), table.unpack(request.operands) },
  })
end

---@param wanted Opening
---@param request Request
local function run_file(wanted, request)
  sweep.restart { path = wanted.path, words = wanted.words }
  local defined, result = scene.load(wanted.path, wanted.words)
  if not defined then return finish_script(result, wanted.target, request) end
  local session = Session.new(defined, wanted.words, wanted.seed, wanted.path)
  run_scene(saved.restore(session, wanted), wanted, request)
end

---@param ... string
function run.main(...)
  local request = parse_request(...)
  local target = table.remove(request.operands, 1)
  if request.json and (request.handout or request.gif) then check.misuse "--handout and --gif print no --json" end
  for _, flag in ipairs { "html", "answers" } do
    if request[flag] and not request.handout then check.misuse("--%s is for a handout, so it needs --handout", flag) end
  end
  page_flags.require_export(request)
  arrange_sweeps(request)
  run_file(saved.resolve(target, request), request)
  Journal.discard_temporary()
end

return run
