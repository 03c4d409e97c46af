-- The regularization paper's sample sizes for its linear auto-encoder: h and g have d r parameters, and f has r.
-- At best the regularizer fixes h's subspace, which leaves the r^2 parameters of a map within it.
local frm = require "frm"

local BITS = 8 -- of each parameter, where Theorem 1 needs a finite class
local POINTS = 40 -- on a curve

---@param k table the knobs, some of them replaced
---@return Bound
local function bound(k)
  local shared = { eps0 = k.eps0, eps1 = k.eps1, delta = k.delta }
  if k.theorem ~= 1 then shared.constant = k.C end
  local counts = { f = k.r, g = k.d * k.r, h = k.d * k.r, pruned = k.r * k.r }
  if k.theorem == 5 then -- a VC dimension is taken to be the number of parameters
    return frm.bounds.theorem5(frm.lists.merge(shared,
      { gh = counts.g + counts.h, fh = counts.f + counts.h, pruned = counts.f + counts.pruned }))
  end
  for name, count in pairs(counts) do
    shared[name] = k.theorem == 1 and count * BITS * math.log(2) or frm.bounds.ball(count)
  end
  return frm.bounds["theorem" .. k.theorem](shared)
end

---@param k table
---@param number 6|7
---@return number labels saved; NaN outside the lemma's condition
local function saved(k, number)
  local spare_inputs = number == 7 and 1 or 0
  if 2 * k.r >= k.d - spare_inputs then return 0 / 0 end
  return frm.bounds["lemma" .. number] { d = k.d, r = k.r, eps = k.eps1, constant = k.C }.saving
end

---@param first integer
---@param last integer
---@return integer[] at most POINTS of them, evenly spread
local function whole_numbers(first, last)
  return frm.lists.map(frm.linspace(first, last, math.min(POINTS, last - first + 1)):round():totable(), math.floor)
end

---@param run Run
---@param name string the knob that varies
---@param values number[]
---@param measure fun(k: table): number
---@return number[]
local function along(run, name, values, measure)
  return frm.lists.map(values, function(value) return measure(frm.lists.merge(run.knobs, { [name] = value })) end)
end

local CURVES = {
  { field = "unlabelled", label = "unlabelled", color = "dim", dashed = true },
  { field = "end_to_end", label = "end to end", color = "erm" },
  { field = "labelled", label = "regularized", color = "accent" },
}

---@param name string
---@param values fun(k: table): number[]
---@return Pane
local function sizes_pane(name, values)
  return { name = "sizes-" .. name, draw = function(run)
    local x = values(run.knobs)
    local here = bound(run.knobs)
    local figure = frm.figure {
      title = here.name, note = here.constant and "up to a constant" or ("%d-bit parameters"):format(BITS),
      x = { label = name, log = name == "eps1" }, y = { label = "rows", log = true },
    }
    for _, curve in ipairs(CURVES) do
      figure:add {
        kind = "line", x = x, y = along(run, name, x, function(k) return bound(k)[curve.field] end),
        label = curve.label,
        color = curve.color, dashed = curve.dashed, marker = "none", ghost = true,
      }
    end
    return figure:add { kind = "points", x = { run.knobs[name], run.knobs[name] },
      y = { here.end_to_end, here.labelled }, color = "text" }
  end }
end

---@param run Run
---@return Figure
local function draw_lemmas(run)
  local x = whole_numbers(1, (run.knobs.d - 1) // 2)
  local figure = frm.figure { title = "Labels saved", note = "up to a constant", x = "r", y = "labels" }
  for _, number in ipairs { 7, 6 } do
    figure:add {
      kind = "line", x = x, y = along(run, "r", x, function(k) return saved(k, number) end), label = "Lemma " .. number,
      color = number == 6 and "accent" or "frm", dashed = number == 7, marker = "none", ghost = true,
    }
  end
  return figure:add { kind = "points", x = { run.knobs.r }, y = { saved(run.knobs, 6) }, color = "text" }
end

---@param run Run
---@return string[]
local function describe(run)
  local k = run.knobs
  local here = bound(k)
  local lemma = "Lemma 6 needs r below d / 2."
  if 2 * k.r < k.d then lemma = tostring(frm.bounds.lemma6 { d = k.d, r = k.r, eps = k.eps1, constant = k.C }) end
  return { ("%.0f%% fewer labels"):format(100 * here.saving / here.end_to_end), tostring(here), lemma }
end

return frm.scene {
  name = "bounds",
  title = "sample sizes with and without a regularizer (Theorems 1 to 5)",
  lesson = { [[
    The theorems say how many rows suffice for an error eps1, with and without a regularizer. Labels are saved
    because fewer representations are left, and unlabelled rows pay for that. Turn r towards d, and the saving
    goes.]] },
  knobs = {
    { name = "theorem", default = 2, choices = { 1, 2, 3, 4, 5 },
      help = "1: finite; 2: covering numbers; 3: another domain; 4: no label noise; 5: VC dimension" },
    { name = "d", default = 100, min = 10, max = 1000, step = 10, help = "inputs" },
    { name = "r", default = 30, min = 1, max = 500, step = 1, help = "features; at most d" },
    { name = "eps0", default = 0.1, min = 0.01, max = 0.49, step = 0.01, help = "precision of the regularizer's loss" },
    { name = "eps1", default = 0.1, min = 0.01, max = 0.49, step = 0.01, help = "the excess error" },
    { name = "delta", default = 0.05, min = 0.001, max = 0.5, log = true, help = "the chance of failure" },
    { name = "C", default = 1, min = 0.01, max = 100, log = true, help = "the constant that the paper leaves open" },
  },
  setup = function(run)
    if run.knobs.r > run.knobs.d then frm.fail("r is %d, but it must be at most d, %d", run.knobs.r, run.knobs.d) end
  end,
  panes = {
    sizes_pane("eps1", function() return frm.linspace(math.log(0.01), math.log(0.49), POINTS):exp():totable() end),
    sizes_pane("r", function(k) return whole_numbers(1, k.d) end),
    { name = "lemmas", draw = draw_lemmas },
  },
  notes = describe,
  report = function(run) return table.concat(describe(run), "\n", 2) end,
  results = function(run)
    return frm.lists.merge(bound(run.knobs), { lemma6 = saved(run.knobs, 6), lemma7 = saved(run.knobs, 7) })
  end,
  caption = "These are upper bounds: they say that so many rows suffice, not that they are needed.",
}
