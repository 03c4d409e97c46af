-- Theorem 1 of the regularization paper on a class small enough to see: lines in the plane, of which the
-- regularizer keeps those that pass through few points.
local frm = require "frm"

local ANGLES = 48 -- the class has a line for each angle and offset
local OFFSETS = 41
local REACH = 1.6 -- the largest offset
local POINTS = 1000
local MARGIN = 0.1 -- a line passes near the points within this distance
local LEVELS = 24 -- of tau
local FIRST_TAU = 0.15
local LAST_TAU = 0.002
local DRAWS = 400
local MOST_LINES = 24 -- on screen
local SHOWN_POINTS = 120
local TRUE_ANGLE = 8 -- its number among the angles; the true line has offset 0
local RADIUS = 0.75 -- of each disc
local CENTRES = { { -1, -0.95 }, { -1, 0.95 }, { 1, -0.95 }, { 1, 0.95 } } -- across the true line, and along it

local angles = frm.range(0, ANGLES - 1) * (math.pi / ANGLES)
local offsets = frm.linspace(-REACH, REACH, OFFSETS)
local TAUS = frm.linspace(math.log(FIRST_TAU), math.log(LAST_TAU), LEVELS):exp():totable()

---@param rng Rng
---@return Tensor points [POINTS, 2] in four discs: the whole population, so that losses on it are exact
local function population(rng)
  local turn = rng:uniform({ POINTS, 1 }, 0, 2 * math.pi)
  local radius = rng:uniform { POINTS, 1 }:sqrt() * RADIUS
  local centres = frm.take(CENTRES, rng:integers({ POINTS }, 1, #CENTRES))
  local angle = angles[TRUE_ANGLE]
  local rotation = frm.stack { angle:cos(), angle:sin(), -angle:sin(), angle:cos() }:reshape { 2, 2 }
  return (centres + frm.concat({ turn:cos(), turn:sin() }, 2) * radius):matmul(rotation)
end

---@param run Run
local function setup(run)
  run.x = population(run.rng)
  local along = run.x:matmul(frm.stack { angles:cos(), angles:sin() })
  local heights = (along:unsqueeze(2) - offsets:unsqueeze(2)):reshape { POINTS, -1 } -- a column for each line
  run.classes = along:column(TRUE_ANGLE):gt(0)
  run.losses = heights:abs():lt(MARGIN):mean(1)
  run.wrong = heights:gt(0):ne(run.classes):astype "f32" -- with f the identity; its other choice swaps the sides
  local errors = run.wrong:mean(1)
  run.bad = frm.stack { errors:gt(run.knobs.eps1), (1 - errors):gt(run.knobs.eps1) }
  run.kept = run.losses:le(frm.concat { { 1 }, TAUS }:unsqueeze(2)):astype "f32" -- the first row prunes nothing
  run.sizes = run.kept:sum(2):totable()
  run.needs = {}
  run.level = 1
end

---@param run Run
---@param level integer 0 for no regularizer
---@return Bound
local function bound(run, level)
  return frm.bounds.theorem1 {
    f = math.log(2), g = 0, h = math.log(run.sizes[1]), pruned = math.log(run.sizes[level + 1]),
    eps0 = TAUS[math.max(level, 1)], eps1 = run.knobs.eps1, delta = run.knobs.delta,
  }
end

---Labels arrive one by one, until each hypothesis whose error is above eps1 has got one of them wrong.
---@param run Run
---@return number[] labels that this took: with no regularizer, and then at each tau
local function simulate(run)
  local rng = run.rng:child(#run.needs)
  local waits = run.bad * 0 -- how many labels each bad hypothesis survived
  local left = run.bad
  local seen = 0
  local chunk = math.ceil(2 / run.knobs.eps1)
  while left:max():item() > 0 do
    local wrong = run.wrong:take(rng:integers({ chunk }, 1, POINTS))
    local caught = left * frm.stack { wrong:max(1), 1 - wrong:min(1) }
    waits = waits + caught * (frm.stack { wrong:argmax(1), wrong:argmin(1) } + seen)
    left = left - caught
    seen = seen + chunk
  end
  return (run.kept * waits:max(1):astype "f32"):max(2):totable()
end

---@param run Run
---@return number[] labels that sufficed in a share 1 - delta of the draws, in simulate's order
local function needed(run)
  if #run.needs == 0 then return frm.full({ LEVELS + 1 }, 0 / 0):totable() end
  return frm.sort(run.needs, 1)[math.ceil((1 - run.knobs.delta) * #run.needs)]:totable()
end

---@param run Run
---@return integer[] lines that are left, by their columns
local function survivors(run)
  local found = {}
  for i, kept in ipairs(run.kept[run.level + 1]:totable()) do
    if kept > 0 then table.insert(found, i) end
  end
  return found
end

---@param figure Figure
---@param line integer
---@param style table
local function add_line(figure, line, style)
  local angle = angles[(line - 1) % ANGLES + 1]:item()
  local offset = offsets[(line - 1) // ANGLES + 1]:item()
  local along = frm.tensor { -2 * REACH, 2 * REACH }
  local x = offset * math.cos(angle) - along * math.sin(angle)
  local y = offset * math.sin(angle) + along * math.cos(angle)
  figure:add(frm.lists.merge(style, { kind = "line", marker = "none", x = x, y = y }))
end

---@param run Run
---@return Figure
local function draw_data(run)
  local lines = survivors(run)
  local limits = { min = -1.4 * REACH, max = 1.4 * REACH }
  local figure = frm.figure {
    title = "Lines that are left", x = limits, y = limits,
    note = #lines > MOST_LINES and ("%d of %s drawn"):format(MOST_LINES, frm.text.count(#lines)) or nil,
  }
  -- The same choice at each step, so that lines only vanish.
  local rank = frm.rng(1):uniform { ANGLES * OFFSETS }:totable()
  table.sort(lines, function(a, b) return rank[a] < rank[b] end)
  for i = 1, math.min(#lines, MOST_LINES) do add_line(figure, lines[i], { color = "dim", background = true }) end
  add_line(figure, OFFSETS // 2 * ANGLES + TRUE_ANGLE, { color = "accent", label = "truth" })
  local x = run.x:slice(1, 1, SHOWN_POINTS)
  local classes = run.classes:slice(1, 1, SHOWN_POINTS)
  return figure:add { kind = "points", x = x:column(1), y = x:column(2), colors = classes + 1 }
end

---@param run Run
---@return Figure
local function draw_class(run)
  local lines = frm.tensor(survivors(run)) - 1
  local rows = (lines / ANGLES):floor()
  return frm.figure {
    title = "The class",
    note = ("%s of %s left"):format(frm.text.count(#lines), frm.text.count(ANGLES * OFFSETS)),
    x = { label = "angle, degrees", min = -4, max = 180 },
    y = { label = "offset", min = -1.05 * REACH, max = 1.05 * REACH },
    { kind = "points", x = (lines - rows * ANGLES) * (180 / ANGLES), y = offsets:take(rows + 1), color = "dim",
      marker = "dot" },
    { kind = "points", x = { (TRUE_ANGLE - 1) * 180 / ANGLES }, y = { 0 }, color = "accent", marker = "diamond",
      label = "truth" },
  }
end

---@param run Run
---@return number[] labels by Theorem 1, at each tau
local function bounded(run)
  return frm.lists.map(TAUS, function(_, level) return bound(run, level).labelled end)
end

---@param run Run
---@return Figure
local function draw_labels(run)
  local simulated = needed(run)
  local plain = bound(run, 0).end_to_end
  local tau = TAUS[run.level]
  return frm.figure {
    title = "Labels needed", note = frm.text.count(#run.needs, "draw"), x = { label = "tau", log = true },
    y = { label = "labels", min = 0, max = 1.1 * plain },
    { kind = "line", x = { tau, tau }, y = { 0, 1.1 * plain }, color = "dim", marker = "none" },
    { kind = "line", x = TAUS, y = bounded(run), color = "erm", dashed = true, marker = "none", label = "Theorem 1" },
    { kind = "line", x = TAUS, y = { table.unpack(simulated, 2) }, color = "accent", marker = "none",
      label = "simulated" },
  }
end

---@param run Run
---@return string
local function report(run)
  local simulated = needed(run)
  local rows = { { "tau", "lines left", "labels needed", "Theorem 1", "its unlabelled rows" } }
  local function whole(value) return frm.text.count(math.ceil(value)) end
  local function add_row(level, tau, labels, unlabelled)
    table.insert(rows, { tau, whole(run.sizes[level + 1]), ("%.0f"):format(simulated[level + 1]), labels, unlabelled })
  end
  add_row(0, "none", whole(bound(run, 0).end_to_end), "")
  for _, level in ipairs { 1, 4, 8, 12, 16, 20, LEVELS } do
    local sizes = bound(run, level)
    add_row(level, frm.text.number(TAUS[level], 2), whole(sizes.labelled), whole(sizes.unlabelled))
  end
  return frm.text.table(rows, "lrrrr")
end

---@param run Run
---@return Claim[]
local function measure_claims(run)
  local simulated = needed(run)
  local worst = (frm.tensor { table.unpack(simulated, 2) } / bounded(run)):max():item()
  local ratio = simulated[LEVELS + 1] / simulated[1]
  return {
    { name = "Theorem 1's labels suffice: the most needed, over its bound", paper = "at most 1", measured = worst,
      holds = worst <= 1 },
    { name = "pruning saves labels: those needed at the least tau, over those with none", paper = "no figure; below 1",
      measured = ratio, holds = ratio < 1 },
  }
end

return frm.scene {
  name = "pruning",
  title = "unlabelled points rule out hypotheses (Theorem 1)",
  lesson = require "pruning.lesson",
  knobs = {
    { name = "eps1", default = 0.05, min = 0.02, max = 0.4, step = 0.01, instant = true,
      help = "the error that is tolerated" },
    { name = "delta", default = 0.05, choices = { 0.01, 0.05, 0.1, 0.2 }, view = true,
      help = "the chance of a larger one" },
    { name = "tau", default = LAST_TAU, min = LAST_TAU, max = FIRST_TAU, log = true, instant = true,
      help = "where tau stops: the share of points that a line may pass near" },
  },
  setup = setup,
  pace = 4,
  report = report,
  claims = measure_claims,
  step = function(run)
    local function reached() return run.level == LEVELS or TAUS[run.level + 1] < 0.9 * run.knobs.tau end
    if not reached() then run.level = run.level + 1 end
    return reached()
  end,
  work = function(run)
    if #run.needs < DRAWS then run.needs[#run.needs + 1] = simulate(run) end
    return #run.needs == DRAWS
  end,
  results = function(run)
    local simulated = needed(run)
    return {
      tau = TAUS, lines = { table.unpack(run.sizes, 2) }, simulated = { table.unpack(simulated, 2) },
      bound = bounded(run),
      end_to_end = { lines = run.sizes[1], simulated = simulated[1], bound = bound(run, 0).end_to_end },
    }
  end,
  notes = function(run)
    local simulated = needed(run)
    local tau = frm.text.number(TAUS[run.level], 2)
    local labels = frm.text.number(simulated[run.level + 1])
    local headline = ("tau %s: %s labels, against %s"):format(tau, labels, frm.text.number(simulated[1]))
    return { headline, tostring(bound(run, run.level)) }
  end,
  caption = "A line that passes near more than a share tau of the points is ruled out, before any label is seen.",
  panes = { { name = "data", draw = draw_data }, { name = "class", draw = draw_class },
    { name = "labels", draw = draw_labels } },
}
