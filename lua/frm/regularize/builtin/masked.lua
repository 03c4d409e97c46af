-- Masked self-supervision: g must predict the part of x that h was not shown.
local check = require "frm.base.check"
local common = require "frm.regularize.builtin.common"
local frm = require "frm"

---@class frm.masked
local M = {}

---The squared error on the hidden inputs alone, which h sees as 0. Either a `share` of them is hidden at
---random (0.25 by default), and the decoder gives a whole row; or the same `columns` always are, and it
---gives just those.
---
---    frm.regularizers.masked(frm.nn.dense(4, 2), { columns = { 1, 2 } })
---@param decoder Model
---@param options? { share?: number, columns?: integer[] }
---@return Regularizer
function M.masked(decoder, options)
  check.value("masked", "the decoder", decoder, "function!")
  options = check.options("masked", options, { share = "fraction", columns = "table" })
  local share, columns = options.share or 0.25, options.columns
  if share == 0 or columns and (options.share or #columns == 0) then
    check.fail "masked: give either a share above 0 or a list of columns"
  end
  return frm.regularizer {
    name = "masked", g = decoder,
    loss = function(h, g, x, rng)
      if columns then
        local hidden = x:take(columns, 2)
        return common.squared_error(g(h(x - hidden:scatter({ columns }, 2, x:shape()[2]), rng), rng), hidden)
      end
      local hidden = rng:bernoulli(x:shape(), share)
      local guess = g(h(hidden:where(0, x), rng), rng)
      if guess:size() ~= x:size() then return frm.mse(guess, x) end -- which names both shapes
      return common.squared_error(hidden:where(guess, x), x)
    end,
  }
end

return M
