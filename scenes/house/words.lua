-- What the scene says: its caption, its results and its report.
local frm = require "frm"
local methods = require "house.methods"

local words = {}

local number = frm.text.number

---@param run Run
---@param row integer
---@return string
local function describe_house(run, row)
  local x = number(run.data.x[row]:item(), 3)
  local y = number(run.data.y[row]:item(), 3)
  local weight = number(run.fit.weights[row]:item(), 2)
  return ("%s %s, %s %s: weight 1 in ERM, %s in FRM. × marks its adapted line.")
    :format(run.x_name, x, run.y_name, y, weight)
end

---@param run Run
---@return string
function words.caption(run)
  local selected = frm.panes.selected_row(run)
  if selected then return describe_house(run, selected) end
  if run.knobs.noise then return "The lines that each method expects (90%), and houses drawn from them." end
  if methods.in_focus(run) == "adaptive" then
    local shares = run.fits.adaptive.shares
    return ("Adaptive FRM finds the noise: %.0f%% offset, %.0f%% function, %.0f%% slope.")
      :format(100 * shares.offset, 100 * shares["function"], 100 * shares.slope)
  end
  if run.fit.notes[1] then return run.fit.notes[1] end
  if run.knobs.adapt == "slope" then return "Only the slope varies, so FRM trusts the smallest houses most." end
  if run.knobs.adapt == "offset" then return "Only the offset varies, so FRM is ERM: the two lines coincide." end
  return "FRM trusts typical houses: its band is narrowest at the mean " .. run.x_name .. "."
end

---@param run Run
---@return table
function words.results(run)
  local results = { rows = #run.data, comparison = frm.panes.draws_results(run.comparison), truth = run.truth }
  for _, risk in ipairs(run.risks) do
    local best = run.fits[risk].params
    results[risk] = { slope = best.slope:item(), offset = best.offset:item(), descent = run.descents[risk]:params() }
  end
  if results.adaptive then results.adaptive.noise = run.fits.adaptive.shares end
  results.frm.damping = run.fit.damping
  results.frm.rank = run.fit.rank
  return results
end

---@param run Run
---@return string
function words.report(run)
  local results = words.results(run)
  local rows = { { "", "", "slope", "offset" } }
  local function add_row(label, line)
    table.insert(rows, { "", label, number(line.slope, 6), number(line.offset, 6) })
  end
  if run.truth then add_row("truth", run.truth) end
  for _, risk in ipairs(run.risks) do add_row(frm.text.risk(risk), results[risk]) end
  local heading = ("%s against %s, %s"):format(run.y_name, run.x_name, frm.text.count(#run.data, "row"))
  return ("%s\n%s\n\n%s"):format(heading, frm.text.table(rows, "ll"), run.comparison)
end

return words
