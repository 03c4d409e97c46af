-- The paper's Eq. 7 without the Taylor step. A row's constraint fixes the model's offset, which
-- leaves an integral over at most two parameters: the trapezoid rule, on a grid that all rows share.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local errors = require "frm.base.errors"
local explain = require "frm.risk.explain"
local graphs = require "frm.risk.graphs"
local jacobian = require "frm.risk.jacobian"
local notice = require "frm.base.notice"
local Problem = require "frm.risk.problem"
local reshaping = require "frm.tensor.reshaping"
local Scored = require "frm.risk.scored"
local setup = require "frm.risk.setup"
local text = require "frm.base.text"
local trace = require "frm.tensor.trace"

---@class frm.quadrature
local M = {}

local quadrature = { public = M, LARGEST_EDGE = 1e-5 } -- a greater share of Z on the edge is worth a warning

local WHERE = "frm.exact_risk"
local OPTIONS = { anchors = "array", scale = "positive", nodes = "count", quiet = "boolean" }
local REACH = 8 -- standard deviations beyond the farthest row
local MOST_NODES = { 4001, 401 } -- along each axis, by the number of axes
local NODE_SPACING = 0.4 -- standard deviations of the narrowest integrand
local VALUES_AT_ONCE = 5e5
local LARGEST_ERROR = 1e-3 -- a greater one is worth a warning
local SAME_CHANGE = 1e-6 -- between an offset and the output

---@class ExactRisk
---@field taylor number Eq. 9, as frm.objective gives it
---@field log_normalizer number log Z; Eq. 7 as printed is the sum of `rows`, plus their number times this
---@field rows Tensor each row's log-density
---@field scale number
---@field error number the change when every second node is left out
---@field edge number the share of Z that lies on the grid's edge

---@param problem Problem
---@param theta Tensor
---@param x Tensor
---@return Tensor outputs [rows], in f64
local function outputs_at(problem, theta, x)
  return problem:model_at(problem:unflatten(theta))(x):flatten()
end

---@param problem Problem
---@param theta Tensor
---@param x Tensor
---@return integer position of the parameter that is added to the output
local function find_offset(problem, theta, x)
  local moved = theta * 1.1 + 0.01 -- an offset is one wherever the others are
  local before = outputs_at(problem, moved, x)
  local step = before:abs():max() + 1
  for position = 1, problem.size do
    local change = outputs_at(problem, moved + create.range(problem.size):eq(position) * step, x) - before
    if (change / step - 1):abs():max():item() < SAME_CHANGE then return position end
  end
  errors.raise("no_offset", "%s: the model needs an offset: a parameter that is simply added to its output", WHERE)
  return 0
end

---The linearized problem: it gives Eq. 9, and tells where the integrands lie.
---@param problem Problem
---@param rows Rows
---@return { value: Tensor, distance: Tensor, spread: Tensor, residuals: Tensor, design: Tensor }
local function linearized(problem, rows)
  local function linearize(at)
    local spread, output = graphs.spread(problem, at.leaves, { x = at.x, y = at.y }, { anchors = at.anchors })
    local scored = Scored.new(problem, output, at.y, graphs.weighting(problem, spread))
    local _, blocks = graphs.linearize(problem, at.leaves, at.anchors or at)
    return {
      value = problem.risk.score(scored),
      distance = scored:distance(),
      spread = spread.matrix:flatten(),
      residuals = problem:residuals(output, at.y):flatten(),
      design = jacobian.stacked(blocks),
    }
  end
  local leaves = problem:unflatten(problem.flatten(problem.start)) -- in f64
  return trace.staged(linearize)(check.merge(rows, { leaves = leaves }))
end

---@param design Tensor the anchors' Jacobian, [m, P]
---@param offset integer
---@param scale number
---@return Tensor axes [P - 1, P]: moves of one standard deviation, in independent directions
---@return number log_volume of the cell that they span
local function grid_axes(design, offset, scale)
  local others = create.range(design:shape()[2] - 1)
  local picks = create.eye(design:shape()[2]):take(others + others:ge(offset))
  local centred = (design - design:mean(1)):matmul(picks:transpose())
  local basis = core.op.whitener(centred) * math.sqrt(#design * scale)
  if basis:diagonal():abs():min():item() == 0 then
    check.fail("%s: at these parameters some cannot be told apart, so the integral has no centre", WHERE)
  end
  return basis:transpose():matmul(picks), basis:diagonal():abs():log():sum():item()
end

---@param dimensions integer
---@param count integer nodes along each axis: odd
---@return Tensor nodes [count ^ dimensions, dimensions], of whole numbers around 0
local function lattice(dimensions, count)
  local line = create.range(-(count // 2), count // 2):unsqueeze(2)
  if dimensions == 1 then return line end
  local square = line:broadcast { count, count }
  return reshaping.stack({ square, square:transpose() }, 3):reshape { -1, 2 }
end

---With g the change of the function without its offset, a row needs the offset r - g(x), and the
---mean squared change is then var g + (mean g + r - g(x))^2. The last column is for Z.
---@param problem Problem
---@param at { theta: Tensor, x: Tensor, anchors: Tensor, residuals: Tensor, scale: Tensor }
---@param part { moves: Tensor, masks: Tensor }
---@return Tensor log_sums [1, masks, rows + 1]
local function integrate_part(problem, at, part)
  local exponents = trace.public.per_row(function(move)
    local over_anchors = outputs_at(problem, at.theta + move, at.anchors) - outputs_at(problem, at.theta, at.anchors)
    local at_rows = outputs_at(problem, at.theta + move, at.x) - outputs_at(problem, at.theta, at.x)
    local misfits = (over_anchors:mean() + at.residuals - at_rows):square():pad(1, 0, 1)
    return (over_anchors:var() + misfits) / (at.scale * -2)
  end)(part.moves)
  local defined = exponents:isfinite():where(exponents, -math.huge) -- outside the model's domain there is no mass
  return (defined:unsqueeze(2) + part.masks:log():unsqueeze(3)):logsumexp(1, true)
end

---@param problem Problem
---@param rows Rows
---@param taylor table from `linearized`
---@param scale number
---@param per_axis? integer nodes
---@return Tensor log_integrals [3, rows + 1]: over all nodes, every second one, and the edge
local function integrate(problem, rows, taylor, scale, per_axis)
  local theta = problem.flatten(problem.start)
  local dimensions = problem.size - 1
  local anchors = (rows.anchors or rows).x
  local offset = find_offset(problem, theta, rows.x)
  local moves = create.zeros { 1, 1 }
  local masks = create.range(3):le(2):unsqueeze(1)
  local log_cell = 0
  if dimensions > 0 then
    local axes, log_volume = grid_axes(taylor.design, offset, scale)
    local reach = REACH + (taylor.residuals:abs() / (taylor.spread * scale):sqrt()):max():item()
    local wanted = 2 * reach * math.sqrt(taylor.spread:max():item()) / NODE_SPACING
    local count = math.floor(per_axis or math.min(wanted, MOST_NODES[dimensions])) // 4 * 4 + 5
    local spacing = 2 * reach / (count - 1)
    local nodes = lattice(dimensions, count)
    local every_second = (nodes % 2):max(2):eq(0) * 2 ^ dimensions
    local on_edge = nodes:abs():max(2):eq(count // 2)
    moves = nodes:matmul(axes) * spacing
    masks = reshaping.stack({ create.ones { #nodes }, every_second, on_edge }, 2)
    log_cell = log_volume + dimensions * math.log(spacing)
  end
  local at = { theta = theta, x = rows.x, anchors = anchors, residuals = taylor.residuals, scale = scale }
  local compiled = problem:compiled("quadrature", function(...) return integrate_part(problem, ...) end)
  local size = math.max(1, math.floor(VALUES_AT_ONCE / (#rows.x + #anchors)))
  local log_sums = chunks.map({ moves = moves, masks = masks }, size, function(part) return compiled(at, part) end)
  return log_sums:logsumexp(1) + log_cell
end

---The functional risk without its Taylor step (Eq. 7), for a model of one output and up to three
---parameters, one of them an offset. For a linear model it equals frm.objective with risk = "frm".
---
---    frm.exact_risk(frm.linear(1), frm.dataset { x = { 1, 2, 4 }, y = { 1, 3, 4 } })
---@param model Model
---@param data Dataset|Generator
---@param options? { anchors?: Array, scale?: number, nodes?: integer, quiet?: boolean }
---@return number risk
---@return ExactRisk details
function M.exact_risk(model, data, options)
  options = check.merge(check.options(WHERE, options, OPTIONS), { risk = "frm", damping = 0 })
  local problem = Problem.new(WHERE, model, options)
  if problem.size > #MOST_NODES + 1 then
    errors.raise("too_many_parameters", "%s: quadrature takes up to 3 parameters, not %d", WHERE, problem.size)
  end
  local rows = setup.rows(problem, dataset.check(WHERE, data))
  if rows.y:size() ~= #rows.y then check.fail("%s: y must be one column, not %s", WHERE, text.shape(rows.y:shape())) end
  setup.require_finite_start(problem, rows)
  rows = {
    x = rows.x:astype "f64", y = rows.y:astype "f64", anchors = rows.anchors and { x = rows.anchors.x:astype "f64" },
  }
  local taylor = explain(problem, linearized, problem, rows)
  local scale = options.scale or taylor.distance:item()
  if scale == 0 then check.fail("%s: the fit is exact, so give a scale", WHERE) end

  local logs = integrate(problem, rows, taylor, scale, options.nodes)
  local log_gauss = math.log(2 * math.pi * scale) / 2
  local normalizers = logs:column(-1) + log_gauss -- Z's integral over the offset is Gaussian
  local densities = logs:slice(2, 1, #rows.x) - normalizers
  local shift_to_objective = options.scale and 2 * log_gauss or math.log(2 * math.pi) + 1
  local values = densities:mean(2) * -2 - shift_to_objective
  local details = {
    taylor = taylor.value:item(), log_normalizer = normalizers[1]:item(), rows = densities[1], scale = scale,
    error = (values[1] - values[2]):abs():item(), edge = (normalizers[3] - normalizers[1]):exp():item(),
  }
  if details.edge > quadrature.LARGEST_EDGE and not options.quiet then
    notice.each { "the integral has not died away at the grid's edge, and may be infinite: far-off parameters give "
      .. "nearly the same function. A smaller scale narrows it" }
  end
  if details.error > LARGEST_ERROR and not options.quiet then
    notice.each { ("the quadrature is uncertain by %s; raise nodes"):format(text.number(details.error, 2)) }
  end
  return values[1]:item(), details
end

return quadrature
