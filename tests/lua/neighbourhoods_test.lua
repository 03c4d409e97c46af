-- The scene neighbourhoods. Its reference values come from NumPy, on the same folds: polyfit for least squares, and a
-- direct search of the restricted likelihood for the two mixed models.
local frm = require "frm"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local t = require "support.test"

local defined = scene.load((scene.find "neighbourhoods"), {})
scene.latest = nil -- or frmlab would go on to run it, as the test's own
local sales = require "neighbourhoods.sales"
local Study = require "neighbourhoods.study"

local session = Session.new(defined, {}, 1)

local function start_with(knobs)
  for name, value in pairs(knobs) do session:set(name, value) end
  session:rewind()
  session:start()
end

local function finish()
  while not session.run.finished do session:step() end
end

local function layer(pane, label)
  for _, candidate in ipairs(defined.panes) do
    for _, found in ipairs(candidate.name == pane and session:draw(candidate) or {}) do
      if found.label == label then return found end
    end
  end
end

t.case("the held-out errors are the reference's, and the claims hold", function()
  start_with {}
  while not session.rested do session:work() end
  local misses = defined.results(session.run).misses
  for case, expected in pairs {
    ["3"] = { 57144.1, 100270.9, 47614.2, 48761.3 }, ["5"] = { 56865.4, 53935.2, 44116.9, 43688.8 },
    all = { 56589.3, 37812.1, 41157.1, 37924.3 }, new = { 61409.9, 61409.9, 63622.3, 62054.2 },
  } do
    t.close({ misses[case].erm, misses[case].own, misses[case].intercepts, misses[case].grouped }, expected, 1e-4)
  end
  local claims = defined.claims(session.run)
  t.close(claims[3].interval, { 0.356844, 0.565271 }, 1e-4)
  t.close(claims[6].interval, { 0.886339, 1.176332 }, 1e-4)
  for _, claim in ipairs(claims) do assert(claim.holds, claim.name) end
end)

t.case("each sale is held out once, and no fit sees it, or any sale of a new neighbourhood", function()
  for _, case in ipairs { "5", Study.NEW } do
    local was_held_out = {}
    for fold = 1, 5 do
      local known, held_out = Study.split(frm.rng(4), case, fold)
      local is_known = {}
      for _, line in ipairs(known.lines:totable()) do is_known[line] = true end
      for _, line in ipairs(held_out.lines:totable()) do
        assert(not is_known[line] and not was_held_out[line])
        was_held_out[line] = true
      end
      if case == Study.NEW then
        t.equal((sales.counts(known) * sales.counts(held_out)):sum():item(), 0)
      else
        t.equal(sales.counts(known):max():item(), 5)
      end
    end
    local count = 0
    for _ in pairs(was_held_out) do count = count + 1 end
    t.equal(count, 2930)
  end
end)

t.case("the panes move from a neighbourhood's own least squares to grouped FRM's line", function()
  start_with { known = "all", picked = "Green_Hills" }
  local function check_drawn(price, slope)
    local cloud, line = layer("cloud", "grouped FRM"), layer("sales", "grouped FRM")
    local place = sales.PLACES.Green_Hills
    t.close({ cloud.x[place]:item(), cloud.y[place]:item() }, { price, slope }, 1e-3)
    t.close(line.y, price + slope * (line.x - 1500) / 1000, 1e-3)
  end
  check_drawn(329.0338, 483.0918)
  finish()
  check_drawn(263.7178, 128.2391)
  local shared = layer("cloud", "shared")
  t.close({ shared.x:item(), shared.y:item() }, { 179.3830, 81.0445 }, 1e-3)
  t.equal(#layer("sales", "known").x, 2)
end)

t.case("a click picks the nearest neighbourhood, and a key the next", function()
  start_with { known = "all" }
  defined.panes[2].point(session.run, { action = "press", x = 330, y = 480, width = 4, height = 20 })
  t.equal(session.values.picked, "Green_Hills")
  session:set("picked", sales.NAMES[1])
  defined.keys[1].action(session.run, "S")
  t.equal(session.values.picked, sales.NAMES[28])
end)

t.finish()
