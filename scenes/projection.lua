-- Figure 5 of the FRM paper: rows' parameters come from an odd-shaped P. Of the bell-like Q, one for each
-- centre, Eq. 6 picks P's projection. Eq. 7 estimates that from rows alone, and Eq. 9 approximates Eq. 7.
local frm = require "frm"

local claims = frm.experiment.claims

local ROWS = 200
local CELLS = 41 -- on each side of the grid of contours
local SEARCH_STEPS = 30
local DOTS = 400 -- that show P
local SEEDS = { small = 10, paper = 100 }
local CLOSE = 0.1 -- of the distance from P's functions to the projection; the paper gives no figure
local MODELS = { curve = frm.formula "exp(b * x) + c", line = frm.formula "b * x + c" }
local GRID = frm.linspace(-0.995, 0.995, 200):unsqueeze(2) -- stands for uniform inputs
local RISKS = {
  exact = function(model, data) return (frm.exact_risk(model, data, { quiet = true })) end,
  taylor = function(model, data) return (frm.objective(model, data, { risk = "frm", quiet = true })) end,
}
local STYLES = { exact = { color = "adaptive", label = "Eq. 7" }, taylor = { color = "frm", label = "Eq. 9" } }

---A lopsided crescent.
---@param rng Rng
---@param count integer
---@param spread number
---@return { b: Tensor, c: Tensor }
local function draw_parameters(rng, count, spread)
  local along = rng:uniform({ count }):square() * 3 - 1
  return {
    b = 1 + spread * (along + rng:normal({ count }, 0, 0.1)),
    c = spread * ((along - 0.5):square() - 1 + rng:normal({ count }, 0, 0.1)),
  }
end

---@param model Model
---@param params { b: Tensor, c: Tensor }
---@return Tensor functions [count, inputs]
local function functions_of(model, params)
  return frm.per_row(function(b, c) return model:with { b = b, c = c } (GRID):flatten() end)(params.b, params.c)
end

---The risk of Eq. 1, and so Eq. 6, is least at the best fit to P's mean function.
---@param knobs table
---@return { model: Model, centre: Model, variance: number, source: Generator }
local function pose(knobs)
  local model = MODELS[knobs.model]
  local drawn = functions_of(model, draw_parameters(frm.rng(1), 20000, knobs.spread))
  local centre = frm.fit(model, frm.dataset { x = GRID, y = drawn:mean(1) }).model
  return {
    model = model, centre = centre, variance = (drawn - centre(GRID):flatten()):square():mean():item(),
    source = frm.data.fgm {
      model = model, rows = ROWS, inputs = function(rng, n) return rng:uniform({ n, 1 }, -1, 1) end,
      params = function(rng, n) return draw_parameters(rng, n, knobs.spread) end,
    },
  }
end

---A compass search, as the quadrature gives no gradient.
---@param risk string
---@param model Model
---@param data Dataset
---@return { b: number[], c: number[], model: Model, advance: fun() } search with its path
local function start_search(risk, model, data)
  local search = { b = { 0.5 }, c = { 0.5 }, model = model:with { b = 0.5, c = 0.5 } }
  local stride = 0.25
  local lowest = RISKS[risk](search.model, data)
  function search.advance()
    local b = search.b[#search.b]
    local c = search.c[#search.c]
    local has_moved = false
    for _, move in ipairs { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } } do
      local tried = model:with { b = b + stride * move[1], c = c + stride * move[2] }
      local value = RISKS[risk](tried, data)
      if value < lowest then
        lowest = value
        search.model = tried
        has_moved = true
      end
    end
    if not has_moved then stride = stride / 2 end
    table.insert(search.b, search.model.params.b:item())
    table.insert(search.c, search.model.params.c:item())
  end
  return search
end

---@param problem table
---@param rng Rng
---@return table<string, number> distances between functions, as shares of P's from its projection
local function trial(problem, rng)
  local data = problem.source:sample(rng)
  local found = {}
  for risk in pairs(RISKS) do
    local search = start_search(risk, problem.model, data)
    for _ = 1, SEARCH_STEPS do search.advance() end
    found[risk] = search.model
  end
  local function apart(a, b) return math.sqrt((a(GRID) - b(GRID)):square():mean():item() / problem.variance) end
  return {
    gap = apart(found.exact, found.taylor), exact = apart(found.exact, problem.centre),
    taylor = apart(found.taylor, problem.centre), erm = apart(frm.fit(problem.model, data).model, problem.centre),
  }
end

---@param run Run
local function setup(run)
  local problem = pose(run.knobs)
  run.sweep = frm.sweep {
    name = "projection", seeds = SEEDS[run.knobs.size], trial = function(_, rng) return trial(problem, rng) end,
  }
  run.problem = problem
  run.data = problem.source:sample(run.rng)
  run.searches = {}
  run.dots = draw_parameters(run.rng:child "dots", DOTS, run.knobs.spread)
  for risk in pairs(RISKS) do run.searches[risk] = start_search(risk, problem.model, run.data) end
end

---@param run Run
---@return Figure
local function parameter_space(run)
  local problem = run.problem
  local reach = 3.5 * run.knobs.spread
  local b = frm.linspace(1 - reach, 1 + reach, CELLS)
  local c = frm.linspace(-reach, reach, CELLS)
  local functions = run:keep("plane", { run.knobs.model, reach }, function()
    local points = frm.panes.plane(b, c)
    return functions_of(problem.model, { b = points:column(1), c = points:column(2) })
  end)
  local exponents = (functions - run.searches.exact.model(GRID):flatten()):square():mean(2) / problem.variance
  local figure = frm.figure {
    title = "Parameter space", x = "b", y = "c",
    { kind = "contour", x = b, y = c, z = exponents:reshape { CELLS, CELLS }, levels = { 0.25, 1, 4 },
      filled = true, color = "adaptive", label = "Q" },
    { kind = "points", x = run.dots.b, y = run.dots.c, color = "text", label = "P" },
  }
  for _, risk in ipairs { "taylor", "exact" } do
    local search = run.searches[risk]
    local style = STYLES[risk]
    figure:add { kind = "line", x = search.b, y = search.c, color = style.color, label = style.label }
  end
  return figure:add {
    kind = "points", x = { problem.centre.params.b:item() }, y = { problem.centre.params.c:item() }, color = "accent",
    marker = "cross", label = "projection",
  }
end

---@param run Run
---@return Figure
local function profile(run)
  local centre = run.problem.centre
  local figure = frm.figure { title = "Risks", note = "through the projection", x = "b", y = "risk" }
  local slopes = (centre.params.b + frm.linspace(-1, 1, 15) * run.knobs.spread):totable()
  for _, risk in ipairs { "taylor", "exact" } do
    local values = run:keep(risk, { run.data }, function()
      return frm.lists.map(slopes, function(b) return RISKS[risk](centre:with { b = b }, run.data) end)
    end)
    figure:add { kind = "line", x = slopes, y = values, color = STYLES[risk].color, label = STYLES[risk].label }
  end
  return figure
end

return frm.scene {
  name = "projection",
  title = "fitting a bell to an odd shape, exactly and by Taylor (figure 5)",
  pace = 8,
  lesson = { [[
    The rows' parameters come from a crescent, and FRM fits a bell to it. The exact risk integrates over every
    function that fits a row; the usual one is its Taylor approximation. Compare where the two end.]] },
  knobs = {
    { name = "model", default = "curve", choices = { "curve", "line" }, help = "exp(b x) + c, or b x + c" },
    { name = "spread", default = 0.4, min = 0.1, max = 1, step = 0.1, help = "the size of P" },
    { name = "size", default = "small", choices = { "small", "paper" }, help = "10 draws of 200 rows, or 100" },
  },
  setup = setup,
  step = function(run)
    for _, search in pairs(run.searches) do search.advance() end
    return run.step >= SEARCH_STEPS
  end,
  work = function(run) return run.sweep:advance() end,
  notes = function(run) return { run.sweep:progress() } end,
  results = function(run)
    local function mean(field) return run.sweep:mean(field).mean end
    return { from_projection = { exact = mean "exact", taylor = mean "taylor", erm = mean "erm" }, gap = mean "gap" }
  end,
  claims = function(run)
    return {
      claims.below("Eq. 9 ends near Eq. 7: distance, over P's spread", CLOSE, run.sweep:mean "gap"),
      claims.below("Eq. 7 ends nearer the projection than ERM: ratio", 1, run.sweep:ratio { "exact", "erm" }),
    }
  end,
  caption = "Q cannot take P's shape, and need not: only its centre predicts. For a line the two risks are equal.",
  panes = { { name = "parameters", draw = parameter_space }, { name = "risks", draw = profile } },
}
