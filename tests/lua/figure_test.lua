-- The description of a figure: styles, error bars and annotations.
local core = require "frm.core"
local frm = require "frm"
local t = require "support.test"

local function with(fields)
  local layer = { kind = "points", x = { 1, 2 }, y = { 10, 20 } }
  for name, value in pairs(fields) do layer[name] = value end
  return frm.figure { layer }
end

t.case("error bars are given by their reach or their ends, and the axes hold them", function()
  local figure = with { error = { 1, 5 }, x_error = 0.5 }
  t.close(figure[1].low, { 9, 15 })
  t.close(figure[1].right, { 1.5, 2.5 })
  t.close(core.figure_ranges { figure }, { { 0.5 - 0.08, 2.5 + 0.08, 9 - 0.64, 25 + 0.64 } }) -- 4% more each way
  t.close(core.figure_ranges { with { low = { 9, 15 }, high = { 11, 25 } } }[1][4], 25.64)
end)

t.case("a text's arrow ends at its target, and a copy of the figure has just that one", function()
  local figure = frm.figure { { kind = "text", x = 1, y = 5, text = "here", to = { 3, 4 } } }
  t.equal(figure[1].arrow, true)
  t.close({ figure[1].x[2], figure[1].y[2] }, { 3, 4 })
  t.equal(figure[2].align, "right")
  t.equal(#frm.figure { table.unpack(figure) }, 2)
end)

t.case("a wrong style or error bar is refused by name", function()
  t.fails(function() with { color = "#12345" } end, "layer 1", "six hexadecimal digits")
  t.fails(function() with { style = "doted" } end, "did you mean 'dotted'")
  t.fails(function() with { style = "dotted", dashed = true } end, "not both")
  t.fails(function() with { width = 0 } end, "width must be a number above 0")
  t.fails(function() with { size = 900 } end, "size", "up to 20")
  t.fails(function() with { low = { 1, 2 } } end, "both low and high")
  t.fails(function() with { error = { 1, 2, 3 } } end, "error has shape [3]")
  t.fails(function() with { error = -1 } end, "must not be negative")
  t.fails(function() with { error = 1, low = { 1, 2 }, high = { 3, 4 } } end, "not both")
  t.fails(function() with { kind = "text", x = 1, y = 1, text = "a", to = { 1 } } end, "the y of `to` is missing")
  t.fails(function() frm.figure { legend = "top left" } end, "did you mean 'top-left'")
end)

t.finish()
