-- The panes of the projection scene.
local frm = require "frm"
local problem = require "projection.problem"

local panes = { LARGEST_TAIL = 3 }

local CELLS = 41 -- on each side of the grid of contours
local REACH = 3.5 -- of that grid, in units of the spread
local BELL_LEVELS = { 0.25, 1, 4 } -- of the squared distance between functions, over P's variance
local RISKS = { "taylor", "exact" } -- in the order of drawing
local STYLES = { exact = { color = "adaptive", label = "exact" }, taylor = { color = "frm", label = "Taylor" } }
local TARGET = { color = "accent", label = "target" }
local METHODS = { "exact", "taylor", "erm" }

---@param changes Tensor [CELLS * CELLS, inputs] of the function, from the bell's centre
---@param variance number
---@return Tensor exponents [CELLS, CELLS]
local function bell(changes, variance)
  return (changes:square():mean(2) / variance):reshape { CELLS, CELLS }
end

---@param model Model
---@param points Tensor [count, 2] of b and c
---@return Tensor changes [count, inputs] of its function, by the first term of its Taylor series
local function linear_changes(model, points)
  local function outputs(at) return model:with { b = at[1], c = at[2] } (problem.GRID):flatten() end
  local centre = frm.stack { model.params.b, model.params.c }
  return (points - centre):matmul(frm.jacobian(outputs)(centre):transpose())
end

---@param run Run
---@return Figure
function panes.draw_parameters(run)
  local live = run.live
  local posed = live.posed
  local spread = run.knobs.spread
  local b = frm.linspace(1 - REACH * spread, 1 + REACH * spread, CELLS)
  local c = frm.linspace(-REACH * spread, REACH * spread, CELLS)
  local points = frm.panes.plane(b, c)
  local functions = run:keep("plane", { run.knobs.model, spread }, function()
    return problem.functions_of(posed.model, { b = points:column(1), c = points:column(2) })
  end)
  local exact = bell(functions - live.searches.exact.model(problem.GRID):flatten(), posed.variance)
  local taylor = bell(linear_changes(live.searches.taylor.model, points), posed.variance)
  local figure = frm.figure {
    title = "Parameter space", x = "b", y = "c",
    { kind = "contour", x = b, y = c, z = exact, levels = BELL_LEVELS, filled = true, color = STYLES.exact.color },
    { kind = "contour", x = b, y = c, z = taylor, levels = { BELL_LEVELS[#BELL_LEVELS] }, color = STYLES.taylor.color },
    { kind = "points", x = live.dots.b, y = live.dots.c, color = "text", marker = "dot" },
    { kind = "points", x = { 1 + spread * run.knobs.tail_b }, y = { spread * run.knobs.tail_c }, color = "text",
      marker = "ring", tag = "tail" },
  }
  for _, risk in ipairs(RISKS) do
    local search = live.searches[risk]
    local last = #search.b
    figure:add { kind = "line", x = search.b, y = search.c, color = STYLES[risk].color, marker = "none", detail = true }
    figure:add(frm.lists.merge(STYLES[risk], { kind = "points", x = { search.b[last] }, y = { search.c[last] } }))
  end
  local centre = posed.centre.params
  local cross = { kind = "points", x = { centre.b:item() }, y = { centre.c:item() }, marker = "cross" }
  return figure:add(frm.lists.merge(TARGET, cross))
end

local drags = 0

---A press or a drag puts the cloud's tail under the mouse.
---@param run Run
---@param pointer Pointer
function panes.point_at_parameters(run, pointer)
  if pointer.action == "press" then drags = drags + 1 end
  if pointer.action ~= "press" and pointer.action ~= "drag" then return end
  for name, offset in pairs { tail_b = pointer.x - 1, tail_c = pointer.y } do
    local place = math.floor(100 * offset / run.knobs.spread + 0.5) / 100
    run:set(name, math.max(-panes.LARGEST_TAIL, math.min(place, panes.LARGEST_TAIL)), "drag " .. drags)
  end
end

---@param run Run
---@return Figure
function panes.draw_rows(run)
  local live = run.live
  local figure = frm.figure {
    title = "Rows", note = run.knobs.model == "line" and "y = b x + c" or "y = exp(b x) + c", x = "x", y = "y",
    { kind = "points", x = live.data.x, y = live.data.y, color = "dim", marker = "dot" },
  }
  local function add_curve(model, style)
    figure:add(frm.lists.merge(style, { kind = "line", x = problem.GRID, y = model(problem.GRID), marker = "none" }))
  end
  add_curve(live.posed.centre, frm.lists.merge(TARGET, { dashed = true }))
  for _, risk in ipairs(RISKS) do add_curve(live.searches[risk].model, STYLES[risk]) end
  return figure
end

---@param run Run
---@return Figure
function panes.draw_risks(run)
  local profile = run.live.profile
  local centre = run.live.posed.centre.params.b:item()
  local figure = frm.figure {
    title = "Risks", note = "at the target's c", y = "risk",
    x = { label = "b", min = centre - run.knobs.spread, max = centre + run.knobs.spread },
  }
  for _, risk in ipairs(RISKS) do
    figure:add(frm.lists.merge(STYLES[risk], { kind = "line", x = profile.b, y = profile[risk] }))
  end
  return figure
end

---@param run Run
---@return Figure
function panes.draw_draws(run)
  local sweep = run.sweep
  local figure = frm.figure {
    title = "The usual crescent", note = frm.text.count(sweep.total, "draw"),
    x = { names = { "exact", "Taylor", "ERM" }, min = 0.5, max = #METHODS + 0.5 },
    y = { label = "distance from the target", min = 0 },
  }
  for place, method in ipairs(METHODS) do
    local color = STYLES[method] and STYLES[method].color or "erm"
    frm.experiment.claims.mark(figure, { place }, { sweep:mean(method) }, { color = color })
  end
  return frm.panes.progress(figure, sweep)
end

return panes
