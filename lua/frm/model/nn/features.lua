-- Fixed features of x [rows, inputs]. With a dense layer after them, the model is linear in its
-- parameters, so one QR solve fits it.
local check = require "frm.base.check"
local create = require "frm.tensor.create"
local model = require "frm.model"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"

---@class frm.nn
local M = {}

---Each term of the next degree is an earlier term times an input, no lower than the term's highest.
---@param highest integer[] the highest input in each term of one degree
---@param inputs integer
---@return integer[] parents the earlier term of each new one
---@return integer[] factors its input, which is now the highest
local function next_terms(highest, inputs)
  local parents = {}
  local factors = {}
  for parent, first in ipairs(highest) do
    for input = first, inputs do
      table.insert(parents, parent)
      table.insert(factors, input)
    end
  end
  return parents, factors
end

---Every product of inputs up to a total degree, the constant aside: for two, x, y, xx, xy, yy.
---
---    frm.nn.polynomial(2) { { 2, 3 } }
---@param degree integer
---@return Model
function M.polynomial(degree)
  check.value("frm.nn.polynomial", "the degree", degree, "count!")
  return model.fixed(function(x)
    local inputs = x:shape()[2]
    local terms = { x }
    local highest = create.range(inputs):totable()
    for power = 2, degree do
      local parents, factors = next_terms(highest, inputs)
      terms[power] = terms[power - 1]:take(parents, 2) * x:take(factors, 2)
      highest = factors
    end
    return reshaping.concat(terms, 2)
  end)
end

---The sines, then the cosines, of the first `count` harmonics of each input: 2 * count for each.
---
---    frm.nn.fourier(2, 1) { { 0.125 } }
---@param count integer
---@param period? number 2 pi by default
---@return Model
function M.fourier(count, period)
  check.value("frm.nn.fourier", "the count", count, "count!")
  check.value("frm.nn.fourier", "the period", period, "positive")
  local fundamental = period and 2 * math.pi / period or 1
  local frequencies = create.range(count) * fundamental
  return model.fixed(function(x)
    local angles = (x:unsqueeze(-1) * frequencies:astype(x:dtype())):reshape { #x, -1 }
    return reshaping.concat({ angles:sin(), angles:cos() }, 2)
  end)
end

---exp(-|x - c|^2 / (2 width^2)) for each centre c; with `normalize`, scaled to sum to 1.
---
---    frm.nn.rbf(frm.linspace(0, 1, 3), 0.5) { { 0 } }
---@param centres Array [count, inputs]
---@param width number
---@param options? { normalize?: boolean }
---@return Model
function M.rbf(centres, width, options)
  check.value("frm.nn.rbf", "the centres", centres, "array!")
  check.value("frm.nn.rbf", "the width", width, "positive!")
  options = check.options("frm.nn.rbf", options, { normalize = "boolean" })
  centres = model.as_rows(centres)
  return model.fixed(function(x)
    if x:rank() ~= 2 or x:shape()[2] ~= centres:shape()[2] then
      check.fail("rbf: centres of shape %s cannot take shape %s", text.shape(centres:shape()), text.shape(x:shape()))
    end
    local squared_distances = (x:unsqueeze(2) - centres:astype(x:dtype())):square():sum(3)
    local exponents = squared_distances / (-2 * width ^ 2)
    if options.normalize then return exponents:softmax() end
    return exponents:exp()
  end)
end

return M
