-- Batches of rows that are about as long as each other, so that little of a step is spent on padding.
local check = require "frm.base.check"
local core = require "frm.core"
local text = require "frm.base.text"

---@class Buckets
---@field widths integer[] to which a batch may be cut, the widest first
---@field private needed Tensor each row's length, rounded up to one of those
---@field private batch integer
---@field private rng Rng
---@field private pass? integer the pass over the rows that `order` is for
---@field private order Tensor [batches, batch]
local Buckets = {}
Buckets.__index = Buckets

local MOST_WIDTHS = 32 -- each needs a program of its own

---@param where string
---@param lengths_of fun(x: Tensor): Array
---@param x Tensor
---@return Tensor lengths
local function measure(where, lengths_of, x)
  if x:rank() < 2 then check.fail("%s: lengths needs rows that are lists, and these are single numbers", where) end
  local given = lengths_of(x)
  check.value(where, "what lengths returns", given, "array!")
  local lengths = core.tensor(given):astype("f64"):flatten()
  if #lengths ~= #x then
    check.fail("%s: lengths returned %s for %s", where, text.count(#lengths, "number"), text.count(#x, "row"))
  end
  local padded = x:shape()[x:rank()]
  local is_possible = lengths:ge(1) * lengths:le(padded) * lengths:eq(lengths:round())
  local row = is_possible:argmin():item()
  if is_possible[row]:item() == 0 then
    check.fail("%s: lengths gives %s for row %d, but a length is a whole number from 1 to %d", where,
      text.number(lengths[row]:item()), row, padded)
  end
  return lengths
end

---@param where string
---@param lengths_of fun(x: Tensor): Array
---@param x Tensor padded along its last axis
---@param batch integer
---@param rng Rng
---@return Buckets
function Buckets.new(where, lengths_of, x, batch, rng)
  local lengths = measure(where, lengths_of, x)
  local longest = lengths:max():item()
  local spacing = math.ceil(longest / MOST_WIDTHS)
  local needed = ((lengths / spacing):ceil() * spacing):minimum(longest)
  local widths = {}
  for _, width in ipairs(needed:take((-needed):argsort()):totable()) do
    if width ~= widths[#widths] then table.insert(widths, math.tointeger(width)) end
  end
  return setmetatable({ widths = widths, needed = needed, batch = batch, rng = rng }, Buckets)
end

---As with any batches, a pass leaves out a few rows at random, which would not fill a batch.
---@private
---@param pass integer
function Buckets:shuffle(pass)
  local rng = self.rng:child(pass)
  local batches = #self.needed // self.batch
  local chosen = rng:permutation(#self.needed):slice(1, 1, batches * self.batch)
  local by_width = chosen:take(self.needed:take(chosen):argsort())
  self.order = by_width:reshape({ batches, self.batch }):take(rng:permutation(batches))
  self.pass = pass
end

---@param steps integer taken so far
---@return Tensor rows of the next step
---@return integer width that holds them all
function Buckets:at(steps)
  local batches = #self.needed // self.batch
  if self.pass ~= steps // batches then self:shuffle(steps // batches) end
  local rows = self.order[steps % batches + 1]
  return rows, math.floor(self.needed:take(rows):max():item())
end

return Buckets
