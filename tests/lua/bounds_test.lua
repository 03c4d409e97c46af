-- frm.bounds, against values worked out by hand.
local check = require "frm.base.check"
local frm = require "frm"
local t = require "support.test"

local bounds, e = frm.bounds, math.exp(1)
local SIZES = { f = 3, g = 5, h = 40, pruned = 7, eps0 = 0.1, eps1 = 0.25, delta = 1 / e ^ 2 }

local function sizes(bound) return { bound.unlabelled, bound.labelled, bound.end_to_end, bound.saving } end

t.case("in Theorem 1 the confidence adds, and there is no constant", function()
  local bound = bounds.theorem1(check.merge(SIZES, { delta = 2 / e ^ 2 }))
  t.close(sizes(bound), { 470, 48, 180, 132 }, 1e-12)
  t.lacks(tostring(bound), "constant")
  t.fails(function() bounds.theorem1(check.merge(SIZES, { constant = 2 })) end, "constant")
end)

t.case("in Theorems 2 to 4 it multiplies", function()
  t.close(sizes(bounds.theorem2(SIZES)), { 9000, 320, 1376, 1056 }, 1e-12)
  t.close(sizes(bounds.theorem3(check.merge(SIZES, { constant = 3 }))), { 27000, 960, 4128, 3168 }, 1e-12)
  t.close(sizes(bounds.theorem4(SIZES)), { 9000, 80, 344, 264 }, 1e-12)
  t.contains(bounds.theorem4(SIZES), "Theorem 4, up to a constant (C = 1)")
end)

t.case("a ball is covered at eps / 4L", function()
  local bound = bounds.theorem2(check.merge(SIZES, { h = bounds.ball(10, 3), f = 0, g = 0, lipschitz = 2 }))
  t.close({ bound.unlabelled, bound.end_to_end }, { 200 * 10 * math.log(481), 32 * 10 * math.log(193) }, 1e-12)
end)

t.case("Theorem 5", function()
  local bound = bounds.theorem5 { gh = 30, pruned = 4, fh = 20, eps0 = 1 / e ^ 2, eps1 = 1 / e, delta = 1 / e ^ 3 }
  t.close(sizes(bound), { 63 * e ^ 4, 7 * e ^ 2, 23 * e ^ 2, 16 * e ^ 2 }, 1e-12)
end)

t.case("the lemmas count subsets, and the saving peaks near r = 0.28 d", function()
  t.close(bounds.lemma6({ d = 10, r = 3, eps = 0.5, constant = 2 }).saving, 8 * math.log(35), 1e-12)
  t.close(bounds.lemma7({ d = 10, r = 3, eps = 0.5 }).log_ratio, math.log(20), 1e-12)
  t.close(bounds.lemma6({ d = 100, r = 30, eps = 0.1 }).log_ratio, 45.46, 2e-4)
  t.close(bounds.lemma7({ d = 100, r = 30, eps = 0.1 }).log_ratio, 44.90, 2e-4)
  local savings = {}
  for r = 1, 499 do savings[r] = bounds.lemma6({ d = 1000, r = r, eps = 0.1 }).saving end
  t.between(frm.argmax(savings):item(), 270, 285)
end)

t.case("arguments outside the conditions are refused", function()
  for name, value in pairs { eps0 = 0.5, eps1 = 0, delta = 1 } do
    for number = 1, 4 do
      t.fails(function() bounds["theorem" .. number](check.merge(SIZES, { [name] = value })) end,
        "bounds_test.lua:", name .. " must be above 0 and below")
    end
  end
  t.fails(function() bounds.theorem2(check.merge(SIZES, { pruned = 41 })) end, "cannot be the larger")
  t.fails(function() bounds.theorem2(check.merge(SIZES, { g = -1 })) end, "g must be")
  t.fails(function() bounds.theorem5 { gh = 1, pruned = 1, eps0 = 0.1, eps1 = 0.6, delta = 0.1 } end, "eps1")
  t.fails(function() bounds.lemma6 { d = 100, r = 50, eps = 0.1 } end, "r must be below d / 2 = 50")
  t.fails(function() bounds.lemma7 { d = 101, r = 50, eps = 0.1 } end, "r must be below (d - 1) / 2 = 50")
  t.fails(function() bounds.lemma6 { d = 100, r = 3, eps = 1, lipschitz = 0.5 } end, "below 1/2")
end)

t.finish()
