-- The data pane where no curve can be drawn over y: for classifiers, and for residual models.
local chunks = require "frm.tensor.chunks"
local classify = require "frm.risk.classify"
local create = require "frm.tensor.create"
local extent = require "frm.figure.extent"
local figure = require "frm.figure"
local fits = require "frm.scene.panes.fits"
local plane = require "frm.scene.panes.plane"
local regions = require "frm.scene.panes.regions"
local text = require "frm.base.text"

local margins = {}

local MOST_ROWS, CELLS = 1000, 41

---@param trainings table<string, Training>
---@param rows Batch of two inputs
---@return Figure boundaries between the classes, over the points
local function boundaries(trainings, rows)
  local drawn = figure.figure { title = "Data", note = "decision boundaries", x = "x1", y = "x2" }
  local grids = {} ---@type Tensor[]
  for i = 1, 2 do
    local low, high = fits.range(rows.x:column(i), 0.05)
    grids[i] = create.linspace(low, high, CELLS)
  end
  local points = plane(grids[1], grids[2])
  regions.add_points(drawn, rows.x, rows.y)
  local risks, colors = fits.risks_of(trainings)
  for _, name in ipairs(risks) do
    local logits = trainings[name]:model()(points)
    local classes = logits:shape()[2]
    for class = 1, math.max(classes - 1, 1) do
      drawn:add {
        kind = "contour", x = grids[1], y = grids[2], z = regions.lead(logits, class):reshape { CELLS, CELLS },
        levels = create.zeros { 1 }, color = colors[name], label = class == 1 and text.risk(name) or nil,
      }
    end
  end
  return drawn
end

---@param trainings table<string, Training> by risk
---@return Figure
function margins.figure(trainings)
  local risks, colors = fits.risks_of(trainings)
  local first = trainings.frm or trainings[risks[1]]
  local classifies = first.problem.classifies
  local rows = chunks.take({ x = first.rows.x, y = first.rows.y }, extent.spread_rows(#first.rows.x, MOST_ROWS))
  local is_planar = classifies and rows.x:rank() == 2 and rows.x:shape()[2] == 2
  if is_planar and fits.accepts(first:model(), rows.x + 0.5) then return boundaries(trainings, rows) end
  local drawn = figure.figure {
    title = "Data", x = { label = "share of rows", within = { 0, 1 } }, y = classifies and "margin" or "residual",
  }
  for _, name in ipairs(risks) do
    local problem = trainings[name].problem
    local output = problem:output(trainings[name]:model(), rows)
    local values = (classifies and classify.margins(output, rows.y, problem.options.margin) or -output):flatten()
    local shares = create.range(#values) / #values
    drawn:add { kind = "line", x = shares, y = values:sort(), color = colors[name], label = text.risk(name) }
  end
  return drawn
end

return margins
