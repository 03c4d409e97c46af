-- The scenes of the FRM paper on images, which here may be Fashion-MNIST's.
local catalogue = require "frm.data.catalogue"
local edges = require "edges.detector"
local experiment = require "support.experiment"
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"
local vae = require "vae.network"

if not catalogue.locate "fashion" then
  print("skipped: Fashion-MNIST is missing; " .. catalogue.advice "fashion")
  os.exit(77)
end

-- A claim about one set of images need not hold on the set that stands in for it.
local function has_images(name)
  if catalogue.locate(name) then return true end
  print(("skipped: a claim about %s, which is missing; %s"):format(name, catalogue.advice(name)))
  return false
end

t.case("a scene without its data says what stands in, and how to get it", function()
  local empty = shell.folder()
  assert(os.execute(("ln -s '%s' '%s/fashion'"):format(catalogue.locate("fashion").folder, empty)))
  local status, output, errors =
    shell.run("", "env", "FRMLAB_DATA=" .. empty, "XDG_DATA_HOME=" .. empty, shell.frmlab, "run", "edges", "--out",
      empty)
  t.equal(status, 0)
  t.contains(output, "40 images of fashion")
  t.contains(errors, "cifar10 is missing, so fashion stands in", "frmlab data cifar10", "edges.png")
end)

t.case("edges: a residual's cost is what frm.objective gives", function()
  local rng = frm.rng(1)
  local anchors, image = rng:uniform { 3, 16, 16, 1 }, rng:uniform { 1, 16, 16, 1 }
  local output, residual = edges.model(image), rng:normal { 1, 12, 12, 1 }
  local function risk(y)
    return (frm.objective(edges.model, frm.dataset { x = image, y = y },
      { risk = "frm", anchors = anchors, damping = edges.DAMPING, floor = edges.FLOOR, scale = 1 }))
  end
  local cost = edges.cost(edges.spectrum(edges.metric(anchors), image), residual:reshape { -1, 1 })
  t.close(cost / 144, risk(output + residual) - risk(output), 1e-7)
end)

t.case("edges: no residual is cheaper than the cheapest, or dearer than the dearest", function()
  local costs = experiment.mean(experiment.open "edges", {}, 3)
  t.close(costs.dearest, 1 / edges.FLOOR, 1e-6)
  assert(costs.cheapest < costs.light and costs.light < costs.shift and costs.shift < costs.noise)
end)

t.case("cnn: every fit learns its labels, and FRM does better under the loss that it is tested on", function()
  local session = experiment.open "cnn"
  local claims = experiment.claims(session, 12, function(point) return point.method ~= "frm-printed" end)
  local function mean(field, method)
    return session.run.sweep:mean(field, { setting = "base", method = method }).mean
  end
  for _, method in ipairs { "erm", "erm-all", "frm", "frm-negatives" } do
    t.between(mean("train", method) / mean("zero", method), 0, 0.7)
  end
  t.equal(mean("zero", "frm"), mean("zero", "erm")) -- the same images and labels
  if not has_images "cifar10" then return end
  local other_loss = claims["FRM's test error over that after the other loss"]
  experiment.holds(other_loss, false) -- the paper's gain is far larger
  t.between(other_loss.interval[2], 0.66, 0.999) -- a metric that ignored the loss would give 1
end)

t.case("cnn: the matched setting has whole images, and labels of its own size", function()
  local task = require "cnn.task"
  local problem = task.problem(task.images(frm.panes.image_source "cifar10", 1), { setting = "matched" }, frm.rng(1))
  assert(problem.x:shape()[2] >= 28)
  t.close({ problem.y:mean():item(), problem.y:std():item() }, { 0, 0.55 }, 1e-5)
  t.equal(#problem.start(problem.x), #problem.y)
end)

t.case("vae: the distance and its gradient are those of the dense S", function()
  local rng = frm.rng(2)
  local patches, residuals = rng:normal { 2, 4, 9 }, rng:normal { 2, 3, 9 }
  local hessian = patches:matmul(patches:transpose { 1, 3, 2 }):mean(1)
  local metric = (hessian + frm.eye(4) * hessian:diagonal():slice(1, 1, 3):mean() * 0.01) / 30
  local solved = (frm.eye(9) + patches[2]:transpose():matmul(metric:solve(patches[2]))):solve(residuals[2]:transpose())
  local value, gradient = frm.value_and_grad(function(own)
    return vae.functional_distance(own, patches)[2]
  end)(residuals)
  t.close(value, (solved:transpose() * residuals[2]):sum(), 1e-10)
  t.close(gradient[2], solved:transpose() * 2, 1e-10)
end)

t.case("vae: the decoder ends in a convolution", function()
  local params, codes = vae.model(2, "plain", "erm", frm.rng(3)).params, frm.rng(4):normal({ 2, 2 }, 0, 1, "f32")
  local conv = frm.nn.conv(3, 3, 3, { dtype = "f32" }):with {
    weight = params.kernel:slice(2, 1, 27):transpose():reshape { 3, 3, 3, 3 } }
  local expected = conv(params.decoder(codes):reshape({ 2, 3, 16, 16 }):transpose { 1, 3, 4, 2 })
  t.close(vae.decode(params, codes), expected:reshape({ 2, 256, 3 }):transpose { 1, 3, 2 }, 1e-5)
end)

if has_images "mnist" then
  t.case("vae: FRM's code tells coloured images apart better", function()
    local claims = experiment.claims(experiment.open "vae", 1, function(point)
      return point.variation == "colour" and point.latent == 4
    end)
    experiment.holds(claims["colour, code of 4"], true)
  end)
end

t.case("cnn reports, and gnuplot draws its panes", function() experiment.check_outputs "cnn" end)

t.case("vae reports, and gnuplot draws its panes", function()
  local task = require "vae.task"
  local trial = task.trial
  t.after(function() task.trial = trial end)
  function task.trial(digits, _, ...) return trial(digits, 60, ...) end -- steps, which are enough to draw
  experiment.check_outputs "vae"
end)

t.finish()
