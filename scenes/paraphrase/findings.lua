-- What the paraphrase scene's experiment has found: its results, report and claims.
local comparison = require "paraphrase.comparison"
local frm = require "frm"
local methods = require "paraphrase.methods"

local claims = frm.experiment.claims
local map = frm.lists.map
local text = frm.text

local findings = {}

local PAPER = { -- its accuracies, by the number of pairs
  [200] = { pretrained = 68.1, random = 64.1, random_l1 = 54.7, random_l2 = 65.3 },
  [500] = { pretrained = 71.0, random = 64.7, random_l1 = 62.6, random_l2 = 66.4 },
  [1000] = { pretrained = 72.7, random = 67.0, random_l1 = 63.6, random_l2 = 65.3 },
  [2000] = { pretrained = 74.9, random = 68.9, random_l1 = 63.4, random_l2 = 65.0 },
  [3668] = { pretrained = 80.3, random = 68.9, random_l1 = 66.3, random_l2 = 66.5 },
}

---@param run Run
---@return table
function findings.results(run)
  local found = { labels = run.labels, always = run.always, encoder = run.folder }
  local record = run.encoder and run.encoder.record
  if record then
    found.pretraining = { steps = record.steps, pieces = record.pieces, loss = record.loss, unigram = record.unigram }
  end
  for _, name in ipairs(run.plan.methods) do
    found[name] = map(run.labels, function(labels)
      local point = { method = name, labels = labels }
      if comparison.runs(run, name, labels) == 0 then return { runs = {} } end
      return {
        accuracy = run.sweep:mean("accuracy", point).mean,
        f1 = run.sweep:mean("f1", point).mean,
        runs = run.sweep:by_seed(point),
      }
    end)
  end
  return found
end

---@param run Run
---@return string
function findings.report(run)
  local found = findings.results(run)
  local rows = {}
  local function add_row(label, cells) table.insert(rows, { label, table.unpack(cells) }) end
  local function cell(scores)
    if not scores.accuracy then return "" end
    local both = ("%.1f / %.1f"):format(scores.accuracy, scores.f1)
    return run.plan.runs and scores.runs and ("%s (%d)"):format(both, #scores.runs) or both
  end
  add_row("accuracy / F1", map(run.labels, function(labels) return text.count(labels) end))
  for _, name in ipairs(run.plan.methods) do add_row(methods.named(name).label, map(found[name], cell)) end
  add_row("always yes", map(run.labels, function() return cell(run.always) end))
  local runs = run.plan.runs and "as many runs as the brackets say" or text.count(run.sweep.seeds, "run")
  local choices = ("Means of %s. The step, and the rate or the weight, were chosen on %d held-out pairs.")
    :format(runs, #run.pairs.validation.pairs)
  local encoder = "The encoder is from " .. run.folder
  if found.pretraining then
    encoder = ("The encoder is a small one, pre-trained on %s; it is kept in %s")
      :format(text.count(found.pretraining.pieces, "piece"), run.folder)
  end
  return table.concat({ text.table(rows, "l" .. ("r"):rep(#run.labels)), choices, encoder }, "\n")
end

---@param marks string
---@return Tensor points 100 for each pair that was answered rightly
local function points_of(marks)
  local points = {}
  for mark in marks:gmatch "." do table.insert(points, 100 * tonumber(mark)) end
  return frm.tensor(points)
end

---A single run has no interval over seeds, so it gets the one that comes from the choice of test pairs.
---@param sweep Sweep
---@param point table
---@param other table what differs on the second side
---@return Summary points of accuracy
function findings.lead(sweep, point, other)
  local over_seeds = sweep:difference("accuracy", point, other)
  if over_seeds.count ~= 1 or over_seeds.diverged then return over_seeds end
  local first = sweep:values("marks", point)[1]
  local second = sweep:values("marks", frm.lists.merge(point, other))[1]
  if not (first and second) then return over_seeds end
  return frm.experiment.summary(points_of(first) - points_of(second))
end

---@param record EncoderRecord
---@return Claim
local function claim_pretraining(record)
  return {
    name = "pre-training beats the pieces' frequencies: held-out loss",
    paper = "no figure; below " .. text.number(record.unigram, 3),
    measured = record.loss,
    holds = record.loss < record.unigram,
  }
end

---@param run Run
---@return Claim[]
function findings.claims(run)
  local fewest = run.labels[1]
  local most = run.labels[#run.labels]
  local paper = PAPER[most] or PAPER[200]
  local function papers_lead(other) return math.floor(10 * (paper.pretrained - other) + 0.5) / 10 end
  local function lead(other) return findings.lead(run.sweep, { method = "pretrained", labels = most }, other) end
  local found = {}
  for _, method in ipairs(methods.ALL) do
    if not method.pretrained then
      local name = ("points of accuracy over %s, at %s"):format(method.label, text.count(most, "pair"))
      table.insert(found, claims.at_least(name, papers_lead(paper[method.name]), lead { method = method.name }))
    end
  end
  table.insert(found, claims.above("over frozen", 0, lead { method = "frozen" }))
  local name = ("over its own at %d pairs"):format(fewest)
  table.insert(found, claims.at_least(name, papers_lead(PAPER[200].pretrained), lead { labels = fewest }))
  if frm.lists.index_of(run.plan.methods, "frm") then
    local gain = findings.lead(run.sweep, { method = "frm", labels = fewest }, { method = "pretrained" })
    table.insert(found, claims.above(("points that FRM adds to it, at %d pairs"):format(fewest), 0, gain))
  end
  if run.encoder and run.encoder.record then table.insert(found, claim_pretraining(run.encoder.record)) end
  return found
end

return findings
