-- The live runs of mountain-car, vae, cnn and edges. They need no files, since drawn digits stand in for the images.
local car = require "mountain-car.car"
local catalogue = require "frm.data.catalogue"
local cnn = require "cnn.task"
local codes = require "vae.codes"
local edges = require "edges.detector"
local experiment = require "support.experiment"
local frm = require "frm"
local random = require "frm.tensor.random"
local t = require "support.test"
local vae = require "vae.network"

catalogue.locate = function() return nil end

local function finish(session)
  repeat session:step() until session.run.finished
  return session.run.live
end

-- Returns the numbers of each shown pane, as text.
local function screen_of(session)
  return frm.lists.map(session:shown_panes(), function(pane)
    local numbers = {}
    for _, layer in ipairs(session:draw(pane)) do
      local values = layer.z or layer.y or layer.high
      table.insert(numbers, frm.json.encode(frm.tensor(values):flatten():totable()))
    end
    assert(#numbers > 0, pane.name .. " is empty")
    return table.concat(numbers)
  end)
end

for name, set in pairs { vae = "mnist", cnn = "cifar10", edges = "cifar10" } do
  t.case(name .. " without any images moves, says how to get them, and reports no result", function()
    local session = experiment.open(name)
    local run, defined = session.run, session.scene
    local before = screen_of(session)
    session:step()
    assert(screen_of(session)[1] ~= before[1])
    t.contains(defined.caption(run), "drawn digits", "frmlab data " .. set)
    t.equal(defined.work(run), true)
    t.equal(run.sweep.done, 0)
    for _, field in ipairs { "results", "report", "claims" } do
      t.fails(function() defined[field](run) end, "frmlab data " .. set)
    end
  end)
end

t.case("drawn digits have their labels: an 8 has the most ink, and a 1 the least", function()
  local digits = frm.panes.image_source("mnist").read("train", 600)
  t.equal(table.concat(digits.x:shape(), " "), "600 28 28 1")
  t.between(digits.x:max():item(), 0.9, 1)
  local is_class = digits.y:eq(frm.range(10))
  local ink = digits.x:reshape({ 600, -1 }):sum(2, true)
  local mean_ink = (is_class * ink):sum(1) / is_class:sum(1)
  t.equal(mean_ink:argmax():item(), 9)
  t.equal((-mean_ink):argmax():item(), 2)
  t.fails(function() frm.panes.image_source "minst" end, "minst", "mnist")
end)

t.case("mountain-car: the road's slope is the pull of gravity, and a trip is as long as its value says", function()
  for _, x in ipairs { -1, -0.3, 0.2 } do
    local _, velocity = car.move(x, 0.01)
    t.close(velocity - 0.011, -0.0025 / 3 * frm.grad(car.height)(x):item(), 1e-9)
    local moves = #car.trip(x, 0) - 1
    t.close(car.values(frm.tensor { { x, 0 } }):item(), -(0.99 ^ frm.range(0, moves - 1)):sum():item(), 1e-9)
  end
end)

t.case("mountain-car: every live pane moves at once, and the maps start at the truth's distance from 0", function()
  local session = experiment.open "mountain-car"
  local live = session.run.live
  t.close(live:error "frm", live.experience.test.values:square():mean():sqrt(), 1e-6)
  local before = screen_of(session)
  for _ = 1, 5 do session:step() end
  for i, after in ipairs(screen_of(session)) do assert(after ~= before[i]) end
end)

t.case("cnn: the live run ends where a trial on the same draws does", function()
  local session = experiment.open "cnn"
  local live = finish(session)
  for _, method in ipairs(live.METHODS) do
    random.restart(1)
    local point = { setting = "base", method = method, rate = cnn.RATES[method] }
    local trial = cnn.trial(session.run.images, point, frm.rng(1):child "live")
    t.close(live:error(method, "test"), trial.error, 1e-6)
  end
end)

t.case("edges: at FRM's own price, a repair and what it leaves add up to the cost", function()
  local rng = frm.rng(1)
  local spectrum = edges.spectrum(edges.metric(rng:uniform { 3, 16, 16, 1 }), rng:uniform { 1, 16, 16, 1 })
  local residual = rng:normal { 144, 1 }
  local repairs, squared_sizes = edges.repairs(spectrum, residual, frm.tensor { edges.FLOOR })
  local left = (residual:flatten() - repairs[1]):square():sum()
  t.close(squared_sizes[1] + left / edges.FLOOR, edges.cost(spectrum, residual), 1e-9)
end)

t.case("edges: the cheapest error shrinks in proportion to the change that is allowed", function()
  local run = experiment.open("edges").run
  local gain = edges.spectrum(run.metric, run.live.image).variances:max():sqrt()
  local expected = 100 * (1 - gain * run.live.ALLOWANCES):maximum(0):square()
  t.between((run.live.repairs.cheapest.left - expected):abs():max():item(), 0, 1) -- the prices are 3% apart
end)

t.case("vae: an adapted copy is the copy plus what the dense S explains", function()
  local rng = frm.rng(2)
  local params = vae.model(2, "plain", "frm", rng).params
  local digits = rng:uniform({ 2, 3, 16, 16 }, 0, 1, "f32")
  local pixels, patches = vae.decode(params, (vae.encode(params, digits)))
  patches = patches:astype "f64"
  local hessian = patches:matmul(patches:transpose { 1, 3, 2 }):mean(1)
  local metric = (hessian + frm.eye(28) * hessian:diagonal():slice(1, 1, 27):mean() * 0.01) / 30
  local spread = frm.eye(256) + patches[1]:transpose():matmul(metric:solve(patches[1]))
  local image = digits[1]:reshape { 3, 256 }
  local expected = image - spread:solve((image - pixels[1]):transpose()):transpose()
  t.close(vae.adapted_copies(params, digits)[1]:reshape { 3, 256 }, expected, 1e-3)
end)

t.case("vae: neighbours and colours of points whose answers are plain", function()
  t.close(codes.neighbours(frm.tensor { { 0, 0 }, { 5, 5 }, { 0, 1 }, { 5, 3 }, { 9, 9 } }), { 3, 4, 1, 2, 2 })
  local hues = frm.tensor { { 0.5, 0.1, 0 }, { 0, 0.3, 0.25 }, { 0.9, 0, 1 } }
  t.close(codes.colours(hues:reshape({ 3, 3, 1, 1 }):broadcast { 3, 3, 2, 2 }), { 1, 4, 6 })
end)

t.case("vae: the codes' plane is the widest one, and keeps any earlier axes that lie in it", function()
  local points = frm.concat { frm.eye(3), -frm.eye(3) } * { 3, 0.1, 2 }
  t.close(codes.main_axes(points):square():sum(2), { 1, 0, 1 }, 1e-9)
  for _, previous in ipairs { { { 0.6, -0.8 }, { 0, 0 }, { 0.8, 0.6 } }, { { 0.6, 0.8 }, { 0, 0 }, { 0.8, -0.6 } } } do
    t.close(codes.main_axes(points, frm.tensor(previous)), previous, 1e-9)
  end
end)

t.finish()
