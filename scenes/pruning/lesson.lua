-- The lesson of the pruning scene, which opens the half of the course on unlabelled data.
local counts = require "pruning.counts"
local frm = require "frm"

local COUNTS = { "Theorem 1", "simulated" }
local UNLABELLED = { "truth", "class A", "class B", table.unpack(COUNTS) } -- hiding these leaves plain points
local WIDEST = { tau = counts.FIRST_TAU }

---@param run Run
---@param level? integer by default the run's; 0 for no regularizer
---@return string
local function lines_left(run, level)
  return frm.text.count(math.floor(run.sizes[(level or run.level) + 1]))
end

---@param run Run
---@return number? share of the unpruned class's labels that are still needed, once all draws are made
local function share_needed(run)
  if #run.needs < counts.DRAWS then return nil end
  local needed, plain = counts.needed(run)
  return needed[run.level] / plain
end

---@param run Run
---@return string
local function both_needs(run)
  local needed, plain = counts.needed(run)
  return ("With all %s lines it takes %.0f labels, and with the %s that are left it takes %.0f.")
    :format(lines_left(run, 0), plain, lines_left(run), needed[run.level])
end

---@param run Run
---@return integer? choice
local function judge_saving(run)
  local share = share_needed(run)
  if not share then return nil end
  if share < 0.25 then return 3 end
  return share < 0.75 and 2 or 1
end

---@param run Run
---@return boolean
local function keeps_truth(run)
  return run.kept[run.level + 1][run.lines.truth]:item() > 0
end

---@type LessonStep[]
return {
  { pane = "data", knobs = WIDEST, hide = UNLABELLED, text = [[
    Each point in these clusters belongs to class A or class B. That is its label, and labels are costly, because
    someone must supply them. Unlabelled points like these are cheap. We want a line that divides the classes. Each
    candidate is called a hypothesis. There are 1,968 lines, and a few are drawn.]],
    holds = function(run) return lines_left(run, 0) == "1,968" end },
  { pane = "data", knobs = WIDEST, hide = UNLABELLED, formula = "class = f(h(x))", text = [[
    A hypothesis has two parts. The representation h turns a point into something simpler: here, which side of a line
    it is on. The predictor f then names the class of each side. Without any labels, which lines would you trust
    least?]],
    ask = { choices = { "Those through a gap", "Those through a cluster" }, answer = 2,
      knobs = { tau = counts.LAST_TAU }, hide = UNLABELLED, because = [[
        Points in one cluster usually share a class. So we give each line a loss: the share of the points that lie near
        it. A loss on h that needs no labels is called a regularizer. Here the lines with a high loss are gone.]] },
    holds = function(run) return run.sizes[run.level + 1] < run.sizes[1] / 10 end },
  { pane = "class", replay = true, hide = COUNTS, formula = "H(tau) = the lines with loss <= tau", text = function(run)
    return ([[Here each line is one dot, placed by its angle and its offset. We keep a line only if its loss is at most
      tau, and let tau fall. This is pruning, and %s of the %s lines are left. The true line survives because it runs
      through a gap. The whole method rests on that assumption.]]):format(lines_left(run), lines_left(run, 0))
  end, holds = keeps_truth },
  { pane = "labels", hide = COUNTS, text = function(run)
    return ([[Now we buy labels, one at a time, and drop each line that gets one wrong. We stop when every line that is
      left gets at most %.0f%% of all the points wrong. How many labels does that take after pruning, compared with
      no pruning?]]):format(100 * run.knobs.eps1)
  end,
    ask = { choices = { "About as many", "About half", "Under a quarter" }, answer = judge_saving,
      hide = { "Theorem 1" }, because = function(run)
        return both_needs(run) .. [[ The lines that are slightly wrong take the most labels to catch, and those cut
          through a cluster, so pruning has already removed them.]]
      end } },
  { pane = "labels", formula = "labels = (ln |F| + ln |H(tau)| + ln(2 / chance to fail)) / error", text = function(run)
    local bound = counts.bound(run, run.level)
    return ([[Theorem 1 promises that %.0f labels suffice after pruning, and %.0f without, with a small chance to fail.
      The promise is kept. But it only counts the predictors F and the lines H that are left, and takes the logarithm.
      It cannot see which lines they are, so here it understates the saving.]])
      :format(math.ceil(bound.labelled), math.ceil(bound.end_to_end))
  end, holds = function(run)
    local share = share_needed(run)
    local bound = counts.bound(run, run.level)
    return share and counts.needed(run)[run.level] <= bound.labelled and share < bound.labelled / bound.end_to_end
  end },
  { pane = "labels", knobs = WIDEST, text = [[
    A regularizer that rules out little saves little. Turn tau down until fewer than a quarter as many labels are
    needed as without pruning.]],
    task = { solution = { tau = 0.01 }, hint = "The upright line marks tau. Move it to where the solid curve is low.",
      done = function(run)
        local share = share_needed(run)
        return share and share < 0.25
      end,
      because = function(run)
        return both_needs(run) .. [[ This is functional regularization: unlabelled data shrinks the set of
          representations, so that a few labels can choose among the rest.]]
      end } },
}
