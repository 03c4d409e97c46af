-- The Parameter space pane, in which each line is a point and each house is a line.
local frm = require "frm"
local line_noise = require "house.line_noise"
local LineSpace = require "house.line_space"
local market = require "house.market"
local methods = require "house.methods"

local pane = {}

local FEW_LINES = 5
local MOST_LINES = 200
local CLOUD_HOUSES = 400 -- drawn to show the true noise
local WINDOW_REACH = 1.2 -- for a table, in units of its noise
local OFFSET_REACH = { down = 185, up = 135 } -- from the truth; the descents start below it
local CENTRED_REACH = { down = 400, up = 400 }

---@param run Run
---@param pivot number
---@return LineSpace
local function window_about_truth(run, pivot)
  local middle = run.truth.offset + run.truth.slope * pivot
  local reach = run.knobs.view == "centred" and CENTRED_REACH or OFFSET_REACH
  return LineSpace.new(pivot, { 1, 5 }, { middle - reach.down, middle + reach.up })
end

---@param run Run
---@param pivot number
---@return LineSpace
local function window_about_table(run, pivot)
  local around = run.around
  local lever = run.mean_x - pivot
  local middle = around.height - around.slope * lever
  local across = WINDOW_REACH * around.across
  local up = WINDOW_REACH * (around.up + around.across * math.abs(lever))
  return LineSpace.new(pivot, { around.slope - across, around.slope + across }, { middle - up, middle + up })
end

---@param run Run
---@return LineSpace
local function parameter_space(run)
  local centred = run.knobs.view == "centred" or (run.knobs.view == "auto" and not run.truth)
  local pivot = centred and run.mean_x or 0
  local space = run.truth and window_about_truth(run, pivot) or window_about_table(run, pivot)
  for _, risk in ipairs(run.risks) do space:include(run.fits[risk].params) end
  return space
end

---Houses that are evenly spread by area.
---@param figure Figure
---@param space LineSpace
---@param run Run
local function add_house_lines(figure, space, run)
  local data = run.data
  local count = math.min(run.knobs.lines and MOST_LINES or FEW_LINES, #data)
  run.by_area = run.by_area or data.x:flatten():argsort()
  for i, place in ipairs(frm.linspace(1, #data, count):round():totable()) do
    local house = run.by_area:take { place }
    local style = { color = 0, background = true, detail = not run.knobs.lines }
    if #data <= market.MOST_COLOURED then style.color = math.floor(run.points.ids:take(house):item()) end
    if i == 1 then style.label = "a house" end
    figure:add(space:constraints(style, data.x:take(house), data.y:take(house)))
  end
end

---@param figure Figure
---@param space LineSpace
---@param run Run
local function add_true_parameters(figure, space, run)
  local cloud = run.knobs.noise and run.houses:sample(run.seed, CLOUD_HOUSES) or run.original
  local style = { kind = "points", marker = "dot", color = "dim", detail = not run.knobs.noise }
  if #cloud <= market.MOST_COLOURED then style.colors = frm.range(#cloud) end
  figure:add(space:through(style, cloud.params))
end

---A method's noise or its path, and how it adapts to the selected house.
---@param figure Figure
---@param space LineSpace
---@param run Run
---@param risk string
---@param selected? integer
local function add_method(figure, space, run, risk, selected)
  local best = run.fits[risk].params
  if run.knobs.noise then
    local root = line_noise.root(methods.assumed_noise(run, risk))
    figure:add(space:ellipse({ color = risk, marker = "none" }, best, root))
  else
    local descent = run.descents[risk]
    local style = { kind = "line", color = risk, marker = "none", ghost = true, background = selected ~= nil }
    figure:add(space:through(style, { slope = descent.slopes, offset = descent.offsets }))
  end
  if not selected then return end
  local adapted = methods.adaptation(run, risk, selected)
  local move = { slope = frm.stack { best.slope, adapted.slope }, offset = frm.stack { best.offset, adapted.offset } }
  figure:add(space:through({ kind = "line", color = risk, marker = "none" }, move))
  figure:add(space:through({ kind = "points", color = risk, marker = "cross" }, adapted))
end

---@param run Run
---@return Figure
function pane.draw(run)
  local space = parameter_space(run)
  local selected = frm.panes.selected_row(run)
  local focus = methods.in_focus(run)
  local height = space.pivot == 0 and "offset" or ("%s at mean %s"):format(run.y_name, run.x_name)
  local figure = frm.figure {
    title = "Parameter space",
    note = frm.text.risk(focus) .. " risk",
    x = { label = "slope", min = space.left, max = space.right },
    y = { label = height, min = space.bottom, max = space.top },
  }
  if not run.knobs.noise then
    local fit = run.fits[focus]
    figure:add(space:contours({ color = focus, filled = true }, run.data.x, fit.weights, fit.params))
  end
  add_house_lines(figure, space, run)
  if run.truth then add_true_parameters(figure, space, run) end
  if selected then
    local house = run.data:take { selected }
    figure:add(space:constraints({ color = "accent" }, house.x, house.y))
  end
  for _, risk in ipairs(run.risks) do add_method(figure, space, run, risk, selected) end
  if not run.knobs.noise then
    local start = { slope = run.descents.erm.slopes[1], offset = run.descents.erm.offsets[1] }
    figure:add(space:through({ kind = "points", marker = "circle", color = "dim", size = 0.8, tag = "start" }, start))
  end
  if run.truth then figure:add(space:through({ kind = "points", marker = "plus", label = "truth" }, run.truth)) end
  for _, risk in ipairs(run.risks) do
    local style = { kind = "points", color = risk, label = frm.text.risk(risk) }
    if risk ~= "adaptive" then style.tag = style.label end
    figure:add(space:through(style, run.descents[risk]:params()))
  end
  return figure
end

---A click selects the house whose line is nearest.
---@param run Run
---@param pointer Pointer
function pane.point(run, pointer)
  if pointer.action ~= "press" then return end
  local lever = run.data.x - parameter_space(run).pivot
  local miss = (run.data.y - pointer.x * lever - pointer.y):abs()
  local miss_per_cell = ((lever * pointer.width) ^ 2 + (pointer.height / 2) ^ 2):sqrt()
  frm.panes.select_row(run, (miss / miss_per_cell):argmin():item())
end

---@param run Run
function pane.switch_view(run)
  run:set("view", parameter_space(run).pivot == 0 and "centred" or "offset")
end

return pane
