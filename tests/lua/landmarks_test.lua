-- The metric by landmarks against its definition, and how many anchors gradient steps use.
local anchors = require "frm.risk.anchors"
local frm = require "frm"
local jacobian = require "frm.risk.jacobian"
local metric = require "frm.risk.metric"
local Parametric = require "frm.model.parametric"
local slow = require "support.slow"
local spreads = require "frm.risk.spreads"
local t = require "support.test"

local function draw(rows, outputs)
  local rng = frm.rng(1)
  local x = rng:normal { rows, 5 } * rng:normal({ rows, 1 }, 0, 0.5):exp()
  return frm.dataset { x = x, y = x:sin():matmul(rng:normal { 5, outputs or 1 }) }
end

local function begin(model, data, options)
  local standing_still = { risk = "frm", steps = 1, rate = 1e-12, quiet = true }
  return frm.training(model, data, frm.lists.merge(standing_still, options or {}))
end

local function design_of(model, x)
  local subject = Parametric.new("test", model)
  return jacobian.design(subject, subject.start, { x = x }):astype "f64"
end

-- The diagonal of J M^-1 J' for the rows x.
local function defined_spreads(model, anchor_rows, x)
  local design = design_of(model, anchor_rows)
  local hessian = design:transpose():matmul(design) / #anchor_rows
  local damped = hessian + frm.eye(#hessian) * hessian:trace() * 0.1 / #hessian
  return damped:cholesky():solve_lower(design_of(model, x):transpose()):square():sum(1)
end

local function log_error(got, wanted)
  return (got:flatten():astype "f64" / wanted):log():square():mean():sqrt():item()
end

t.case("where the landmarks span all the Jacobians, the risk and its gradient are exact", function()
  for outputs = 1, 2 do
    local model, data = frm.nn.mlp { 5, 6, outputs, seed = 1 }, draw(300, outputs)
    local value, gradient = frm.objective(model, data, { risk = "frm", solver = "primal" })
    local near, near_gradient = frm.objective(model, data, { risk = "frm", solver = "landmarks" })
    t.close(near, value, 1e-4)
    t.between((slow.flatten(near_gradient) - slow.flatten(gradient)):norm():item(), 0,
      1e-3 * slow.flatten(gradient):norm():item())
  end
end)

for _, dtype in ipairs { "f64", "f32" } do
  t.case("in " .. dtype .. ", landmarks come far nearer the exact spreads than sampled anchors", function()
    local model, data = frm.nn.mlp { 5, 24, 24, 1, seed = 1, dtype = dtype }, draw(1100)
    local new_rows = frm.rng(2):normal { 50, 5 }
    local wanted = defined_spreads(model, data.x, frm.concat { data.x, new_rows })
    local fit, sampled = begin(model, data):result(), begin(model, data, { anchor_batch = 128 }):result()
    t.equal(fit.solver, "landmarks")
    local sampling_error = log_error(sampled.weighting.variances, wanted:slice(1, 1, #data))
    t.between(log_error(fit.weighting.variances, wanted:slice(1, 1, #data)), 0, sampling_error / 4)
    local at_new_rows = spreads.against(fit.problem, fit.leaves, { x = new_rows:astype(dtype) }, fit.anchors)
    t.between(log_error(at_new_rows.matrix, wanted:slice(1, #data + 1)), 0, sampling_error / 4)
  end)
end

t.case("the landmarks' inverse, which gives adaptations, agrees with their spreads", function()
  local model, data = frm.nn.mlp { 5, 24, 24, 1, seed = 1 }, draw(1100)
  local fit = begin(model, data):result()
  local measure = spreads.metric(fit.problem, fit.leaves, fit.anchors, 1)
  local rows = data.x:slice(1, 1, 20)
  local design = design_of(fit.model, rows)
  local solved = metric.solver(measure).solve(measure, fit.problem, design)
  local spread = spreads.against(fit.problem, fit.leaves, { x = rows }, fit.anchors)
  t.close((solved * design):sum(2), spread.matrix:flatten(), 1e-6)
end)

t.case("rows that repeat, and so give the same landmark many times, are weighed alike and exactly", function()
  local model = frm.nn.mlp { 5, 24, 24, 1, seed = 1, dtype = "f32" }
  local data = draw(10):take((frm.range(1100) / 110):ceil())
  local fit = begin(model, data):result()
  t.equal(fit.solver, "landmarks")
  t.between(log_error(fit.weighting.variances, defined_spreads(model, data.x, data.x)), 0, 0.01)
end)

t.case("the exact solvers stay where they are asked for, or nothing renews the metric", function()
  local model, data = frm.nn.mlp { 5, 24, 24, 1, seed = 1 }, draw(700)
  t.equal(begin(model, data, { solver = "primal" }).problem.solver, "primal")
  local own = defined_spreads(model, data.x, data.x)
  local risk = ((data.y - model(data.x)):flatten():square() / own):mean():log() + own:log():mean()
  t.close(frm.objective(model, data, { risk = "frm" }), risk, 1e-10)
  t.fails(function() begin(model, data, { solver = "landmarks", damping = 0 }) end, "needs damping above 0")
end)

t.case("more rows never get fewer anchors, and their number levels off", function()
  local WAYS = { {}, { batch = 32 }, { metric_gradient = true }, { metric_gradient = true, batch = 32 } }
  local MODELS = { { 5, 14, 1 }, { 5, 32, 32, 1 }, { 5, 32, 32, 4 } }
  for _, widths in ipairs(MODELS) do
    for _, options in ipairs(WAYS) do
      local problem = begin(frm.nn.mlp(widths), draw(40, widths[#widths]), options).problem
      local function used(count)
        local rows = { x = frm.zeros { count, 5 }, y = frm.zeros { count, widths[#widths] } }
        local sampled = anchors.sample_size(problem, rows)
        local is_crosswise = sampled and not problem.exact
        return is_crosswise and 2 * math.min(sampled, count // 2) or sampled or count
      end
      local before = 0
      for _, count in ipairs { 300, 1000, 1100, 1300, 2000, 6000, 8000, 40000, 450000 } do
        if not options.metric_gradient or count >= 2000 then t.between(used(count), before, count) end
        before = used(count)
      end
      t.equal(used(500000), before)
    end
  end
end)

t.finish()
