-- What the study found: its panes, notes, report and claims.
local frm = require "frm"
local lines = require "neighbourhoods.lines"
local sales = require "neighbourhoods.sales"
local Study = require "neighbourhoods.study"

local scores = {}

local claims = frm.experiment.claims
local map, merge = frm.lists.map, frm.lists.merge
local STYLES = lines.STYLES
local THOUSAND = 1000
local RIVALS = { "erm", "own", "intercepts" } -- of grouped FRM
local MISSES = { label = "typical miss, $1000", min = 35, max = 65 } -- own lines from a few sales go far above

---@param dollars number a thousand or more, or NaN while it is being measured
---@return string
function scores.money(dollars)
  if dollars ~= dollars then return "..." end
  local hundreds = math.floor(dollars / 100 + 0.5)
  return ("$%d,%d00"):format(hundreds // 10, hundreds % 10)
end

---@param run Run
---@return Figure
function scores.draw_errors(run)
  local figure = frm.figure {
    title = "Error on unseen sales", note = run.study:progress(),
    x = { label = "sales known", names = sales.AMOUNTS }, y = MISSES,
  }
  for place, amount in ipairs(sales.AMOUNTS) do
    if amount == run.knobs.known then
      local upright = { MISSES.min, MISSES.max }
      figure:add { kind = "line", x = { place, place }, y = upright, color = "dim", style = "dotted" }
    end
  end
  for _, method in ipairs(lines.METHODS) do
    local misses = map(sales.AMOUNTS, function(amount) return run.study:miss(amount, method) / THOUSAND end)
    local tag = method == "erm" and STYLES.erm.label or nil -- a small pane's legend has no room for it
    figure:add(merge(STYLES[method], { kind = "line", x = frm.range(#misses), y = misses, tag = tag }))
  end
  return figure
end

---@param run Run
---@return Figure
function scores.draw_new(run)
  local figure = frm.figure {
    title = "Known and new neighbourhoods", note = run.study:progress(),
    x = { label = "neighbourhoods", names = { "known", "new" }, min = 0.5, max = 2.5 },
    y = { label = "squared error / one line's", min = 0 },
    merge(STYLES.erm, { kind = "line", x = { 0.5, 2.5 }, y = { 1, 1 }, marker = "none" }),
  }
  for i, method in ipairs { "intercepts", "grouped" } do
    local ratios = map({ run.knobs.known, Study.NEW }, function(case) return run.study:ratio(case, method, "erm") end)
    claims.mark(figure, frm.range(2) + 0.2 * (i - 1.5), ratios, STYLES[method])
  end
  return figure
end

---@param run Run
---@return string[]
function scores.notes(run)
  if run.knobs.scores == "hidden" then return {} end
  local case = run.knobs.scores == "new" and Study.NEW or run.knobs.known
  local function miss(method) return scores.money(run.study:miss(case, method)) end
  local notes = { ("Grouped FRM misses by %s%s."):format(miss "grouped", case == Study.NEW and " if new" or "") }
  for _, rival in ipairs(RIVALS) do table.insert(notes, ("With %s: %s"):format(STYLES[rival].label, miss(rival))) end
  return notes
end

---@param run Run
---@return table
function scores.results(run)
  local found = { misses = {}, lines = {} }
  for _, case in ipairs(Study.CASES) do
    found.misses[case] = {}
    for _, method in ipairs(lines.METHODS) do found.misses[case][method] = run.study:miss(case, method) end
  end
  local counts = sales.counts(run.known):totable()
  for place, name in ipairs(sales.NAMES) do
    found.lines[name] = { known = counts[place] }
    for method, fitted in pairs(run.lines) do
      found.lines[name][method] = { price = fitted.price[place]:item(), slope = fitted.slope[place]:item() }
    end
  end
  return found
end

---@param run Run
---@return string
function scores.report(run)
  local rows = { { "sales known in each", table.unpack(map(lines.METHODS, function(m) return STYLES[m].label end)) } }
  for _, case in ipairs(Study.CASES) do
    local cells = map(lines.METHODS, function(method) return scores.money(run.study:miss(case, method)) end)
    table.insert(rows, { case == Study.NEW and "a new neighbourhood" or case, table.unpack(cells) })
  end
  return "The typical miss (root mean squared error) on sales that were held out\n" .. frm.text.table(rows, "lrrrr")
end

---@param name string
---@param ratio Summary
---@return Claim claim that holds unless the whole interval lies below 1
local function no_clear_gain(name, ratio)
  return merge(claims.below(name, 1, ratio), { paper = "no figure; not below 1", holds = ratio.high >= 1 })
end

---@param run Run
---@return Claim[]
function scores.claims(run)
  local function against(rival, case) return run.study:ratio(case, "grouped", rival) end
  return {
    claims.below("5 sales: FRM / one line", 1, against("erm", "5")),
    claims.below("5 sales: FRM / own line", 1, against("own", "5")),
    claims.below("all sales: FRM / one line", 1, against("erm", "all")),
    claims.below("all sales: FRM / own offset", 1, against("intercepts", "all")),
    merge(claims.near("all sales: FRM / own line", 1, against("own", "all")), { paper = "no figure; near 1" }),
    no_clear_gain("new neighbourhood: FRM / one line", against("erm", Study.NEW)),
  }
end

return scores
