-- The panes that hold figures, read from the text of a screen. Each has its `title`, all that is `inside` it, its
-- `marks`, and whether it `counts_trials` on its border. Marks are what is drawn in the plot: no axes, and no legend.
local function set_of(...)
  local set = {}
  for _, member in ipairs { ... } do set[member] = true end
  return set
end

local TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT = set_of("╭", "┏"), set_of("╮", "┓"), set_of("╰", "┗")
local AXIS = set_of("│", "┤")
local NO_FIGURE = set_of("Knobs", "Results")

local function cells_of(screen_text)
  local rows = {}
  for line in screen_text:gmatch "[^\n]+" do
    local cells = {}
    for cell in line:gmatch(utf8.charpattern) do table.insert(cells, cell) end
    table.insert(rows, cells)
  end
  return rows
end

local function find_cell(cells, wanted, first, last)
  for column = first, last do
    if wanted[cells[column]] then return column end
  end
end

-- A pane without a vertical axis holds words or pictures, so all of it counts.
local function read_pane(rows, top, left)
  local right = find_cell(rows[top], TOP_RIGHT, left, #rows[top])
  if not right then return nil end
  local inside, plotted = {}, {}
  for row = top + 1, #rows do
    local cells = rows[row]
    if BOTTOM_LEFT[cells[left]] or #cells < right then break end
    table.insert(inside, table.concat(cells, "", left + 1, right - 1))
    local axis = find_cell(cells, AXIS, left + 1, right - 1)
    if axis then table.insert(plotted, table.concat(cells, "", axis + 1, right - 1)) end
  end
  local border = table.concat(rows[top], "", left + 1, right - 1):gsub("━", "─")
  return {
    title = border:match "^ (.-) ─" or border,
    inside = table.concat(inside),
    marks = table.concat(#plotted > 0 and plotted or inside):gsub(" ", ""),
    counts_trials = border:find "%d of [%d,]+ %a" ~= nil,
  }
end

return function(screen_text)
  local rows = cells_of(screen_text)
  local panes = {}
  for top, cells in ipairs(rows) do
    for left, cell in ipairs(cells) do
      local pane = TOP_LEFT[cell] and read_pane(rows, top, left)
      if pane and not NO_FIGURE[pane.title] then table.insert(panes, pane) end
    end
  end
  return panes
end
