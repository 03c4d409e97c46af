-- The description of a figure: styles, error bars and annotations.
local core = require "frm.core"
local frm = require "frm"
local numbers_of = require "frm.figure.numbers"
local shell = require "support.shell"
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

local function printed(figure, width, height)
  return core.figure_text({ figure }, { width = width, height = height })
end

local function highest_tick(axis, values, height)
  local highest = 0
  local lines = printed(frm.figure { y = axis, { kind = "points", x = { 1, 2 }, y = values } }, 40, height)
  for tick in ("\n" .. lines):gmatch "\n *([%d.]+) ?[^%d. ]" do highest = math.max(highest, tonumber(tick)) end
  return highest
end

t.case("an axis with limits follows the data, but margins, error bars and bands stop at the limits", function()
  local function range(layer)
    return core.figure_ranges({ frm.figure { y = { within = { 0, 100 } }, layer } })[1]:slice(1, 3)
  end
  t.close(range { kind = "points", x = { 1, 2 }, y = { 50, 75 } }, { 49, 76 })
  t.close(range { kind = "line", x = { 1, 2 }, y = { 80, 80 } }, { 36.8, 100 }) -- a flat line gets half its size
  t.close(range { kind = "points", x = { 1, 2 }, y = { 5, 95 }, error = 30 }, { 0, 100 })
  t.close(range { kind = "band", x = { 1, 2 }, low = { -40, 9 }, high = { 130, 20 } }, { 0, 100 })
  t.fails(function() frm.figure { x = { within = { 100, 0 } } } end, "axis x", "the lower one first")
  t.fails(function() frm.figure { x = { within = { "0" } } } end, "two numbers")
end)

t.case("in characters, no tick lies past an axis's limits or its given end", function()
  local unlimited = 0
  for height = 8, 40 do
    for _, low in ipairs { 0, 80 } do
      t.between(highest_tick({ within = { 0, 100 } }, { low, 100 }, height), 50, 100)
      t.between(highest_tick({ min = low, max = 100 }, { low, 100 }, height), 50, 100)
      unlimited = math.max(unlimited, highest_tick({}, { low, 100 }, height))
    end
  end
  t.between(unlimited, 101, 200)
end)

local function prose(...)
  return frm.figure(frm.lists.map({ ... }, function(words) return { kind = "paragraph", text = words } end))
end

local function prose_lines(figure, height)
  return (printed(figure, 20, height):gsub("\n ", "|"):gsub("\n", "|"):gsub("^ ", ""):gsub("…", "~"))
end

t.case("paragraphs break between words, and say where they were cut", function()
  local figure = prose("one two three four\tfive\nsix", "", ("x"):rep(25), "seven")
  t.equal(prose_lines(figure, 7), "one two three four|five six||xxxxxxxxxxxxxxxxxx|xxxxxxx|seven||")
  figure:add { kind = "paragraph", text = "eight" }
  t.contains(prose_lines(figure, 6), "|xxxxxxx|seven~|")
  t.fails(function() figure:add { kind = "line", x = { 1 }, y = { 1 } } end, "layer 6", "cannot have other layers")
end)

t.case("a paragraph stays text in the terminal, in gnuplot and in CSV", function()
  local marker = shell.folder() .. "/ran"
  local figure = prose(("=1 `touch %s` \27[2J"):format(marker), '"; system "false" @a_b^2 <b>')
  t.lacks(printed(figure, 80, 6), "\27")
  t.contains(shell.read(figure:save(shell.folder() .. "/words.svg")), "`touch", "@a_b^2", "&lt;b")
  t.equal(frm.files.kind(marker), nil)
  t.contains(numbers_of(figure), "1,paragraph,'=1 `touch")
end)

t.finish()
