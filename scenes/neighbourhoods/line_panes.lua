-- The lines over the sales, and the same lines as points of parameter space.
local frm = require "frm"
local lines = require "neighbourhoods.lines"
local sales = require "neighbourhoods.sales"

local line_panes = {}

local merge = frm.lists.merge
local STYLES = lines.STYLES
local SHARED = { label = "shared", color = "text" }
local THOUSAND = 1000
local AREAS = frm.tensor { 300, 4000 } -- all but five of the houses
local HAS_MANY_SALES = sales.counts(sales.ALL):gt(40) -- enough to judge a line by eye

-- The ranges are fixed, so that the cloud can be seen to grow and shrink.
local PRICES = { label = "typical house, $1000", min = 100, max = 300 }
local SLOPES = { label = "$ per sq ft", min = -50, max = 250 }

---@param run Run
---@return integer place of the chosen neighbourhood, or else of the large one whose slope shrinks most
function line_panes.picked(run)
  local pulls = (run.lines.grouped.slope - run.lines.own.slope):abs() * HAS_MANY_SALES
  return sales.PLACES[run.knobs.picked] or frm.argsort(-pulls)[1]:item()
end

---@param run Run
---@return PriceLines
local function moving_lines(run)
  return lines.between(run.lines.own, run.lines.grouped, run.moved)
end

---@param data Dataset
---@param style table
---@return table layer
local function sales_layer(data, style)
  return merge(style, { kind = "points", x = data.x, y = data.y / THOUSAND })
end

---@param run Run
---@param place integer
---@return integer[] rows of that neighbourhood that no fit has seen
local function unseen_in(run, place)
  local rows = {}
  for _, row in ipairs(run.unseen) do
    if sales.HOMES[row] == place then table.insert(rows, row) end
  end
  return rows
end

---@param run Run
---@param place integer
---@return Dataset
local function known_in(run, place)
  local count = math.floor(sales.counts(run.known)[place]:item())
  return run.known:take(run.known.group:eq(place):eq(0):argsort():slice(1, 1, count))
end

---@param run Run
---@return Figure
function line_panes.draw_sales(run)
  local place = line_panes.picked(run)
  local known, unseen = known_in(run, place), unseen_in(run, place)
  local figure = frm.figure {
    title = "Sales in " .. sales.spoken(place),
    note = unseen[1] and ("%d of %d known"):format(#known, #known + #unseen) or "all " .. #known,
    x = { label = "area, sq ft", min = 0, max = AREAS[2]:item() }, y = { label = "price, $1000", min = 0, max = 800 },
    sales_layer(sales.ALL, { color = "dim", marker = "dot", size = 0.5, background = true, detail = true }),
  }
  local function add_line(fitted, style)
    local prices = lines.predict(fitted, { place, place }, AREAS) / THOUSAND
    figure:add(merge(style, { kind = "line", x = AREAS, y = prices, marker = "none" }))
  end
  if unseen[1] then
    figure:add(sales_layer(sales.ALL:take(unseen), { color = "text", marker = "dot", size = 1.4, label = "unseen" }))
  end
  if run.knobs.shrink then add_line(run.lines.shared, merge(SHARED, { dashed = true })) end
  if not run.knobs.shrink then add_line(run.lines.erm, STYLES.erm) end
  add_line(run.lines.own, STYLES.own)
  if run.knobs.shrink then add_line(moving_lines(run), merge(STYLES.grouped, { width = 1.5 })) end
  return figure:add(sales_layer(known, { color = "accent", marker = "circle", label = "known" }))
end

---@param fitted PriceLines
---@param style table
---@return table layer
local function cloud_layer(fitted, style)
  return merge(style, { kind = "points", x = fitted.price / THOUSAND, y = fitted.slope })
end

---@param fitted PriceLines
---@param place integer
---@return PriceLines
local function only(fitted, place)
  return { price = fitted.price:take { place }, slope = fitted.slope:take { place } }
end

---@param from PriceLines
---@param to PriceLines
---@return table layer of strokes, with gaps between them
local function trails(from, to)
  local function strokes(field) return frm.stack({ from[field], to[field], to[field] * (0 / 0) }, 2):flatten() end
  return { kind = "line", x = strokes "price" / THOUSAND, y = strokes "slope", marker = "none" }
end

---@param fitted PriceLines
---@return integer
local function count_outside(fitted)
  local function is_outside(values, axis) return values:lt(axis.min):maximum(values:gt(axis.max)) end
  return math.floor(is_outside(fitted.price / THOUSAND, PRICES):maximum(is_outside(fitted.slope, SLOPES)):sum():item())
end

---@param run Run
---@return Figure
function line_panes.draw_cloud(run)
  local place = line_panes.picked(run)
  local own, moving = run.lines.own, moving_lines(run)
  local figure = frm.figure { title = "Each line as a point", x = PRICES, y = SLOPES }
  local outside = count_outside(own)
  if outside > 0 then figure.note = outside .. " outside" end
  if run.knobs.shrink then
    figure:add(merge(trails(own, moving), { color = "dim", background = true, detail = true }))
    figure:add(merge(trails(only(own, place), only(moving, place)), { color = "text" }))
    figure:add(cloud_layer(own, merge(STYLES.own, { size = 0.6, detail = true })))
    figure:add(cloud_layer(moving, STYLES.grouped))
    figure:add(cloud_layer(only(run.lines.shared, place), merge(SHARED, { marker = "plus", size = 1.5 })))
  else
    figure:add(cloud_layer(own, STYLES.own))
    figure:add(cloud_layer(only(run.lines.erm, place), STYLES.erm))
  end
  local ring = { color = "text", marker = "ring", tag = sales.spoken(place) }
  return figure:add(cloud_layer(only(moving, place), ring))
end

---@param run Run
---@param pointer Pointer
function line_panes.pick_nearest(run, pointer)
  if pointer.action ~= "press" then return end
  local moving = moving_lines(run)
  local columns = (moving.price / THOUSAND - pointer.x) / pointer.width
  local rows = (moving.slope - pointer.y) / pointer.height
  run:set("picked", sales.NAMES[(columns:square() + rows:square()):argsort()[1]:item()])
end

return line_panes
