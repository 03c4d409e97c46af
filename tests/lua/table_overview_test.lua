-- A dataset at the prompt, and its summary.
local frm = require "frm"
local shell = require "support.shell"
local show = require "frm.base.show"
local t = require "support.test"

local ames = frm.data.csv(frm.data.path "ames.csv", { y = "price", quiet = true })

t.case("a summary agrees with pandas' describe and value_counts", function()
  local summary = ames:summary()
  local price = summary.price
  t.close({ price.count, price.mean, price.deviation }, { 2930, 180796.0600682594, 79886.692356665 })
  t.close({ price.least, price.lower_quartile, price.median, price.upper_quartile, price.greatest },
    { 12789, 129500, 160000, 213500, 755000 })
  t.equal(summary[1], summary.neighbourhood)
  t.equal(#summary[1].categories, 28)
  t.contains(tostring(summary):gsub(" +", " "), "\nprice 2,930 180796 79887 12789", "North_Ames 443\n", "(23 others)")
  t.equal(ames:take { 1 }:summary().price.deviation, nil)
  t.fails(function() frm.dataset { x = frm.ones { 2, 3, 3 }, y = { 1, 2 } }:summary() end, "shape [2, 3, 3]")
end)

t.case("the prompt shows the first rows as the file has them, and tostring stays one line", function()
  local path = shell.write("t.csv", "day,g,kind,w,y\n2024-03-31,p,b\27[2J,2,1.5\n2024-04-01 14:30,q,a,1,20\n")
  local data = frm.data.csv(path, { y = "y", categories = "kind", time = "day", group = "g", weights = "w" })
  t.contains(show(data):gsub(" +", " "), "\n day g w kind y\n 2024-03-31 p 2 b", "\n 2024-04-01 14:30 q 1 a 20")
  t.lacks(show(data) .. tostring(data:summary()), "\27")
  t.contains(data:summary(), "day runs from 2024-03-31 to 2024-04-01 14:30")
  t.lacks(tostring(data), "\n")
  t.contains(show(ames), "North_Ames     1656", "2,924 more rows")
end)

t.case("a wide table keeps to the line, and keeps its target", function()
  local wide = frm.dataset { x = frm.ones { 2, 500 }, y = { 7, 8 }, y_names = { "target" } }
  for line in show(wide):gmatch "[^\n]+" do t.between(#line, 1, 80) end
  t.contains(show(wide), "target\n", "more columns")
end)

t.finish()
