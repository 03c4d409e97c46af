-- The lesson of the neighbourhoods scene. The test errors stay hidden until the class has predicted them.
local frm = require "frm"
local lines = require "neighbourhoods.lines"
local sales = require "neighbourhoods.sales"
local scores = require "neighbourhoods.scores"
local Study = require "neighbourhoods.study"

local DEAR, SMALL, LARGE = "Stone_Brook", "Green_Hills", "North_Ames"
local TIE = 1.03 -- of two typical misses
local CONTENDERS = { "erm", "own", "grouped" }
local FROM_FIVE = { known = "5", scores = "hidden" }

---@param picked string
---@return table knobs
local function own_lines_from_all(picked)
  return { known = "all", shrink = false, picked = picked, scores = "hidden" }
end

---@param fitted PriceLines
---@param name string
---@return number
local function slope_in(fitted, name)
  return fitted.slope[sales.PLACES[name]]:item()
end

---@param run Run
---@param name string
---@return number change of its slope, from its own line to grouped FRM's
local function pull_on(run, name)
  return math.abs(slope_in(run.lines.grouped, name) - slope_in(run.lines.own, name))
end

---@param fitted PriceLines
---@return number distance of a slope from the mean of them all, on average
local function scatter_of(fitted)
  return (fitted.slope - fitted.slope:mean()):abs():mean():item()
end

---@param run Run
---@return PriceLines
local function from_all_sales(run)
  return run:keep("from all sales", {}, function() return lines.fit(sales.ALL).own end)
end

---@param run Run
---@return boolean
local function has_spread(run)
  return scatter_of(run.lines.own) > scatter_of(from_all_sales(run))
end

---@param run Run
---@param method string
---@param case? string by default, the knob's
---@return string
local function miss(run, method, case)
  return scores.money(run.study:miss(case or run.knobs.known, method))
end

---@param run Run
---@return integer? choice among CONTENDERS
local function best_contender(run)
  if not run.study:has(run.knobs.known) then return nil end
  local misses = frm.lists.map(CONTENDERS, function(method) return run.study:miss(run.knobs.known, method) end)
  return frm.tensor(misses):argsort()[1]:item()
end

---@param run Run
---@param case string
---@param rival string
---@return boolean? is_clear nil until it has been measured
local function clearly_beats(run, case, rival)
  if not run.study:has(case) then return nil end
  return run.study:ratio(case, "grouped", rival).high < 1
end

---@type LessonStep[]
return {
  {
    pane = "sales", knobs = own_lines_from_all(DEAR), hide = { "own line" },
    text = [[
      These are real sales of houses in Ames, Iowa. Least squares, or empirical risk minimization (ERM), fits one line
      to all 2,930 of them. But look at the neighbourhood of Stone Brook: nearly all of its houses sold for more than
      that line says, and the large ones for far more.]],
    holds = function(run)
      local is_there = sales.ALL.group:eq(sales.PLACES[DEAR])
      local is_above = sales.ALL.y:flatten():gt(lines.predict(run.lines.erm, sales.ALL.group, sales.ALL.x))
      return ((is_there * is_above):sum() / is_there:sum()):item() > 0.9
    end,
  },
  {
    pane = "cloud", beside = "sales", knobs = own_lines_from_all(DEAR),
    text = function(run)
      return ([[So give each of the 28 neighbourhoods its own line. Two numbers fix a line: the price of a typical house
        of 1,500 square feet, and that of one more square foot. So each line is one point of this cloud. A square foot
        costs $%.0f in Stone Brook, and $%.0f in Old Town. Press s to see the others.]])
        :format(slope_in(run.lines.own, DEAR), slope_in(run.lines.own, "Old_Town"))
    end,
  },
  {
    pane = "cloud", knobs = own_lines_from_all(DEAR),
    text = [[
      Most of these lines rest on dozens of sales, or hundreds. Suppose that we knew only 5 sales in each neighbourhood,
      and fitted its line to those. What would happen to the cloud?]],
    ask = {
      choices = { "It would draw together", "It would spread out" },
      knobs = { known = "5" },
      answer = function(run) return has_spread(run) and 2 or 1 end,
      because = function(run)
        return ([[On average a slope now lies $%.0f from the middle of the cloud, where it lay $%.0f before. The
          neighbourhoods have not changed, but a line through 5 sales follows their luck too. So the cloud shows more
          variety than there really is.]]):format(scatter_of(run.lines.own), scatter_of(from_all_sales(run)))
      end,
    },
    holds = has_spread,
  },
  {
    pane = "cloud", beside = "sales", knobs = FROM_FIVE, replay = true,
    text = [[
      Functional risk minimization (FRM) assumes that lines vary around a shared one. Grouped FRM learns how much they
      really vary, and takes the rest for luck. Watch it pull the cloud together, which is called shrinking. The
      line that is picked out is one that moves a lot. Press s to see the others.]],
    formula = "a neighbourhood's line = the shared line + a small change of its own",
    holds = function(run) return scatter_of(run.lines.grouped) < scatter_of(run.lines.own) end,
  },
  {
    pane = "sales", beside = "cloud", knobs = own_lines_from_all(SMALL),
    text = [[
      Now all the sales are known again. Green Hills has only 2 of them, and North Ames has 443. Whose line will
      grouped FRM move further?]],
    ask = {
      choices = { "That of Green Hills", "That of North Ames" },
      knobs = { shrink = true },
      answer = function(run) return pull_on(run, SMALL) > pull_on(run, LARGE) and 1 or 2 end,
      because = function(run)
        return ([[The price of a square foot moves by $%.0f in Green Hills, and by $%.2f in North Ames. Many sales are
          strong evidence, so that line stays where it is. A neighbourhood with few sales borrows from all the
          others.]]):format(pull_on(run, SMALL), pull_on(run, LARGE))
      end,
    },
  },
  {
    pane = "sales", knobs = FROM_FIVE,
    text = [[
      A line is good if it predicts sales that it has never seen. We hold some sales back, and fit the lines to 5 others
      in each neighbourhood. Which will miss the held-back prices by the least?]],
    ask = {
      choices = { "One line for all", "Each one's own line", "Grouped FRM's lines" },
      knobs = { scores = "known" }, pane = "errors", hide = { "own offset" },
      answer = best_contender,
      because = function(run)
        return ([[Grouped FRM typically misses by %s. One line misses by %s, because it ignores real differences. Own
          lines miss by %s, because they believe in differences that are only luck.]])
          :format(miss(run, "grouped"), miss(run, "erm"), miss(run, "own"))
      end,
    },
    holds = function(run) return best_contender(run) and best_contender(run) == 3 end,
  },
  {
    pane = "errors", knobs = { known = "3" }, hide = { "own offset" },
    text = [[
      With 3 sales each, the own lines are wild. When does shrinking stop mattering? Turn the knob for the known sales
      with Left and Right, until the own lines miss by at most 3% more than grouped FRM's.]],
    task = {
      done = function(run)
        if not run.study:has(run.knobs.known) then return nil end
        return run.study:miss(run.knobs.known, "own") <= TIE * run.study:miss(run.knobs.known, "grouped")
      end,
      hint = "Look for the place where the two curves meet.",
      solution = { known = "50" },
      because = function(run)
        return ([[Own lines now miss by %s, and grouped FRM by %s. Shrinking matters most when each group has few rows.
          With many, grouped FRM hardly moves the lines, so you need not choose between the two.]])
          :format(miss(run, "own"), miss(run, "grouped"))
      end,
    },
  },
  {
    pane = "errors", knobs = { known = "all" },
    text = function(run)
      return ([[A simpler idea gives each neighbourhood its own offset, also shrunk, but one slope for all. That gets
        most of the gain: it misses by %s, where one line misses by %s. Grouped FRM reaches %s, because a square foot
        also costs more in the dear neighbourhoods.]]):format(miss(run, "intercepts"), miss(run, "erm"),
        miss(run, "grouped"))
    end,
    holds = function(run) return clearly_beats(run, "all", "intercepts") end,
  },
  {
    pane = "errors", knobs = { known = "all" },
    text = [[
      Last, we hold back whole neighbourhoods, so that not one of their sales is known. Will grouped FRM still predict
      their prices clearly better than one line does?]],
    ask = {
      choices = { "Yes", "No" },
      knobs = { scores = "new" }, pane = "new",
      answer = function(run)
        local is_better = clearly_beats(run, Study.NEW, "erm")
        if is_better ~= nil then return is_better and 1 or 2 end
      end,
      because = function(run)
        return ([[Grouped FRM misses by %s, and one line by %s. For a new neighbourhood it can only offer the shared
          line. Its gain comes from learning about each group, so it needs a few rows of that group. To try it on your
          own table, use frmlab fit with --group.]])
          :format(miss(run, "grouped", Study.NEW), miss(run, "erm", Study.NEW))
      end,
    },
    holds = function(run)
      local is_better = clearly_beats(run, Study.NEW, "erm")
      if is_better ~= nil then return not is_better end
    end,
  },
}
