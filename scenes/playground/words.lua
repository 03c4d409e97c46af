-- What the scene says: its titles, its caption, its notes, its results and its report.
local draws = require "playground.draws"
local frm = require "frm"
local network = require "playground.network"
local race = require "playground.race"

local words = {}

local TITLES = { frm = "FRM", ["frm-last"] = "FRM-last", adaptive = "Adaptive" }
local ALMOST = 0.98 -- of the error of a constant guess

---@param run Run
---@param class integer
---@return string
function words.class_name(run, class)
  return (run.source.class_names or {})[class] or ("class " .. class)
end

---@param run Run
---@param lane Lane
---@return string
function words.method(run, lane)
  return lane == run.erm and "ERM" or TITLES[run.knobs.risk]
end

---@param run Run
---@param value number
---@return string
function words.error(run, value)
  if run.source.classes then return ("%.1f%%"):format(100 * value) end
  return frm.text.number(value, 3)
end

---@param run Run
---@param lane Lane
---@return string
function words.errors(run, lane)
  if lane.learner.diverged then return "diverged" end
  if lane.learner.refusal then return "not run" end
  local train, test = race.errors(lane)
  local measure = run.source.classes and "wrong: " or ""
  if not test then return measure .. "train " .. words.error(run, train) end
  return measure .. ("test %s, train %s"):format(words.error(run, test), words.error(run, train))
end

---@param run Run
---@return number error on the training rows, of the commonest class or of the mean
local function error_of_constant(run)
  if not run.source.classes then return run.data.y:var():item() end
  return 1 - run.data.y:eq(frm.range(run.source.classes)):mean(1):max():item()
end

---@param run Run
---@param is_meant fun(lane: Lane): boolean?
---@return string? names such as "ERM and FRM"
local function methods_that(run, is_meant)
  local names = {}
  for _, lane in ipairs(run.lanes) do
    if is_meant(lane) then table.insert(names, words.method(run, lane)) end
  end
  return names[1] and table.concat(names, " and ")
end

---@param run Run
---@return string?
local function trouble_in_training(run)
  local diverged = methods_that(run, function(lane) return lane.learner.diverged end)
  if diverged then return diverged .. " diverged: the steps overshot further and further. Lower the rate." end
  local to_beat = error_of_constant(run) * ALMOST
  local can_tell = run.finished and to_beat > 0
  local stuck = can_tell and methods_that(run, function(lane) return race.errors(lane) > to_beat end)
  if stuck then return stuck .. " did no better than a constant guess. Try another rate or a larger network." end
end

---@param run Run
---@return string? trouble all that has gone wrong, and what to try
function words.trouble(run)
  local sentences = {}
  sentences[#sentences + 1] = run.rival.learner.refusal
  sentences[#sentences + 1] = trouble_in_training(run)
  sentences[#sentences + 1] = network.idle_regularizer(run.knobs)
  return sentences[1] and table.concat(sentences, " ")
end

---@param run Run
---@param row integer
---@return string
local function describe_point(run, row)
  local method = words.method(run, run.rival)
  local weight = race.weights(run.rival)[row]:item()
  if weight == 0 then return method .. " holds this point out of training, and learns the noise from it." end
  return ("This point has weight 1 in ERM and %s in %s. You can drag it."):format(
    frm.text.number(weight, 2), method)
end

---@param run Run
---@return string
function words.caption(run)
  local trouble = words.trouble(run)
  if trouble then return trouble end
  local row = frm.panes.selected_row(run)
  local adding = "Click to add a point."
  if run.source.classes then
    adding = ("Click to add a point of %s."):format(words.class_name(run, run.knobs.class))
  end
  if row then return describe_point(run, row) .. " " .. adding end
  return "ERM gives every point the same weight. FRM gives less to the small, faint ones. " .. adding
end

---@param run Run
---@param tally Tally
---@return string
local function describe_wins(run, tally)
  local count = frm.text.count(tally.count, run.source.shape and "draw" or "split")
  local wins = ("Of %s, ERM wins %d, %s %d"):format(count, tally.wins.erm, run.rival.learner.name, tally.wins.rival)
  local ties = tally.count - tally.wins.erm - tally.wins.rival
  return wins .. (ties > 0 and (", neither %d."):format(ties) or ".")
end

---@param run Run
---@param tally Tally
---@return string?
local function describe_verdict(run, tally)
  if tally.diverged.erm + tally.diverged.rival > 0 then
    return ("ERM diverged on %d, and %s on %d."):format(tally.diverged.erm, run.rival.learner.name,
      tally.diverged.rival)
  end
  if not run.source.shape then return "Splits share their points, so a small lead may be luck." end
  local verdict = draws.verdict(tally)
  if verdict == "unclear" then return "The difference could be luck." end
  if verdict then return words.method(run, run[verdict]) .. " is better on average." end
end

---@param run Run
---@return string[] sentences about the many draws so far
function words.about_draws(run)
  local tally = draws.tally(run)
  if tally.count == 0 then return { draws.obstacle(run) or "One draw proves nothing. More follow." } end
  return { describe_wins(run, tally), describe_verdict(run, tally) }
end

---@param run Run
---@return string[]
function words.notes(run)
  local notes = { table.concat(words.about_draws(run), " ") }
  if run.source.kind == "sketch" then
    table.insert(notes, "Each split trains on some of your points, and tests on the rest.")
  end
  if run.source.kind == "table" then
    table.insert(notes, ("Of the table's %s, %s train and %s test."):format(frm.text.count(#run.source.rows, "row"),
      frm.text.count(#run.data), frm.text.count(#run.test)))
  end
  return notes
end

---@param lane Lane
---@return table
local function lane_results(lane)
  local learner = lane.learner
  local found = { steps = learner.steps, diverged = learner.diverged == true, refusal = learner.refusal }
  if learner:is_sound() then found.train, found.test = race.errors(lane) end
  return found
end

---@param run Run
---@return table
function words.results(run)
  local found = { erm = lane_results(run.erm), rival = lane_results(run.rival), trouble = words.trouble(run) }
  found.rival.risk = run.knobs.risk
  local tally = draws.tally(run)
  if tally.count == 0 then return found end
  found.draws = { count = tally.count, wins = tally.wins, diverged = tally.diverged, gain = tally.gain }
  if #tally.erm == 0 then return found end
  found.draws.errors = { erm = frm.mean(tally.erm):item(), rival = frm.mean(tally.rival):item() }
  return found
end

---@param run Run
---@return string
function words.report(run)
  local found = words.results(run)
  local rows = { { run.source.classes and "share wrong" or "squared error", "ERM", words.method(run, run.rival) } }
  local function add(label, of_erm, of_rival)
    if not (of_erm or of_rival) then return end
    local function cell(value) return value and words.error(run, value) or "none" end
    table.insert(rows, { label, cell(of_erm), cell(of_rival) })
  end
  add("training points", found.erm.train, found.rival.train)
  add("test points", found.erm.test, found.rival.test)
  local means = found.draws and found.draws.errors or {}
  add("test points, mean of the draws", means.erm, means.rival)
  local lines = { frm.text.table(rows, "lrr"), table.unpack(words.notes(run)) }
  lines[#lines + 1] = found.trouble
  return table.concat(lines, "\n")
end

return words
