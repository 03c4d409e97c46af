-- poly(x, n): the powers of x, or R's orthogonal polynomials, which span the same curves with less rounding.
local arithmetic = require "frm.data.terms.arithmetic"
local reshaping = require "frm.tensor.reshaping"
local syntax = require "frm.data.terms.syntax"

local polynomial = {}

local HIGHEST_DEGREE = 20
local FIRST_LOOK = 1000 -- rows, which nearly always show enough different values

---@param call TermNode
---@return integer degree
---@return boolean raw
function polynomial.settings(call)
  local settings = syntax.settings(call, { "degree", "raw" })
  local degree = settings.degree and settings.degree.kind == "number" and math.tointeger(settings.degree.value)
  if not degree or degree < 1 or degree > HIGHEST_DEGREE then
    syntax.fail(settings.degree or call, "poly() takes a degree from 1 to %d, as in poly(age, 2)", HIGHEST_DEGREE)
  end
  local raw = settings.raw ~= nil and syntax.truth(settings.raw)
  if raw == nil then syntax.fail(settings.raw, "raw is TRUE or FALSE") end
  return degree --[[@as integer]], raw == true
end

---@param x Tensor [rows, 1]
---@param degree integer
---@return Tensor powers [rows, degree]
function polynomial.powers(x, degree)
  local powers = { x }
  for power = 2, degree do powers[power] = powers[power - 1] * x end
  return reshaping.concat(powers, 2)
end

---@param x Tensor [rows, 1]
---@return number count of its different values
local function count_distinct(x)
  if #x == 1 then return 1 end
  local sorted = x:flatten():sort()
  return sorted:slice(1, 2):ne(sorted:slice(1, 1, #x - 1)):sum():item() + 1
end

---Each polynomial is (x - centre) times the last, less a multiple of the one before, and has length 1 on the fitted
---rows. The first is constant.
---@param x Tensor [rows, 1]
---@param degree integer
---@param constants number[] a length, then a centre and a length for each degree; those that it lacks come from x
---@return Tensor columns [rows, degree]
local function recur(x, degree, constants)
  constants[1] = constants[1] or math.sqrt(#x)
  local before, last, columns = x * 0, x * 0 + 1 / constants[1], {}
  for k = 1, degree do
    constants[2 * k] = constants[2 * k] or (x * last:square()):sum():item()
    local unscaled = (x - constants[2 * k]) * last - before * constants[2 * k - 1]
    constants[2 * k + 1] = constants[2 * k + 1] or unscaled:norm():item()
    before, last = last, unscaled / constants[2 * k + 1]
    columns[k] = last
  end
  return reshaping.concat(columns, 2)
end

---@param call TermNode
---@param x Tensor [rows, 1]
---@param degree integer
---@param rows TermRows
---@return Tensor columns [rows, degree]
function polynomial.orthogonal(call, x, degree, rows)
  local columns
  local constants = arithmetic.constants(call, rows, 2 * degree + 1, function()
    if count_distinct(x:slice(1, 1, math.min(#x, FIRST_LOOK))) <= degree and count_distinct(x) <= degree then
      syntax.fail(call, "a polynomial of degree %d needs %d different values, and %s has %d", degree, degree + 1,
        syntax.spell(call[1]), count_distinct(x))
    end
    local learned = {}
    columns = recur(x, degree, learned)
    return learned
  end)
  return columns or recur(x, degree, constants)
end

return polynomial
