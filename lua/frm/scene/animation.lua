-- A run as an animated GIF.
local check = require "frm.base.check"
local core = require "frm.core"
local export = require "frm.figure.export"
local tree = require "frm.base.tree"

local MOST_FRAMES, HELD_FRAMES, WORK_SECONDS = 60, 12, 0.1

---@alias Still { title: string, figures: Figure[] }

---gnuplot's GIFs have neither dashes nor transparency, so thin lines stand in for both.
---@param figure Figure
---@return Figure
local function for_gif(figure)
  local layers = {}
  for _, layer in ipairs(figure) do
    for _, y in ipairs(layer.kind == "band" and { layer.low, layer.high } or { layer.y }) do
      local thin = layer.kind == "band" and { kind = "line", y = y, marker = "none" } or layer.dashed and {}
      layers[#layers + 1] = thin and check.merge(layer, thin, { background = true }) or layer
    end
  end
  return check.merge(figure, layers)
end

---@param session Session
---@param panes Pane[]
---@return Still
local function capture(session, panes)
  return {
    title = session:title() .. (session.scene.step and (", step %d"):format(session.run.step) or ""),
    figures = tree.map(panes, function(pane) return session:present(pane) end),
  }
end

---The run's length is not known beforehand, so every other frame goes whenever there are too many.
---@param session Session
---@param panes Pane[]
---@param advance fun(): boolean true at the end
---@return Still[]
local function film(session, panes, advance)
  local stills, stride, ticks = { capture(session, panes) }, 1, 0
  while not advance() do
    ticks = ticks + 1
    if ticks % stride == 0 then stills[#stills + 1] = capture(session, panes) end
    if #stills > MOST_FRAMES then
      for i = 1, #stills do stills[i] = stills[2 * i - 1] end
      stride = 2 * stride
    end
  end
  stills[#stills + 1] = capture(session, panes)
  return stills
end

---Gives each pane the ranges that hold all its frames, so that the axes stand still.
---@param stills Still[]
---@param pane integer
local function steady(stills, pane)
  local drawn = {}
  for _, still in ipairs(stills) do
    local figure, has_data = still.figures[pane], false
    for _, layer in ipairs(figure) do has_data = has_data or not layer.background and core.size(layer.x) > 1 end
    drawn[#drawn + 1] = has_data and figure or nil
  end
  if #drawn == 0 then return end
  local ranges = core.figure_ranges(drawn)
  local low, high = ranges:min(1):totable(), ranges:max(1):totable()
  for _, still in ipairs(stills) do
    local figure = still.figures[pane]
    still.figures[pane] = check.merge(for_gif(figure), {
      x = check.merge(figure.x, { min = low[1], max = high[2] }),
      y = check.merge(figure.y, { min = low[3], max = high[4] }),
    })
  end
end

---A scene with steps is filmed by those; any other as its background work comes in.
---@param session Session
---@param request Request
---@return string report
return function(session, request)
  session:start()
  local defined, panes = session.scene, session:shown_panes()
  if #panes == 0 or not (defined.step or defined.work) then
    check.fail("nothing moves in the scene %s", defined.name)
  end
  local stills = film(session, panes, function()
    local deadline = core.clock() + WORK_SECONDS
    if not defined.step then
      repeat session:work() until session.rested or core.clock() > deadline
      return session.rested
    end
    session:step()
    if not session.run.finished and session.run.step < (request.steps or math.huge) then return false end
    session:play(session.run.step)
    return true
  end)
  for pane = 1, #panes do steady(stills, pane) end
  local figures, titles = {}, {}
  for i = 1, #stills + HELD_FRAMES do
    local still = stills[math.min(i, #stills)]
    titles[i] = still.title
    table.move(still.figures, 1, #panes, #figures + 1, figures)
  end
  local folder, stem = export.unused_stem(request, defined.name, function(own) return { own .. ".gif" } end)
  return "wrote " .. export.draw(core.gnuplot_animation(figures, titles), ("%s/%s.gif"):format(folder, stem))
end
