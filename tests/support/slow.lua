-- FRM straight from its definition, with finite differences for every derivative and plain
-- inverses: slow, and independent of tracing, of factored Jacobians and of the solvers.
local frm = require "frm"
local tree = require "frm.base.tree"

local slow = {}

function slow.flatten(params)
  return frm.concat(tree.map(tree.flatten(params), frm.flatten))
end

function slow.with(model, theta)
  local leaves, structure = tree.flatten(model)
  local used = 0
  return tree.build(structure, tree.map(leaves, function(leaf)
    used = used + leaf:size()
    return theta:slice(1, used - leaf:size() + 1, used):reshape(leaf:shape())
  end))
end

-- Of fn(model), by every parameter: [fn's shape, P]. Or along each row of `directions`, if they are given.
-- Five points, so about ten digits.
function slow.derivative(model, fn, directions)
  local theta, columns = slow.flatten(model), {}
  directions = directions or frm.eye(#theta)
  for i = 1, #directions do
    local function at(step) return frm.tensor((fn(slow.with(model, theta + directions[i] * step)))) end
    columns[i] = (8 * (at(1e-4) - at(-1e-4)) - at(2e-4) + at(-2e-4)) / 12e-4
  end
  return frm.stack(columns, -1)
end

-- Jacobians are [rows, outputs, P], and the curvature [rows, outputs, outputs].
function slow.metric(anchors, damping, curvature)
  local size = anchors:shape()[3]
  local hessian = anchors:transpose():matmul(curvature and curvature:matmul(anchors) or anchors):mean(1)
  return hessian + frm.eye(size) * hessian:trace() * damping / size
end

function slow.spreads(jacobian, metric, floor)
  return jacobian:matmul(metric:inv()):matmul(jacobian:transpose()) + frm.eye(jacobian:shape()[2]) * (floor or 0)
end

function slow.risk(residuals, spreads)
  local column = residuals:unsqueeze(3)
  return (column * spreads:inv():matmul(column)):mean():log() + spreads:logdet():mean() / residuals:shape()[2]
end

return slow
