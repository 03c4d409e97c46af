-- frm.panes.regions: each class is filled exactly where it wins.
local frm = require "frm"
local t = require "support.test"

local X = { { -1, -1 }, { 1, -1 }, { 0, 2 } }

-- How many of a figure's regions cover each point of its grid, and the last of them.
local function cover(figure)
  local count, last = 0, 0
  for place, layer in ipairs(figure) do
    if layer.filled then
      local inside = layer.z:flatten():lt(0)
      count = count + inside
      last = inside:where(place, last)
    end
  end
  return count, last
end

t.case("every point of the plane is in the region of its largest logit, and in no other", function()
  local weights = frm.rng(1):normal { 2, 3 } -- so that no two logits tie on the grid
  local function logits(x) return x:matmul(weights) end
  local figure = frm.panes.regions(logits, frm.dataset { x = X, y = { 1, 2, 3 } }, { cells = 12 })
  local count, last = cover(figure)
  t.close(count, frm.ones { 144 }, 0)
  t.close(last, logits(frm.panes.plane(figure[1].x, figure[1].y)):argmax(2), 0)
  for class = 1, 3 do t.equal(figure[class].color, figure[3 + class].color) end
end)

t.case("one logit gives two regions, in the window that was asked for", function()
  local data = frm.dataset { x = X, y = { -1, 1, 1 } }
  local function logit(x) return x:column(1) - 4 end
  local figure = frm.panes.regions(logit, data, { x = { min = 0, max = 9 }, cells = 4 })
  t.close(select(2, cover(figure)):slice(1, 1, 4), frm.tensor { 1, 1, 2, 2 }, 0)
  t.equal(figure[3].label .. ", " .. figure[4].label, "class 0, class 1")
end)

t.case("data that cannot be drawn so are refused", function()
  local model = frm.nn.dense(2, 2)
  t.fails(function() frm.panes.regions(model, frm.dataset { x = { 1, 2 }, y = { 1, 2 } }) end, "two inputs")
  t.fails(function() frm.panes.regions(model, frm.dataset { x = X, y = { 1, 2, 2.5 } }) end, "classes from 1 to 2")
  t.fails(function() frm.panes.regions(3, frm.dataset { x = X, y = { 1, 2, 2 } }) end, "the classifier", "a function")
end)

t.finish()
