-- frm.space. maps.json holds scikit-learn's answers; tests/bench/sklearn_maps.py makes it.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local reference = frm.json.decode(shell.read "tests/lua/maps.json")

for _, name in ipairs { "roll", "blobs" } do
  local case = reference[name]
  local vectors = frm.tensor(case.vectors)

  t.case(name .. ": Isomap's distances and points are scikit-learn's", function()
    local points, geodesics, pieces = frm.space.isomap(vectors, { neighbours = case.neighbours })
    t.equal(pieces, name == "blobs" and 4 or 1)
    t.close(geodesics:take(frm.range(0, #case.geodesics - 1) * 40 + 1), case.geodesics, 1e-8, 1)
    t.close(points * (points * case.points):sum(1):sign(), case.points, 1e-6, 1)
    t.close(frm.space.trustworthiness(vectors, points), case.isomap_trust, 1e-9)
  end)

  t.case(name .. ": t-SNE is as trustworthy as scikit-learn's", function()
    t.between(frm.space.trustworthiness(vectors, frm.space.tsne(vectors)), case.tsne_trust - 0.02,
      case.tsne_trust + 0.02)
  end)
end

t.case("a circle, whose two eigenvalues are equal, maps to a circle", function()
  local angles = frm.range(700) * (2 * math.pi / 700)
  local radii = frm.space.isomap(frm.stack({ angles:cos(), angles:sin() }, 2), { neighbours = 2 }):norm(2)
  t.close(radii, frm.full({ 700 }, math.sqrt(2)), 1e-3) -- minus half the squared arc is 2 cos(arc) + ...
end)

t.case("distances keep their digits far from the origin, and at any scale", function()
  t.close(frm.space.distances(frm.tensor { { 0, 0 }, { 3, 4 } } + 1e9), { { 0, 5 }, { 5, 0 } }, 1e-6)
  for _, scale in ipairs { 1e-200, 1e200 } do
    t.close(frm.space.distances(frm.tensor { { 0, 0 }, { 3, 4 } } * scale)[1][2] / scale, 5, 1e-12)
    local vectors = frm.tensor(reference.blobs.vectors)
    t.close(frm.space.isomap(vectors * scale) / scale, (frm.space.isomap(vectors)), 1e-6, 1)
  end
end)

t.case("equal vectors give finite maps", function()
  t.close(frm.space.tsne(frm.ones { 5, 3 }), frm.zeros { 5, 2 }, 0)
  t.close(frm.space.isomap(frm.ones { 5, 3 }), frm.zeros { 5, 2 }, 0)
  local twins = frm.space.tsne(frm.concat { frm.zeros { 10, 2 }, frm.ones { 10, 2 } })
  t.between((twins[1] - twins[2]):norm():item(), 0, (twins[1] - twins[20]):norm():item() / 3)
end)

t.case("vectors of models, fits and functions, and their spread", function()
  local fit = frm.fit(frm.linear(1), frm.dataset { x = { 1, 2, 3 }, y = { 3, 4, 5 } })
  local vectors = frm.space.vectors({ frm.linear(1):with { slopes = { 1 } }, fit, function(x) return x + 6 end },
    { 0, 7 })
  t.close(vectors, { { 0, 7 }, { 2, 9 }, { 6, 13 } }, 1e-12, 1)
  t.close(frm.space.spread(vectors), (2 + 6 + 4) / 3, 1e-12)
end)

t.case("bad arguments", function()
  local some = frm.rng():normal { 6, 2 }
  t.fails(function() frm.space.tsne(some, { perplexity = 30 }) end, "space_test.lua:", "perplexity from 1 to 5")
  t.fails(function() frm.space.isomap(some, { neighbours = 6 }) end, "from 1 to 5")
  t.fails(function() frm.space.isomap(some, { dimensions = 1 << 40 }) end, "from 1 to 5")
  t.fails(function() frm.space.tsne { { 1, 2 }, { 3, 4 } } end, "at least 3 vectors")
  t.fails(function() frm.space.spread { { 1, 2 }, { 3, 0 / 0 } } end, "row 2")
  t.fails(function() frm.space.vectors({ frm.linear(1), frm.linear(1, 2) }, { 1 }) end, "model 2 gives 2 numbers")
  t.fails(function() frm.space.vectors({}, { 1 }) end, "model 1 is missing")
end)

t.finish()
