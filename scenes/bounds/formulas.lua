-- The regularization paper's sample sizes for its linear auto-encoder: h and g have d r parameters, and f has r.
-- At best the regularizer fixes h's subspace, which leaves the r^2 parameters of a map within it.
local frm = require "frm"

local formulas = {}

local BITS = 8 -- of each parameter, where Theorem 1 needs a finite class
local POINTS = 40 -- on a curve
local CURVES = {
  { field = "unlabelled", style = { label = "unlabelled", color = "dim", dashed = true } },
  { field = "end_to_end", style = { label = "end to end", color = "erm" } },
  { field = "labelled", style = { label = "regularized", color = "accent" } },
}
local LEMMAS = {
  { number = 7, style = { label = "masked", color = "frm", dashed = true } },
  { number = 6, style = { label = "auto-encoder", color = "accent" } },
}

---@param k table the knobs, some of them replaced
---@return Bound
function formulas.bound(k)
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
function formulas.saved(k, number)
  local spare_inputs = number == 7 and 1 or 0
  if 2 * k.r >= k.d - spare_inputs then return 0 / 0 end
  return frm.bounds["lemma" .. number] { d = k.d, r = k.r, eps = k.eps1, constant = k.C }.saving
end

---@param k table
---@return number share of the labels that the regularizer saves
function formulas.share_saved(k)
  local bound = formulas.bound(k)
  return bound.saving / bound.end_to_end
end

---@param k table
---@return string[] sentences on the theorem, and on Lemma 6
function formulas.describe(k)
  local lemma = "Lemma 6 needs r below d / 2."
  if 2 * k.r < k.d then lemma = tostring(frm.bounds.lemma6 { d = k.d, r = k.r, eps = k.eps1, constant = k.C }) end
  return { tostring(formulas.bound(k)), lemma }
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

---@param run Run
---@param name string the knob that varies
---@param x number[] its values
---@param axis Axis
---@return Figure
local function draw_sizes(run, name, x, axis)
  local here = formulas.bound(run.knobs)
  local figure = frm.figure {
    title = ("%s, by %s"):format(here.name, axis.label),
    note = here.constant and "up to a constant" or ("%d-bit parameters"):format(BITS),
    x = axis, y = { label = "rows that suffice", log = true },
  }
  for _, curve in ipairs(CURVES) do
    local rows = along(run, name, x, function(k) return formulas.bound(k)[curve.field] end)
    figure:add(frm.lists.merge(curve.style, { kind = "line", x = x, y = rows, marker = "none", ghost = true }))
  end
  local value = run.knobs[name]
  return figure:add { kind = "points", x = { value, value }, y = { here.end_to_end, here.labelled }, color = "text" }
end

---@param run Run
---@return Figure
function formulas.draw_by_error(run)
  local errors = frm.linspace(math.log(0.01), math.log(0.49), POINTS):exp():totable()
  return draw_sizes(run, "eps1", errors, { label = "error allowed", log = true })
end

---@param run Run
---@return Figure
function formulas.draw_by_features(run)
  return draw_sizes(run, "r", whole_numbers(1, run.knobs.d), { label = "features" })
end

---@param run Run
---@return Figure
function formulas.draw_lemmas(run)
  local x = whole_numbers(1, (run.knobs.d - 1) // 2)
  local figure = frm.figure { title = "Proven saving", note = "up to a constant", x = "features", y = "labels saved" }
  for _, lemma in ipairs(LEMMAS) do
    local labels = along(run, "r", x, function(k) return formulas.saved(k, lemma.number) end)
    figure:add(frm.lists.merge(lemma.style, { kind = "line", x = x, y = labels, marker = "none", ghost = true }))
  end
  return figure:add { kind = "points", x = { run.knobs.r }, y = { formulas.saved(run.knobs, 6) }, color = "text" }
end

return formulas
