-- Rows of statistics below a table. Their figures were worked out with Python's statistics module.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local function read(bytes, options)
  options = options or {}
  options.x, options.y, options.quiet = "x", "y", true
  return frm.data.csv(shell.write("table.csv", bytes), options)
end

local ROWS = { "3,20.4", "9,11.7", "4,35.2", "12,28.9", "7,16.3", "15,41.8", "6,24.5" }
local NAMES = { "Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus" }

local function labelled(label)
  local lines = { "k,x,y" }
  for i, row in ipairs(ROWS) do lines[i + 1] = label(i) .. "," .. row end
  return table.concat(lines, "\n") .. "\n"
end

local NUMBERED = labelled(function(i) return "s" .. i end)
local NAMED = labelled(function(i) return NAMES[i] end)
local MEAN, DEVIATION = "8,25.543\n", "4.320,10.594\n"

for name, figures in pairs {
  sum = "56,178.8", mean = "8,25.543", median = "7,24.5", minimum = "3,11.7", maximum = "15,41.8", count = "7,7",
  ["standard deviation"] = "4.32,10.59", variance = "18.667,112.236", ["standard error"] = "1.633,4.004",
} do
  t.case(("the %s is known by its figures, under a label in any language"):format(name), function()
    local data = read(NUMBERED .. "値," .. figures)
    t.equal(#data, 7)
    t.contains(data.notes[1], "line 9 was left out", "the " .. name .. " of the rows above")
  end)
end

t.case("a footer is found wherever its labels stand, and without any", function()
  local bare = "x,y\n" .. table.concat(ROWS, "\n") .. "\n"
  for _, bytes in ipairs {
    NAMED .. "Keskiarvo," .. MEAN .. "Hajonta," .. DEVIATION,
    NAMED .. "Keskiarvo," .. MEAN .. "Vinous,0.7,0.3\nHajonta," .. DEVIATION,
    NAMED .. "\nStatistics,,\nN,7,7\nMin,3,11.7\nMax,15,41.8\n",
    labelled(tostring) .. "Moyenne," .. MEAN .. "Écart type," .. DEVIATION,
    labelled(function(i) return i % 2 == 0 and "a" or "b" end) .. "Snitt," .. MEAN,
    bare .. MEAN .. DEVIATION,
    bare .. "Medel,25.543\nAvvikelse,10.594\n",
    (NUMBERED .. "Mittel," .. MEAN .. "Streuung," .. DEVIATION):gsub(",", ";"):gsub("%.", ","),
    "n," .. labelled(function(i) return i .. ",s" .. i end) .. "8,Snitt," .. MEAN .. "9,Avvik," .. DEVIATION,
  } do
    local data = read(bytes)
    t.equal(#data, 7)
    t.equal(data.source.dropped, 0)
  end
end)

t.case("statistics that the reader does not know go with a clear one above them", function()
  for _, rows in ipairs { NUMBERED, NAMED } do
    t.equal(#read(rows .. "Mean," .. MEAN .. "95% CI,3.996,9.798\n"), 7)
    t.equal(#read(rows .. "Median,7,24.5\nIQR,5.5,13.7\n"), 7)
    t.equal(#read(rows .. "Mean," .. MEAN .. "SD," .. DEVIATION .. "Skewness,0.56,0.31\nKurtosis,-0.6,-0.8\n"), 7)
  end
  t.equal(#read(NUMBERED .. "Keskiarvo," .. MEAN .. "Vinous,0.56,0.31\n"), 7)
  t.equal(#read(NUMBERED .. "centre," .. MEAN .. "s8,5,19.2\n"), 9)
end)

t.case("a column's statistics include the rows that another column lacks", function()
  t.equal(#read(NAMED .. "Hal,16,\nKeskiarvo,9,25.543\nHajonta,4.899,10.594\n"), 7)
end)

t.case("a footer is found below more rows than are kept at hand", function()
  local lines = { "x,y" }
  for i = 1, 3000 do lines[i + 1] = ("%d,%d"):format(1700000000 + i * 7 % 13, i * i % 101) end
  local body = table.concat(lines, "\n")
  local data = read(body)
  local function footer_row(of) return ("\n%.4f,%.4f"):format(of(data.x):item(), of(data.y):item()) end
  local function deviation(values) return ((values - values:mean()):square():sum() / 2999):sqrt() end
  t.equal(#data, 3000)
  t.equal(#read(body .. footer_row(frm.mean) .. footer_row(deviation)), 3000)
end)

t.case("observations that happen to be like a statistic stay", function()
  for rows, bytes in pairs {
    [5] = "x,y\n150,61.2\n200,70.4\n150,63.0\n200,75.4\n175,67.5\n", -- a design's centre point
    [6] = "x,y\n1,3.871\n2,6.372\n3,8.873\n4,11.374\n5,13.875\n5,13.875\n",
    [8] = NAMED .. "Max,5,30.1\n",
    [9] = "x,y\n0,0\n1,0\n0,1\n0,0\n1,1\n0,1\n1,0\n0,0\n1,1\n",
    [10] = "x,y\n1,2\n2,4\n4,8\n8,16\n16,32\n32,64\n64,128\n128,256\n256,512\n512,1024\n",
  } do
    t.equal(#read(bytes), rows)
  end
end)

t.case("a row in doubt is used, with a note, and the user has the last word", function()
  local bytes = NAMED .. "Mitte,7,24.5\n"
  local data = read(NAMED .. "Lkm,7,7\n")
  t.equal(#data, 8)
  t.contains(data.notes[1], "line 9 is used, but may be", "the count", "--footer 1")
  t.equal(#read(bytes, { footer = 1 }), 7)
  t.equal(#read(NUMBERED .. "Mean," .. MEAN, { footer = 0 }), 8)
  t.fails(function() read(bytes, { footer = 8 }) end, "no rows")
  t.fails(function() read(bytes, { footer = 21 }) end, "from 0 to 20")
end)

t.finish()
