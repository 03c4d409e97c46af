-- Figures at the prompt, and several on one page.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local export = require "frm.figure.export"
local figure = require "frm.figure"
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

local COLORS, MOST_NAMED = { "frm", "erm", "adaptive", "accent" }, 8
local OPTIONS = {
  kind = { "line", "points", "bars" }, title = "string", x = "any", y = "any", labels = "table", width = "count",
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

---Draws the page through gnuplot, as PNG, SVG or PDF by the name's ending.
---
---    frm.panels({ frm.figure {}, frm.figure {} }):save "page.svg"
---@param path string
---@return string path
function Panels:save(path)
  return export.save({ table.unpack(self) }, path, self.title)
end

---@return string
function Panels:__tostring()
  return ("page of %s; :save('name.png') draws it"):format(text.count(#self, "panel"))
end

---@param x? Array
---@param y Array|function
---@param options table
---@return Figure
local function of_numbers(x, y, options)
  y = type(y) == "table" and (y --[[@as Fit]]).model or y
  local callable = type(y) == "function" or tree.is_model(y)
  if callable and not x then check.fail "frm.plot: a function needs its inputs first: frm.plot(frm.range(9), f)" end
  local values = callable and (y --[[@as function]])(core.tensor(x --[[@as Array]])) or y
  check.value("frm.plot", "y", values, "array!")
  values = core.tensor(values)
  if values:rank() == 0 or values:size() == 0 then
    check.fail("frm.plot: y has shape %s, so there is no series to draw", text.shape(values:shape()))
  end
  values = values:reshape { #values, -1 }
  local drawn, count = figure.figure { title = options.title, x = options.x, y = options.y }, values:shape()[2]
  for i = 1, count do
    drawn:add {
      kind = options.kind or "line", x = x or create.range(#values), y = values:column(i), color = COLORS[i] or i,
      marker = count == 1 and "none" or nil,
      label = (options.labels or {})[i] or count > 1 and count <= MOST_NAMED and tostring(i) or nil,
    }
  end
  return drawn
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
  local options = check.options("frm.plot", #given > 1 and is_options(given[#given]) and table.remove(given) or nil,
    OPTIONS)
  local first = given[1]
  local kind = type(first) == "table" and getmetatable(first) and first.__name
  if #given == 0 or #given > 2 then check.fail "frm.plot takes y, or x and y, and then perhaps a table of options" end
  if kind == "dataset" then
    given = { first.x:reshape({ #first, -1 }):column(1), first.y }
    options = check.merge({ kind = "points", x = (first.x_names or {})[1], y = (first.y_names or {})[1] }, options)
  end
  local drawn = (kind == "figure" or kind == "panels") and first or of_numbers(given[2] and given[1], given[#given],
    options)
  if kind == "figure" then
    drawn = figure.figure(check.merge(first, { title = options.title, x = options.x, y = options.y }))
  end
  if plot.sink and kind ~= "panels" then
    plot.sink(drawn)
  else
    io.write(core.figure_text(kind == "panels" and { table.unpack(drawn) } or { drawn }, options))
  end
  return drawn
end

return plot
