-- Contours of a risk over two parameters, with the others held where training has them. The grid
-- is filled a point at a time, so that the explorer stays responsive whatever the model costs.
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local create = require "frm.tensor.create"
local errors = require "frm.base.errors"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local fits = require "frm.scene.panes.fits"
local objective = require "frm.risk.objective"
local reshaping = require "frm.tensor.reshaping"
local setup = require "frm.risk.setup"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class Slice
---@field private training Training the one whose risk is drawn
---@field private rows Rows
---@field private centre Tensor all parameters
---@field private axes { position: integer, grid: Tensor }[] across, and up
---@field private shares? Tensor for a risk that learns its spreads
---@field private values number[]
---@field private index? Tensor 1 to the number of parameters
local Slice = {}
Slice.__index = Slice

local COLUMNS, ROWS = 33, 23
local MOST_ROWS, MOST_ROWS_IF_LARGE = 5000, 256 -- of the data, for a small model and a large one
local MARGIN = 0.15
local LEVEL_SHARES = { 0.015, 0.06, 0.17, 0.36, 0.62 } -- of the grid that lies below each contour

---@param training Training
---@param paths table<string, Tensor> by risk: the two parameters at each step
---@param positions integer[] of the two parameters
---@return Slice
function Slice.new(training, paths, positions)
  local problem = training.problem
  local leaves = training.solver:parameters()
  local centre = problem.flatten(leaves)
  local risks = fits.risks_of(paths)
  local visited = reshaping.concat(tree.map(risks, function(name) return paths[name] end))
  local axes = tree.map(positions, function(position, i)
    local values = visited:column(i)
    local middle = centre[position]:item()
    local reach = math.max((values - middle):abs():max():item(), math.abs(middle) / 10)
    local around = create.linspace(middle - reach / 2, middle + reach / 2, 2):unsqueeze(2)
    local low, high = extent.range(reshaping.concat { values, around }, MARGIN)
    return { position = position, grid = create.linspace(low, high, i == 1 and COLUMNS or ROWS) }
  end)
  local most = problem.size <= setup.SMALL and MOST_ROWS or MOST_ROWS_IF_LARGE
  local function thinned(rows)
    if not rows or #rows.x <= most then return rows end
    return chunks.take(rows, extent.spread_rows(#rows.x, most))
  end
  local rows = thinned { x = training.rows.x, y = training.rows.y }
  rows.anchors = thinned(training.rows.anchors)
  return setmetatable({
    training = training, rows = rows, centre = centre, axes = axes, values = {},
    shares = objective.shares(problem, leaves, training.rows),
  }, Slice)
end

---Computes one more point.
---@return boolean complete
function Slice:advance()
  local problem = self.training.problem
  local across, up = self.axes[1], self.axes[2]
  local done = #self.values
  if done == COLUMNS * ROWS then return true end
  self.index = self.index or create.range(problem.size)
  local theta = self.index:eq(up.position):where(up.grid[done // COLUMNS + 1], self.centre)
  theta = self.index:eq(across.position):where(across.grid[done % COLUMNS + 1], theta)
  local risk_at = problem:compiled("slice", function(at, rows, shares)
    local leaves = problem:unflatten(at:astype(problem.model.dtype))
    return (objective.value(problem, leaves, { x = rows.x, y = rows.y }, { anchors = rows.anchors, shares = shares }))
  end)
  local fine, value = errors.attempt(risk_at, theta, self.rows, table.unpack { self.shares })
  self.values[done + 1] = fine and value:item() or 0 / 0 -- a gap where the model or the metric breaks down
  return done + 1 == COLUMNS * ROWS
end

---@param positions integer[]
---@return boolean
function Slice:shows(positions)
  return self.axes[1].position == positions[1] and self.axes[2].position == positions[2]
end

---@param paths table<string, Tensor>
---@return Figure
function Slice:figure(paths)
  local problem = self.training.problem
  local across, up = self.axes[1], self.axes[2]
  local note = text.risk(problem.risk.name) .. " risk"
  if #self.rows.x < #self.training.rows.x then note = ("%s on %d rows"):format(note, #self.rows.x) end
  local drawn = figure.figure {
    title = "Parameter space", note = note,
    x = problem:label(across.position), y = problem:label(up.position),
  }
  if #self.values == COLUMNS * ROWS then
    local z = core.tensor(self.values)
    drawn:add {
      kind = "contour", x = across.grid, y = up.grid, z = z:reshape { ROWS, COLUMNS }, color = "dim",
      filled = true,
      levels = z:isfinite():where(z, math.huge):quantile(LEVEL_SHARES),
    }
  end
  local risks, colors = fits.risks_of(paths)
  for _, name in ipairs(risks) do
    local x, y = paths[name]:column(1), paths[name]:column(2)
    drawn:add { kind = "line", x = x, y = y, color = colors[name], marker = "none", ghost = true }
    local label = text.risk(name)
    drawn:add { kind = "points", x = x[#x], y = y[#y], color = colors[name], label = label, tag = label }
  end
  return drawn
end

return Slice
