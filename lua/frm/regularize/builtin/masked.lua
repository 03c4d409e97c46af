-- Masked self-supervision: g must predict the part of x that h was not shown.
local frm = require "frm"

---@class frm.regularizers
local M = {}

---@param columns integer[]
---@return fun(h: Model, g: Model, x: Tensor, rng: Rng): Tensor loss
local function hiding_columns(columns)
  return function(h, g, x, rng)
    local hidden = x:take(columns, 2)
    local seen = x - hidden:scatter({ columns }, 2, x:shape()[2])
    return frm.squared_error(g(h(seen, rng), rng), hidden)
  end
end

---@param share number
---@return fun(h: Model, g: Model, x: Tensor, rng: Rng): Tensor loss
local function hiding_at_random(share)
  return function(h, g, x, rng)
    local is_hidden = rng:bernoulli(x:shape(), share)
    local guess = g(h(is_hidden:where(0, x), rng), rng)
    if guess:size() ~= x:size() then return frm.mse(guess, x) end -- which fails, and names both shapes
    return frm.squared_error(is_hidden:where(guess, x), x)
  end
end

---The squared error on the hidden inputs alone, which h sees as 0. Either a `share` of them is hidden at
---random (0.25 by default), and the decoder gives a whole row; or the same `columns` always are, and it
---gives just those.
---
---    frm.regularizers.masked(frm.nn.dense(4, 2), { columns = { 1, 2 } })
---@param decoder Model
---@param options? { share?: number, columns?: integer[] }
---@return Regularizer
function M.masked(decoder, options)
  frm.check_value("masked", "the decoder", decoder, "function!")
  options = frm.check_options("masked", options, { share = "fraction", columns = "table" })
  local share = options.share or 0.25
  local columns = options.columns
  local hides_nothing = share == 0 or (columns and #columns == 0)
  local gives_both = columns and options.share
  if hides_nothing or gives_both then frm.fail "masked: give either a share above 0 or a list of columns" end
  return frm.regularizer {
    name = "masked",
    g = decoder,
    loss = columns and hiding_columns(columns) or hiding_at_random(share),
  }
end

return M
