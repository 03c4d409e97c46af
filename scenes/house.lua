-- Every house has its own price per square metre and its own offset: y = slope * x + offset.
-- ERM assumes that only the offset varies. FRM lets the whole line vary, so it expects a villa to
-- lie far from the average line, and trusts it less. Adaptive FRM learns from the houses which is so.
local frm = require "frm"
local Curves = require "frm.scene.panes.curves"
local Descent = require "house.descent"
local draws = require "frm.scene.panes.draws"
local edits = require "frm.scene.panes.edits"
local fits = require "frm.scene.panes.fits"
local line_noise = require "house.line_noise"
local LineSpace = require "house.line_space"
local tables = require "frm.scene.panes.tables"
local text = require "frm.base.text"

local TRUTH, START = { slope = 3, offset = 50 }, { slope = 1.2, offset = -120 }
local Z_90 = 1.645
local FEW = 120 -- so many houses, at most, get a colour each
local ROWS_TO_COMPARE = 5000000 -- a large table gets fewer splits

local line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}

---@type table<string, fun(rng: Rng, n: integer): Tensor>
local AREAS = {
  villas = function(rng, n) -- every twentieth house, starting with the first
    local villa = ((frm.range(n) - 1) % 20):eq(0)
    return frm.where(villa, rng:uniform({ n }, 400, 500), rng:uniform({ n }, 30, 150))
  end,
  uniform = function(rng, n) return rng:uniform({ n }, 30, 150) end,
  ["log-normal"] = function(rng, n) return frm.exp(rng:normal({ n }, 4.6, 0.6)) end,
}

---@param knobs table
---@return Generator
local function market(knobs)
  return frm.data.fgm {
    model = line, rows = knobs.houses, inputs = AREAS[knobs.areas], mean = TRUTH,
    params = function(rng, n)
      return {
        slope = rng:normal({ n }, TRUTH.slope, knobs.slope_noise),
        offset = rng:normal({ n }, TRUTH.offset, knobs.offset_noise),
      }
    end,
  }
end

---@param knobs table
---@return boolean
local function generated(knobs)
  return knobs.file == ""
end

---@param knobs table
---@param risk string
---@return FitOptions options ERM is FRM with only the offset adapting
local function options_for(knobs, risk)
  local adapt = risk == "erm" and "offset" or knobs.adapt
  return { risk = risk == "erm" and "frm" or risk, adapt = adapt ~= "both" and adapt or nil, quiet = true }
end

---@param run Run
---@param data Dataset
---@return table<string, Fit> fits
---@return table<string, Descent> descents
local function fit_both(run, data)
  local solved, descents = {}, {}
  for _, risk in ipairs(run.risks) do
    local fitter = run:keep(risk, { run.knobs.adapt }, function()
      return frm.fitter(line, options_for(run.knobs, risk))
    end)
    solved[risk] = fitter(data)
    descents[risk] = Descent.new(data, solved[risk].weights, run.start, run.truth and 0 or run.mean_x)
  end
  return solved, descents
end

local squared_error = frm.compile(function(model, x, y) return frm.mse(model(x), y) end)

---@param run Run
local function record_errors(run)
  for _, risk in ipairs(run.risks) do
    local model = line:with(run.tested[risk]:params())
    run.curves:record(risk, run.step, squared_error(model, run.train.x, run.train.y):item(),
      squared_error(model, run.test.x, run.test.y):item())
  end
end

---@param run Run
local function setup(run)
  local knobs = run.knobs
  local houses = generated(knobs) and market(knobs) or nil
  run.original = tables.read(run) or market(knobs):sample(run.seed)
  run.risks = { "erm", "frm", knobs.adaptive and "adaptive" or nil }
  run.points = edits.apply(run.original, knobs.edits)
  run.model, run.houses, run.data, run.truth = line, houses, run.points.data, houses and TRUTH
  run.x_name, run.y_name = houses and "area" or run.original.x_names[1], houses and "price" or run.original.y_names[1]
  run.mean_x, run.start = run.data.x:mean():item(), START

  if houses then
    local x = houses:draw_inputs(run.rng:child "test", 1000)
    run.train, run.test = run.data, frm.dataset { x = x, y = houses:truth(x) }
  else
    -- A table gets a window about its own least-squares line, and holds rows out for the curves.
    local plain = frm.fit(line, run.original, { quiet = true })
    local height, slope = run.original.y:mean():item(), plain.params.slope:item()
    local noise = math.max(math.sqrt(plain.error), 1e-3 * run.original.y:std():item(), 1e-9 * math.abs(height), 1e-100)
    run.around = { slope = slope, height = height, across = noise / run.original.x:std():item(), up = noise }
    run.start = { slope = slope - 0.9 * run.around.across }
    run.start.offset = height - 0.8 * noise - run.start.slope * run.mean_x
    run.train, run.test = run.data:split(0.8, run.rng:child "test")
  end
  run.fits, run.descents = fit_both(run, run.data)
  run.fit, run.tested = run.fits.frm, houses and run.descents or select(2, fit_both(run, run.train))
  run.curves = Curves.new()
  record_errors(run)

  local inputs = {
    run.seed, knobs.adapt, knobs.adaptive, knobs.houses, knobs.areas, knobs.slope_noise, knobs.offset_noise,
    knobs.seeds, table.unpack(tables.settings(knobs)),
  }
  run.comparison = run:keep("comparison", inputs, function()
    local seeds = houses and knobs.seeds or math.min(knobs.seeds, math.max(20, ROWS_TO_COMPARE // #run.original))
    local options = { seeds = seeds, seed = run.seed, adapt = options_for(knobs, "frm").adapt, risks = run.risks }
    return frm.comparison(line, houses or run.original, options)
  end)
end

---@param run Run
---@return boolean converged
local function step(run)
  local converged = true
  for _, risk in ipairs(run.risks) do
    converged = run.descents[risk]:step() and converged
    if run.tested ~= run.descents then converged = run.tested[risk]:step() and converged end
  end
  record_errors(run)
  return converged
end

---@param run Run
---@param risk string
---@return Tensor covariance of a house's offset and slope, under the method's assumption
local function assumed_noise(run, risk)
  if risk == "adaptive" then return line_noise.of_adaptive(run.fits.adaptive, run.fit, run.knobs.adapt) end
  return line_noise.of_frm(run.fits[risk], risk == "erm" and "offset" or run.knobs.adapt)
end

---@param run Run
---@param risk string
---@param row integer
---@return { slope: Tensor, offset: Tensor } params the nearest line through that house
local function adaptation(run, risk, row)
  return line_noise.adaptation(run.fits[risk], assumed_noise(run, risk), run.data.x[row]:item(), run.data.y[row]:item())
end

---@param run Run
---@return string risk the one whose contours are drawn
local function focus(run)
  return run.fits[run.knobs.contour] and run.knobs.contour or "frm"
end

---@param run Run
---@return Figure
local function draw_data(run)
  local window, row = run.points.window, edits.selected_row(run)
  local shown, grid = fits.thinned(run.data), frm.linspace(window.left, window.right, 61):unsqueeze(2)
  local figure = frm.figure {
    title = "Data", note = #shown < #run.data and ("%d of %d rows"):format(#shown, #run.data) or "90% bands",
    x = { label = run.x_name, min = window.left, max = window.right },
    y = { label = run.y_name, min = window.bottom, max = window.top },
  }
  run.reach = run.reach or {}
  for _, risk in ipairs { "erm", focus(run) == "adaptive" and "adaptive" or "frm" } do -- three bands would be a blur
    run.reach[risk] = run.reach[risk] or run.fits[risk]:deviation(grid) * Z_90
    local fit, middle, reach = run.fits[risk], line:with(run.descents[risk]:params())(grid), run.reach[risk]
    figure:add { kind = "band", x = grid, low = middle - reach, high = middle + reach, color = risk }
    if run.knobs.noise then
      local rng = frm.rng(run.seed):child(risk)
      local x = rng:uniform({ 150, 1 }, window.left, window.right)
      local y = fit:predict(x) + fit:deviation(x) * rng:normal { 150, 1 }
      figure:add { kind = "points", x = x, y = y, color = risk, marker = "dot" }
    end
    if row then
      local y = line:with(adaptation(run, risk, row))(grid)
      figure:add { kind = "line", x = grid, y = y, color = risk, dashed = true, marker = "none", background = true }
    end
  end
  local colors = #shown <= FEW and run.points.ids or nil
  figure:add { kind = "points", x = shown.x, y = shown.y, color = "dim", colors = colors }
  if run.truth then
    figure:add { kind = "line", x = grid, y = line:with(TRUTH)(grid), dashed = true, label = "truth" }
  end
  for _, risk in ipairs(run.risks) do
    local y = line:with(run.descents[risk]:params())(grid)
    figure:add { kind = "line", x = grid, y = y, color = risk, label = text.risk(risk), ghost = true }
  end
  if not row then return figure end
  return figure:add { kind = "points", x = run.data.x[row], y = run.data.y[row], color = "accent", marker = "ring" }
end

---@param run Run
---@return LineSpace
local function parameter_space(run)
  local centred = run.knobs.view == "centred" or (run.knobs.view == "auto" and not run.truth)
  local pivot, around = centred and run.mean_x or 0, run.around
  local slopes, middle, up = { 1, 5 }, TRUTH.offset + TRUTH.slope * pivot, centred and 400 or 200
  if around then
    slopes = { around.slope - 1.2 * around.across, around.slope + 1.2 * around.across }
    middle = around.height - around.slope * (run.mean_x - pivot)
    up = 1.2 * (around.up + around.across * math.abs(run.mean_x - pivot))
  end
  local space = LineSpace.new(pivot, slopes, { middle - up, middle + up })
  for _, risk in ipairs(run.risks) do space:include(run.fits[risk].params) end
  return space
end

---@param run Run
---@return Figure
local function draw_parameters(run)
  local space, data, row, chosen = parameter_space(run), run.data, edits.selected_row(run), run.fits[focus(run)]
  local height = space.pivot == 0 and "offset" or ("%s at mean %s"):format(run.y_name, run.x_name)
  local figure = frm.figure {
    title = "Parameter space", note = text.risk(focus(run)) .. " risk",
    x = { label = "slope", min = space.left, max = space.right },
    y = { label = height, min = space.bottom, max = space.top },
  }
  run.by_area = run.by_area or data.x:flatten():argsort()
  for _, place in ipairs(frm.linspace(1, #data, math.min(run.knobs.lines and 200 or 5, #data)):round():totable()) do
    local house = run.by_area:take { place }
    local color = #data <= FEW and math.floor(run.points.ids:take(house):item()) or 0
    local style = { color = color, background = true, label = #figure == 0 and "a house" or nil }
    figure:add(space:constraints(style, data.x:take(house), data.y:take(house)))
  end
  if run.truth then
    local cloud = run.knobs.noise and run.houses:sample(run.seed, 400) or run.original
    local colors = #cloud <= FEW and frm.range(#cloud) or nil
    figure:add(space:through({ kind = "points", marker = "dot", color = "dim", colors = colors }, cloud.params))
  end
  if not run.knobs.noise then figure:add(space:contours({ color = "dim" }, data.x, chosen.weights, chosen.params)) end
  if row then figure:add(space:constraints({ color = "accent" }, data.x:take { row }, data.y:take { row })) end
  for _, risk in ipairs(run.risks) do
    local fit, descent = run.fits[risk], run.descents[risk]
    if run.knobs.noise then
      figure:add(space:ellipse({ color = risk, marker = "none" }, fit.params,
        line_noise.root(assumed_noise(run, risk))))
    else
      figure:add(space:through({ kind = "line", color = risk, marker = "none", ghost = true, background = row ~= nil },
        { slope = descent.slopes, offset = descent.offsets }))
    end
    if row then
      local own = adaptation(run, risk, row)
      figure:add(space:through({ kind = "line", color = risk, marker = "none" },
        { slope = frm.stack { fit.params.slope, own.slope }, offset = frm.stack { fit.params.offset, own.offset } }))
      figure:add(space:through({ kind = "points", color = risk, marker = "cross" }, own))
    end
  end
  if run.truth then figure:add(space:through({ kind = "points", marker = "plus", label = "truth" }, TRUTH)) end
  for _, risk in ipairs(run.risks) do
    figure:add(space:through({ kind = "points", color = risk, label = text.risk(risk) }, run.descents[risk]:params()))
  end
  return figure
end

---A click selects the house whose line is nearest.
---@param run Run
---@param pointer Pointer
local function point_at_parameters(run, pointer)
  if pointer.action ~= "press" then return end
  local lever = run.data.x - parameter_space(run).pivot
  local cells = (run.data.y - pointer.x * lever - pointer.y):abs()
    / ((lever * pointer.width) ^ 2 + (pointer.height / 2) ^ 2):sqrt()
  edits.select(run, cells:argmin():item())
end

---@param run Run
---@return string
local function caption(run)
  local row = edits.selected_row(run)
  if row then
    return ("%s %s, %s %s: weight 1 in ERM, %s in FRM. × marks its adapted line."):format(run.x_name,
      text.number(run.data.x[row]:item(), 3), run.y_name, text.number(run.data.y[row]:item(), 3),
      text.number(run.fit.weights[row]:item(), 2))
  end
  if run.knobs.noise then return "The lines that each method expects (90%), and houses drawn from them." end
  if focus(run) == "adaptive" then
    local shares = run.fits.adaptive.shares
    return ("Adaptive FRM finds the noise: %.0f%% offset, %.0f%% function, %.0f%% slope."):format(100 * shares.offset,
      100 * shares["function"], 100 * shares.slope)
  end
  if run.fit.notes[1] then return run.fit.notes[1] end
  return ({
    both = "FRM trusts typical houses: its band is narrowest at the mean " .. run.x_name .. ".",
    slope = "Only the slope varies, so FRM trusts the smallest houses most.",
    offset = "Only the offset varies, so FRM is ERM: the two lines coincide.",
  })[run.knobs.adapt]
end

---@param run Run
---@return table
local function results(run)
  local found = { rows = #run.data, comparison = draws.results(run.comparison), truth = run.truth }
  for _, risk in ipairs(run.risks) do
    local fit = run.fits[risk]
    found[risk] = { slope = fit.params.slope:item(), offset = fit.params.offset:item() }
    found[risk].descent = run.descents[risk]:params()
  end
  if found.adaptive then found.adaptive.noise = run.fits.adaptive.shares end
  found.frm.damping, found.frm.rank = run.fit.damping, run.fit.rank
  return found
end

---@param run Run
---@return string
local function report(run)
  local found, rows = results(run), { { "", "", "slope", "offset" } }
  for _, name in ipairs(run.truth and { "truth", table.unpack(run.risks) } or run.risks) do
    local slope, offset = text.number(found[name].slope, 6), text.number(found[name].offset, 6)
    rows[#rows + 1] = { "", name == "truth" and name or text.risk(name), slope, offset }
  end
  return ("%s against %s, %s\n%s\n\n%s"):format(run.y_name, run.x_name, text.count(#run.data, "row"),
    text.table(rows, "ll"), run.comparison)
end

---@param name string a knob
---@param choices any[]
---@return fun(run: Run)
local function toggle(name, choices)
  return function(run) run:set(name, choices[run.knobs[name] == choices[1] and 2 or 1]) end
end

return frm.scene {
  name = "house", title = "every house has its own line",
  lesson = require "house.lesson",
  knobs = tables.knobs {
    { name = "slope_noise", default = 0.8, min = 0, max = 2, step = 0.1, shown = generated,
      help = "the standard deviation of the slopes, whose mean is 3" },
    { name = "offset_noise", default = 20.0, min = 0, max = 200, step = 5, shown = generated,
      help = "the standard deviation of the offsets, whose mean is 50" },
    { name = "houses", default = 20, min = 5, max = 400, step = 5, shown = generated, help = "how many are sold" },
    { name = "areas", default = "villas", choices = { "villas", "uniform", "log-normal" }, shown = generated,
      help = "how areas are spread; villas favour FRM" },
    { name = "adapt", default = "both", choices = { "both", "slope", "offset" },
      help = "what FRM lets each house change" },
    { name = "contour", default = "frm", choices = fits.RISKS, view = true, help = "whose risk the contours show" },
    { name = "view", default = "auto", choices = { "auto", "offset", "centred" }, view = true,
      help = "what is up in parameter space" },
    { name = "lines", label = "all lines", default = false, view = true, help = "every house's line, not five" },
    { name = "noise", default = false, view = true, help = "the noise that each method assumes" },
    { name = "draws", default = false, view = true, shown = false, help = "the many draws in place of the curves" },
    { name = "seeds", default = 1000, min = 10, max = 100000, step = 10, shown = false, help = "how many draws" },
    { name = "adaptive", default = true, shown = false, help = "adaptive FRM, as a third method" },
    edits.EDITS_KNOB, edits.SELECTED_KNOB,
  },
  setup = setup, step = step, caption = caption, results = results, report = report,
  work = function(run) return run.comparison:advance() end,
  notes = function(run) return draws.notes(run.comparison) end,
  panes = {
    { name = "data", draw = draw_data, point = edits.point },
    { name = "parameters", draw = draw_parameters, point = point_at_parameters },
    { name = "training", shown = function(run) return not run.knobs.draws end, draw = function(run)
      return run.curves:figure(run.truth and "tested on the true line" or "20% held out")
    end },
    { name = "draws", shown = function(run) return run.knobs.draws end, draw = function(run)
      return draws.figure(run.comparison)
    end },
  },
  keys = edits.keys("house", {
    { key = "d", help = "the errors over many draws", hint = "draws", action = toggle("draws", { true, false }) },
    { key = "o", help = "the noise each one assumes", hint = "noise", action = toggle("noise", { true, false }) },
    { key = "t", help = "adaptive FRM, the third method", action = toggle("adaptive", { true, false }) },
    { key = "c", help = "whose contours: ERM, adaptive, FRM", action = function(run)
      run:set("contour", ({ frm = "erm", erm = run.knobs.adaptive and "adaptive" })[focus(run)] or "frm")
    end },
    { key = "i", help = "every house's line, or five", action = toggle("lines", { true, false }) },
    { key = "v", help = "centred view, or the offset", action = function(run)
      run:set("view", parameter_space(run).pivot == 0 and "centred" or "offset")
    end },
  }),
}
