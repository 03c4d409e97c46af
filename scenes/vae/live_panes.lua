-- The panes of the live run: digits with their copies, the codes, and what the codes hold.
local codes = require "vae.codes"
local frm = require "frm"
local vae = require "vae.network"

local panes = {}

local SHOWN = 5
local PAINTED_DIGITS = { 0, 1, 3, 4, 7 } -- all ten would be a muddle
local DOTS_IN_A_GROUP = 25 -- with more, the group that is drawn last hides the others in characters
local CLOUD_RADIUS = 0.45 -- the two clouds of codes are 1 apart
local CLOUD_DEVIATIONS = 2.8 -- fit in that radius; the few codes beyond are drawn at its edge

---@param run Run
---@return Figure
function panes.digits(run)
  local live = run.live
  local originals = live.images:slice(1, 1, SHOWN)
  local rows = { originals, live:copies("erm", SHOWN), live:copies("frm", SHOWN, run.knobs.adapted) }
  local description = {
    title = "Images and copies", note = run.knobs.adapted and "FRM adapted" or run.source.title,
    rows = { "image", "ERM", "FRM" },
  }
  return frm.panes.pictures(description, frm.lists.map(rows, vae.channels_last))
end

---@param learner VaeLearner
---@param place integer where the cloud's middle is, across
---@return number[][] points
local function cloud(learner, place)
  local flat = (learner.codes - learner.codes:mean(1)):matmul(learner.axes)
  local scaled = (flat / (flat:std() * CLOUD_DEVIATIONS)):clip(-1, 1)
  return (scaled * CLOUD_RADIUS + { place, 0 }):totable()
end

---@param name "digit"|"colour"
---@return table<integer, table> styles of the groups that are drawn, by the group's number
local function group_styles(name)
  if name == "colour" then
    return frm.lists.map(codes.COLOURS, function(colour) return { color = colour.ink } end)
  end
  local styles = {}
  for i, digit in ipairs(PAINTED_DIGITS) do styles[digit + 1] = { color = i, label = tostring(digit) } end
  return styles
end

---@param groups integer[] each row's
---@param wanted integer
---@return integer[] rows
local function first_rows_of(groups, wanted)
  local rows = {}
  for row, group in ipairs(groups) do
    if group == wanted and #rows < DOTS_IN_A_GROUP then table.insert(rows, row) end
  end
  return rows
end

---@param run Run
---@return Figure
function panes.codes(run)
  local live = run.live
  local name = live.groups[run.knobs.paint] and run.knobs.paint or "digit"
  local groups = live.groups[name]:totable()
  local clouds = { cloud(live.learners.erm, 1), cloud(live.learners.frm, 2) }
  local figure = frm.figure {
    title = "Codes", note = "painted by " .. name,
    x = { names = { "ERM", "FRM" }, min = 0.5, max = 2.5 }, y = { names = {}, min = -0.5, max = 0.5 },
  }
  local styles = group_styles(name)
  for _, group in ipairs(frm.lists.keys(styles)) do
    local layer = { kind = "points", marker = "dot", size = 1.5, x = {}, y = {} }
    for _, row in ipairs(first_rows_of(groups, group)) do
      for _, points in ipairs(clouds) do
        table.insert(layer.x, points[row][1])
        table.insert(layer.y, points[row][2])
      end
    end
    figure:add(frm.lists.merge(layer, styles[group]))
  end
  return figure
end

---@param run Run
---@return Figure
function panes.scores(run)
  local live = run.live
  local figure = frm.figure {
    title = "Nearest code", note = live.groups.colour and "dashed: same colour" or nil,
    x = { label = "training step", min = 0, max = live.last_step },
    y = { label = "% same digit", min = 0, max = 100 },
  }
  for _, risk in ipairs(live.RISKS) do
    local scores = live.learners[risk].scores
    local curve = { kind = "line", x = live.scored_steps, color = risk }
    if live.groups.colour then
      figure:add(frm.lists.merge(curve, { y = scores.colour, dashed = true, marker = "none", detail = true }))
    end
    figure:add(frm.lists.merge(curve, { y = scores.digit, label = frm.text.risk(risk), ghost = true }))
  end
  return figure
end

return panes
