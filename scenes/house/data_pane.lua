-- The Data pane: the houses, each method's line, and where it expects prices to lie.
local frm = require "frm"
local market = require "house.market"
local methods = require "house.methods"

local pane = {}

local Z_90 = 1.645 -- standard deviations that hold 90% of a Gaussian
local GRID_POINTS = 61
local IMAGINED_HOUSES = 150

---@param figure Figure
---@param run Run
---@param risk string
---@param grid Tensor
local function add_band(figure, run, risk, grid)
  run.reach = run.reach or {}
  run.reach[risk] = run.reach[risk] or run.fits[risk]:deviation(grid) * Z_90
  local reach = run.reach[risk]
  local middle = market.line:with(run.descents[risk]:params())(grid)
  figure:add { kind = "band", x = grid, low = middle - reach, high = middle + reach, color = risk }
end

---Houses as the method expects them.
---@param figure Figure
---@param run Run
---@param risk string
local function add_imagined_houses(figure, run, risk)
  local window = run.points.window
  local fit = run.fits[risk]
  local rng = frm.rng(run.seed):child(risk)
  local x = rng:uniform({ IMAGINED_HOUSES, 1 }, window.left, window.right)
  local y = fit:predict(x) + fit:deviation(x) * rng:normal { IMAGINED_HOUSES, 1 }
  figure:add { kind = "points", x = x, y = y, color = risk, marker = "dot" }
end

---@param run Run
---@return Figure
function pane.draw(run)
  local window = run.points.window
  local selected = frm.panes.selected_row(run)
  local shown = frm.panes.thinned(run.data)
  local grid = frm.linspace(window.left, window.right, GRID_POINTS):unsqueeze(2)
  local figure = frm.figure {
    title = "Data",
    note = #shown < #run.data and ("%d of %d rows"):format(#shown, #run.data) or "90% bands",
    x = { label = run.x_name, min = window.left, max = window.right },
    y = { label = run.y_name, min = window.bottom, max = window.top },
  }
  local function add_line(params, style)
    figure:add(frm.lists.merge(style, { kind = "line", x = grid, y = market.line:with(params)(grid) }))
  end

  local rival = methods.in_focus(run) == "adaptive" and "adaptive" or "frm" -- three bands would be a blur
  for _, risk in ipairs { "erm", rival } do
    add_band(figure, run, risk, grid)
    if run.knobs.noise then add_imagined_houses(figure, run, risk) end
    if selected then
      local style = { color = risk, dashed = true, marker = "none", background = true }
      add_line(methods.adaptation(run, risk, selected), style)
    end
  end

  local houses = { kind = "points", x = shown.x, y = shown.y, color = "dim" }
  local are_few = #shown <= market.MOST_COLOURED -- then each has a colour, and lies above the lines
  if not are_few then figure:add(houses) end
  if run.truth then add_line(run.truth, { dashed = true, label = "truth" }) end
  for _, risk in ipairs(run.risks) do
    add_line(run.descents[risk]:params(), { color = risk, label = frm.text.risk(risk), ghost = true })
  end
  if are_few then figure:add(frm.lists.merge(houses, { colors = run.points.ids })) end
  if selected then
    local house = run.data:take { selected }
    figure:add { kind = "points", x = house.x, y = house.y, color = "accent", marker = "ring" }
  end
  return figure
end

return pane
