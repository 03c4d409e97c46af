-- Figures at the prompt, and several on one page.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local figure = require "frm.figure"
local gnuplot = require "frm.figure.gnuplot"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class frm.plotting
local M = {}

---@class plot
---@field sink? fun(drawn: Figure) where the explorer has a pane for it
local plot = { public = M }

---@class Panels
---@field [integer] Figure
---@field title? string
local Panels = { __name = "panels" }
Panels.__index = Panels
plot.methods = Panels

local COLORS = { "frm", "erm", "adaptive", "accent" }
local MOST_NUMBERED_SERIES = 8
local OPTIONS = {
  kind = { "line", "points", "bars" },
  title = "string",
  x = "any",
  y = "any",
  labels = "table",
  width = "count",
  height = "count",
}

---Several figures as one page, in rows; :save(path) draws it.
---
---    frm.panels { title = "Two views", frm.figure { title = "left" }, frm.figure { title = "right" } }
---@param figures { [integer]: Figure, title?: string }
---@return Panels
function M.panels(figures)
  local self = check.options("frm.panels", figures, { title = "string" }, true)
  for i = 1, math.max(#self, 1) do
    if not figure.is_figure(self[i]) then check.fail("frm.panels: panel %d must come from frm.figure", i) end
  end
  return setmetatable(self, Panels)
end

---Draws the page through gnuplot, as PNG, SVG or PDF by the name's ending. It takes the options of figure:save,
---and also columns, and letters = true for (a), (b) and so on.
---
---    frm.panels({ frm.figure {}, frm.figure {} }):save("page.svg", { columns = 1, letters = true })
---@param path string
---@param options? PageOptions
---@return string path
function Panels:save(path, options)
  return gnuplot.save({ table.unpack(self) }, path, self.title, options)
end

---@return string
function Panels:__tostring()
  return ("page of %s; :save('name.png') draws it"):format(text.count(#self, "panel"))
end

---@param x? Array
---@param y any numbers, or else a function, a model or a fit to apply to x
---@return Tensor series [points, count]
local function series_of(x, y)
  local is_fit = type(y) == "table" and y.model
  if is_fit then y = y.model end
  if type(y) == "function" or tree.is_model(y) then
    if not x then check.fail "frm.plot: a function needs its inputs first: frm.plot(frm.range(9), f)" end
    y = y(core.tensor(x --[[@as Array]])) or y
  end
  check.value("frm.plot", "y", y, "array!")
  local values = core.tensor(y)
  if values:rank() == 0 or values:size() == 0 then
    check.fail("frm.plot: y has shape %s, so there is no series to draw", text.shape(values:shape()))
  end
  return values:reshape { #values, -1 }
end

---@param x? Array
---@param y any
---@param options table
---@return Figure
local function of_numbers(x, y, options)
  local series = series_of(x, y)
  local count = series:shape()[2]
  local labels = options.labels or {}
  local is_numbered = count > 1 and count <= MOST_NUMBERED_SERIES
  local drawn = figure.figure { title = options.title, x = options.x, y = options.y }
  for i = 1, count do
    local layer = {
      kind = options.kind or "line",
      x = x or create.range(#series),
      y = series:column(i),
      color = COLORS[i] or i,
    }
    if count == 1 then layer.marker = "none" end
    if labels[i] or is_numbered then layer.label = labels[i] or tostring(i) end
    drawn:add(layer)
  end
  return drawn
end

---@param data table a dataset, of whose inputs the first is drawn
---@param options table
---@return Figure
local function of_dataset(data, options)
  local defaults = {
    kind = "points",
    x = data.x_names and data.x_names[1],
    y = data.y_names and data.y_names[1],
  }
  local x = data.x:reshape({ #data, -1 }):column(1)
  if not data.y then return of_numbers(nil, x, check.merge(defaults, options)) end
  return of_numbers(x, data.y, check.merge(defaults, options))
end

---@param given any[] the arguments of frm.plot, without the options
---@param options table
---@return Figure|Panels
local function drawing_of(given, options)
  local first = given[1]
  local kind = type(first) == "table" and getmetatable(first) and first.__name
  local stands_alone = kind == "panels" or kind == "figure" or kind == "dataset"
  if stands_alone and #given > 1 then check.fail("frm.plot: only a table of options may follow a %s", kind) end
  if kind == "panels" then return first end
  if kind == "dataset" then return of_dataset(first, options) end
  if kind == "figure" then
    return figure.figure(check.merge(first, { title = options.title, x = options.x, y = options.y }))
  end
  if #given == 1 then return of_numbers(nil, first, options) end
  return of_numbers(first, given[2], options)
end

---@param value any
---@return boolean
local function is_options(value)
  return type(value) == "table" and not getmetatable(value) and value[1] == nil
end

---Draws in the terminal, and returns the figure: of y alone, of x and y, of x and a function, of a dataset, or a
---figure itself. Each column of y is a series. Options: kind ("line", "points" or "bars"), title, the axes x and y,
---labels, width and height.
---
---    frm.plot(frm.linspace(0, 6, 60), frm.sin, { title = "A wave", height = 8 })
---@param ... any
---@return Figure|Panels
function M.plot(...)
  local given = { ... }
  local options = {}
  if #given > 1 and is_options(given[#given]) then options = check.options("frm.plot", table.remove(given), OPTIONS) end
  if #given == 0 or #given > 2 then check.fail "frm.plot takes y, or x and y, and then perhaps a table of options" end
  local drawn = drawing_of(given, options)
  if getmetatable(drawn) == Panels then
    io.write(core.figure_text({ table.unpack(drawn) }, options))
  elseif plot.sink then
    plot.sink(drawn --[[@as Figure]])
  else
    io.write(core.figure_text({ drawn --[[@as Figure]] }, options))
  end
  return drawn
end

return plot
