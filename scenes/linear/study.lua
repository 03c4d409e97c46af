-- Figure 7 of the FRM paper: a linear model, as its noise moves from the offset to the slopes. Test
-- errors are to the true function, and errors are averaged over draws before they are divided.
local frm = require "frm"
local problems = require "linear.problems"

local claims = frm.experiment.claims
local map = frm.lists.map

local study = {}

local ORDER = problems.ORDER
local RIVALS = { "frm", "adaptive" } -- of ERM
local DRAWS_IN_TRIAL = 20
local FEWEST_FOR_BAND = 4 -- trials
local SIZES = { small = { trials = 10, mixes = 5 }, paper = { trials = 100, mixes = 10 } }

---@param inputs string
---@param point { problem: string, mix: number }
---@param rng Rng
---@return table<string, number> errors such as "train erm" and "test frm"
local function trial(inputs, point, rng)
  local problem = problems.BY_NAME[point.problem]
  local source, test = problems.pose(point.problem, inputs, point.mix, rng)
  local errors = {}
  local function add(field, error)
    errors[field] = (errors[field] or 0) + error / DRAWS_IN_TRIAL
  end
  for draw = 1, DRAWS_IN_TRIAL do
    local data = source:sample(rng:child(draw))
    for _, risk in ipairs(problems.RISKS) do
      local fit = problem.fit[risk](data)
      add("train " .. risk, fit.error)
      add("test " .. risk, fit:evaluate(test))
    end
  end
  return errors
end

---@param run Run
function study.setup(run)
  local size = SIZES[run.knobs.size]
  local inputs = run.knobs.inputs
  run.mixes = (frm.range(0, size.mixes) / size.mixes):totable()
  run.sweep = frm.sweep {
    name = "linear", seeds = size.trials, grid = { problem = ORDER, mix = run.mixes },
    trial = function(point, rng) return trial(inputs, point, rng) end,
  }
end

---@param run Run
---@param part "train"|"test"
---@param risk string
---@param problem string
---@return Summary[] ratios of ERM's error to the risk's, along the mixes
local function ratios(run, part, risk, problem)
  return map(run.mixes, function(mix)
    return run.sweep:ratio({ part .. " erm", part .. " " .. risk }, { problem = problem, mix = mix })
  end)
end

---@param summaries Summary[]
---@return number[]
local function means(summaries)
  return map(summaries, function(summary) return summary.mean end)
end

---An interval from two or three trials is so wide that it would flatten the curves.
---@param summary Summary
---@return Summary
local function without_early_interval(summary)
  if summary.count >= FEWEST_FOR_BAND then return summary end
  return frm.lists.merge(summary, { low = 0 / 0, high = 0 / 0 })
end

---@param run Run
---@param problem string
---@return Figure
function study.draw(run, problem)
  local figure = frm.figure {
    title = "Many draws, " .. problem, x = { label = "slope share", within = { 0, 1 } },
    y = { label = "ERM's error / theirs", log = true },
    { kind = "line", x = { 0, 1 }, y = { 1, 1 }, color = "dim" },
  }
  if not problems.BY_NAME[problem].inputs then figure.note = run.knobs.inputs .. " inputs" end
  local train = means(ratios(run, "train", "frm", problem))
  figure:add { kind = "line", x = run.mixes, y = train, color = "accent", dashed = true, label = "train" }
  for _, risk in ipairs(RIVALS) do
    local test = map(ratios(run, "test", risk, problem), without_early_interval)
    claims.draw(figure, run.mixes, test, { color = risk, label = frm.text.risk(risk) })
  end
  return frm.panes.progress(figure, run.sweep)
end

---@param run Run
---@return table<string, table> test ratios by problem and risk, along the mixes
function study.results(run)
  local found = { mixes = run.mixes }
  for _, problem in ipairs(ORDER) do
    found[problem] = {}
    for _, risk in ipairs(RIVALS) do found[problem][risk] = means(ratios(run, "test", risk, problem)) end
  end
  return found
end

---@param run Run
---@return string
function study.report(run)
  local found = study.results(run)
  local mixes = map(run.mixes, function(mix) return frm.text.number(mix) end)
  local rows = { { "share of the noise in the slopes", "", table.unpack(mixes) } }
  for _, problem in ipairs(ORDER) do
    for i, risk in ipairs(RIVALS) do
      local cells = map(found[problem][risk], function(ratio) return ("%.2f"):format(ratio) end)
      table.insert(rows, { i == 1 and problem or "", frm.text.risk(risk), table.unpack(cells) })
    end
  end
  local draws = frm.text.count(run.sweep.seeds * DRAWS_IN_TRIAL, "draw")
  if run.knobs.size ~= "paper" then draws = draws .. "; size=paper has more" end
  return ("ERM's test error over each method's, from %s\n%s"):format(draws, frm.text.table(rows, "ll"))
end

---@param run Run
---@return Summary ratio the highest on the training rows; or one with diverged trials, since it might be that
local function highest_training_ratio(run)
  local highest
  for _, problem in ipairs(ORDER) do
    for _, ratio in ipairs(ratios(run, "train", "frm", problem)) do
      if ratio.diverged then return ratio end
      if not highest or ratio.mean > highest.mean then highest = ratio end
    end
  end
  return highest
end

---@param run Run
---@return Claim[]
function study.claims(run)
  local function test_ratio(problem, mix)
    return run.sweep:ratio({ "test erm", "test frm" }, { problem = problem, mix = mix })
  end
  return {
    claims.at_most("ERM's training error is always lower: highest ratio", 1, highest_training_ratio(run)),
    claims.near("1-D, offset noise: test ratio", 0.88, test_ratio("1-D", 0)),
    claims.at_least("1-D, slope noise: test ratio", 1.4, test_ratio("1-D", 1)),
    claims.at_least("10-D, slope noise: test ratio", 4, test_ratio("10-D", 1)),
    claims.at_least("10-D, slope noise, heavy-tailed inputs", 4, test_ratio(problems.HEAVY, 1)),
  }
end

return study
