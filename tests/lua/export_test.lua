-- Figures for a paper, drawn by gnuplot and read back.
local core = require "frm.core"
local exported = require "support.exported"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local RED, BLUE, GREEN = 0xFF0000, 0x0000FF, 0x00C000
local UNIT = { min = 0, max = 10 }

local function saved(figure, name, options)
  return figure:save(shell.folder() .. "/" .. name, options)
end

local function level_line(y, fields)
  return frm.lists.merge({ kind = "line", x = { 1, 9 }, y = { y, y } }, fields)
end

local PLAIN = frm.figure { title = "Title", x = "across", level_line(1, { color = "#FF0000", label = "red" }) }

-- The place and size in pixels of each text in an SVG.
local function texts_of(path)
  local texts = {}
  local pattern = 'translate%(([%d.]+),([%d.]+)%)[^>]-font%-size="([%d.]+)"[^>]*>%s*<text>([^<]*)<'
  for x, y, size, words in shell.read(path):gmatch(pattern) do
    texts[words] = { x = tonumber(x), y = tonumber(y), size = tonumber(size) }
  end
  return texts
end

t.case("a picture has the size that was asked for, in each format and unit", function()
  local function png_size(options)
    local png = shell.read(saved(PLAIN, "a.png", options))
    local width, height = (">I4I4"):unpack(png, 17)
    return { width, height, png:find "pHYs" and (">I4"):unpack(png, png:find "pHYs" + 4) * 0.0254 or 0 }
  end
  t.close(png_size(), { 1100, 740, 0 })
  t.close(png_size { width = 900 }, { 900, 605, 0 })
  t.close(png_size { width = "2in", height = "25.4mm" }, { 600, 300, 300 }, 1e-4)
  t.close(png_size { width = "72pt", height = "150px", dpi = 200 }, { 200, 150, 200 }, 1e-4)
  t.contains(shell.read(saved(PLAIN, "a.svg", { width = "5.08cm", height = "1in" })), 'width="192" height="96"')
  local pdf = saved(PLAIN, "a.pdf", { width = "3in", height = "2in" })
  local _, unpacked = shell.run("", "python3", "-c", [[
import re, sys, zlib
pdf = open(sys.argv[1], "rb").read()  # newer versions of Cairo compress the page's description
print(pdf, [zlib.decompressobj().decompress(pdf[found.end():]) for found in re.finditer(rb"stream\n(?=x)", pdf)])
]], pdf)
  t.contains(unpacked, "/MediaBox [ 0 0 216 144 ]")
end)

t.case("text has its size in points, whatever the format and the resolution", function()
  t.close(texts_of(saved(PLAIN, "a.svg", { width = "8cm", font_size = 9 })).across.size, 9 * 96 / 72)
  t.close(texts_of(saved(PLAIN, "a.svg", { width = "8cm" })).across.size, 8 * 96 / 72, 1e-3)
  t.contains(shell.read(saved(PLAIN, "a.svg", { font = "DejaVu Serif" })), 'font-family="DejaVu Serif"')
  local letter = frm.figure { { kind = "text", x = 1, y = 1, text = "H", color = "#FF0000", size = 3 } }
  for _, dpi in ipairs { 100, 200 } do
    local box = exported.png(saved(letter, "a.png", { width = "2in", dpi = dpi, font_size = 9 })):find(RED)
    t.close(box.bottom - box.top + 1, 0.729 * 3 * 9 * dpi / 72, 0.08) -- DejaVu's capitals are 0.729 em high
  end
end)

t.case("lines have their colours, patterns and widths", function()
  local figure = frm.figure { x = UNIT, y = UNIT,
    level_line(2, { color = "#FF0000", style = "dashed", width = 2 }),
    level_line(5, { color = "#0000FF", style = "dotted", width = 2 }),
    level_line(8, { color = "#00C000", width = 4 }) }
  local picture = exported.png(saved(figure, "a.png", { width = 400, font_size = 13 }))
  t.equal(#picture:dashes(GREEN), 1)
  t.between(picture:dashes(RED)[2], 14, 20)
  t.between(picture:dashes(BLUE)[2], 3, 7)
  t.between(picture:find(GREEN).bottom - picture:find(GREEN).top + 1, 9, 11)
end)

t.case("error bars and arrows end where their numbers say", function()
  local function drawn(layer, y_axis)
    local figure = frm.figure { x = UNIT, y = y_axis or UNIT, layer,
      { kind = "points", x = { 2, 8 }, y = { 1, 9 }, color = "#0000FF", marker = "dot" } }
    local picture = exported.png(saved(figure, "a.png", { width = 400 }))
    return picture:find(RED), picture:find(BLUE)
  end
  local point = { kind = "points", x = 5, y = 4, color = "#FF0000" }
  local bars, corners = drawn(frm.lists.merge(point, { low = 1, high = 9, x_error = 3 }))
  for _, side in ipairs { "left", "right", "top", "bottom" } do t.between(bars[side] - corners[side], -2, 2) end

  bars, corners = drawn(frm.lists.merge(point, { error = 5 }), { log = true, min = 0.5, max = 10 })
  t.between(bars.top - corners.top, -2, 2)
  t.between(bars.bottom - corners.bottom, 20, 60) -- below zero, so on to the axis

  local arrow
  arrow, corners = drawn { kind = "text", x = 5, y = 9, text = "", to = { 8, 9 }, color = "#FF0000", width = 1 }
  t.between(arrow.right - corners.right, -5, 1)
  t.between(arrow.bottom - arrow.top + 1, 4, 9) -- the head, on a line of under 2 pixels
end)

t.case("a filled contour shades what is below each level: islands, holes and the grid's edge", function()
  local x = frm.linspace(-4, 4, 41)
  local radius = (x:unsqueeze(1) ^ 2 + x:unsqueeze(2) ^ 2):sqrt()
  local function height(r) return math.min(math.abs(r - 2), math.abs(r - 5.4)) end -- a ring, and the corners
  local z = frm.minimum((radius - 2):abs(), (radius - 5.4):abs())
  for _, reach in ipairs { 4, 2 } do -- whole, and cut by the axes
    local axis = { min = -reach, max = reach }
    local figure = frm.figure { x = axis, y = axis,
      { kind = "contour", x = x, y = x, z = z, levels = { 0.5, 1 }, filled = true, color = "#00C000" },
      { kind = "points", x = { -1.5, 1.5 }, y = { -1.5, 1.5 }, color = "#FF0000", marker = "dot" } }
    local picture = exported.png(saved(figure, "a.png", { width = 360, height = 360 }))
    local marks = picture:find(RED)
    for _, along in ipairs { 0.25, 0.88, 1.3, 1.93, 2.6, 3.3, 3.8 } do
      local share = (along + 1.5) / 3
      local column = math.floor(marks.left + 1 + share * (marks.right - marks.left - 2))
      local row = math.floor(marks.top + 1 + share * (marks.bottom - marks.top - 2))
      local below = height(along * math.sqrt(2))
      local coats = (below < 0.5 and 1 or 0) + (below < 1 and 1 or 0)
      if along < reach then t.close(picture:at(column, row) >> 16, 255 * (1 - 0.15 * coats), 0.02) end
    end
  end
end)

t.case("the legend goes where it is told, and counts what it has no room for", function()
  local function label_at(place)
    return texts_of(saved(PLAIN, "a.svg", { width = 600, height = 400, legend = place }))
  end
  t.equal(label_at("none").red, nil)
  local below = label_at "below"
  t.between(below.red.y - below.across.y, 10, 30)
  t.between(label_at("right").red.x - label_at("right")["9"].x, 20, 80)
  t.between(label_at("top-left").red.x + label_at("top-left").red.y, 0, 200)
  t.between(label_at("bottom-right").red.x + label_at("bottom-right").red.y, 850, 1000)

  local crowded = frm.figure {}
  for i = 1, 60 do crowded:add(level_line(i, { label = "entry " .. i })) end
  local svg = shell.read(saved(crowded, "a.svg", { width = 400 }))
  t.equal(select(2, svg:gsub(">entry %d+<", "")) + tonumber(svg:match ">%+(%d+) more<"), 60)
end)

t.case("panels have their columns and letters, and their axes line up", function()
  local wide = frm.figure { title = "Wide", x = "second", y = { label = "up", min = 1e-5, max = 2e-5 } }
  local page = frm.panels { title = "Both", PLAIN, wide }
  local texts = texts_of(saved(page, "a.svg", { columns = 1, letters = true }))
  t.between(texts["(b) Wide"].y - texts["(a) Title"].y, 550, 650)
  t.equal(texts.second.x, texts.across.x)
  texts = texts_of(saved(page, "a.svg", { letters = true, titles = false }))
  t.equal(texts["(a)"].y, texts["(b)"].y)
  t.equal(texts.Both, nil)
end)

t.case("a style changes a label's layer and those of its colour, and leaves the figure as it was", function()
  local figure = frm.figure { x = UNIT, y = UNIT, legend = "none",
    level_line(2, { color = "erm", label = "ERM", marker = "none" }), level_line(8, { color = "erm" }) }
  local picture = exported.png(saved(figure, "a.png", { width = 400, styles = { ERM = { color = "#FF0000" } } }))
  t.equal(picture:find(0xD55E00), nil)
  t.between(picture:find(RED).bottom - picture:find(RED).top, 120, 200)
  t.equal(figure[1].color, "erm")
end)

t.case("a wrong option is refused by name, and nothing is written", function()
  local path = shell.folder() .. "/a.png"
  local function refuses(options, ...)
    t.fails(function() PLAIN:save(path, options) end, "export_test.lua:", ...)
  end
  refuses({ widht = 900 }, "unknown option 'widht'; did you mean 'width'?")
  refuses({ width = "8 furlongs" }, "width takes pixels, or a length in cm")
  refuses({ height = -1 }, "height must be a number above 0")
  refuses({ width = 8.5 }, "9 by 6 pixels")
  refuses({ width = "1000cm" }, "118110 by")
  refuses({ width = "3cm", font_size = 30 }, "a font of 30 points leaves no room", "at most 8.5")
  refuses({ font = "a,`b`" }, "font takes a family's name")
  refuses({ styles = { rde = { width = 2 } } }, "unknown label 'rde'; did you mean 'red'?")
  refuses({ styles = { red = { colour = "erm" } } }, "the style of 'red'", "did you mean 'color'?")
  t.equal(core.path_kind(path), nil)
end)

local SCENE = [[
local frm = require "frm"
local function draw(run)
  return frm.figure { x = { min = 0, max = 10 }, y = { min = 0, max = 10 }, legend = "none",
    { kind = "line", x = { 1, 9 }, y = { 9, 9 }, color = "#0000FF", dashed = true, width = 2, label = "goal" },
    { kind = "points", x = 1 + 2 * run.step, y = 5, error = run.knobs.reach, color = "#FF0000", label = "walker" } }
end
return frm.scene { name = "walk", knobs = { { name = "reach", default = 1, instant = true } },
  step = function(run) return run.step == 3 end, panes = { { name = "walk", draw = draw } },
  lesson = { "Plain.", { text = "Further.", knobs = { reach = 2 }, hide = { "goal" } } } }
]]

local function run_scene(...)
  local path = shell.write("walk.lua", SCENE)
  local folder = path:match "(.*)/"
  local status, _, errors = shell.call("run", path, "--out", folder, ...)
  return folder, status, errors
end

t.case("flags shape an export, and its command repeats them", function()
  local folder, status, errors = run_scene("--width", "2in", "--dpi=200", "--style", "goal=#00C000,solid,3",
    "--style", "waker=square")
  t.equal(status, 0)
  t.contains(errors, "--style: unknown label 'waker'; did you mean 'walker'?")
  local picture = exported.png(folder .. "/walk.png")
  t.equal(picture.width, 400)
  t.equal(#picture:dashes(GREEN), 1)
  t.contains(shell.read(folder .. "/walk.csv"), "z,low,high,left,right\n", "2,points,walker,7,5,,4,6,,\n")
  t.equal(shell.run("", "sh", "-c", 'PATH="${1%/*}:$PATH" sh "$0"/walk.sh', folder, shell.frmlab), 0)
  t.equal(shell.read(folder .. "/walk-2.png"), shell.read(folder .. "/walk.png"))
end)

t.case("a wrong flag is refused before the run", function()
  for flag, cause in pairs {
    ["--width=wide"] = "width takes pixels", ["--dpi=0"] = "--dpi takes a number", ["--legend=tpo-left"] = "'top-left'",
    ["--style=ERM"] = "a label and its looks", ["--style=ERM=dahsed"] = "'dashed'", ["--font-size=900"] = "no room",
  } do
    local status, output, errors = shell.call("run", "house", "--out", shell.folder(), flag)
    t.equal(status .. output, "2")
    t.contains(errors, cause)
  end
  t.contains(select(3, shell.call("run", "house", "--width=900")), "--width shapes exported figures")
end)

t.case("an animation keeps its dashes and starts at step 0, with a handout as without", function()
  local folder = run_scene("--gif", "--width=300")
  local frames = exported.gif(folder .. "/walk.gif")
  t.equal(#frames, 4)
  local stride = frames[2]:find(RED).left - frames[1]:find(RED).left
  t.between(stride, 45, 60)
  for step, frame in ipairs(frames) do
    t.between(frame:find(RED).right - frames[1]:find(RED).right - (step - 1) * stride, -3, 3)
    t.between(frame:find(RED).right - frame:find(RED).left, 3, 9) -- it leaves no trail
    t.between(#frame:dashes(BLUE), 8, 16)
    t.equal(frame:at(0, 0), 0xFFFFFF)
    t.equal(frame.delay, step < 4 and 10 or 130)
  end
  local with_handout = run_scene("--gif", "--handout", "--width=300")
  t.equal(shell.read(with_handout .. "/walk.gif") == shell.read(folder .. "/walk.gif"), true)
  t.equal(exported.png(with_handout .. "/walk-lesson-step2.png").width, 300)
  t.equal(#exported.gif(run_scene("--gif", "--width=300", "--steps=0") .. "/walk.gif"), 1)
end)

t.case("a handout that fails leaves no animation, and broken pictures make none", function()
  local path = shell.write("walk.lua", (SCENE:gsub("  return frm.figure", "assert(run.knobs.reach == 1, 'no')\n%0")))
  local folder = shell.folder()
  t.equal(shell.call("run", path, "--gif", "--handout", "--width=300", "--out", folder), 1)
  t.equal(#core.list_folder(folder), 0)
  local png = shell.read(saved(PLAIN, "a.png", { width = 300 }))
  t.fails(function() core.gif_of_pngs(png .. png:sub(1, 200), 1, 1) end, "not a whole PNG")
end)

t.finish()
