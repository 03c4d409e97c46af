-- How the user has chosen to see a scene's figures: what is hidden, which panes are shown, and their ranges.
local check = require "frm.base.check"
local core = require "frm.core"
local layers = require "frm.figure.layer"

---@class Frame
---@field x Axis replaces parts of the figure's own, for as long as that has the same label
---@field y Axis

---@class Presentation
---@field hidden table<string, boolean> by the label in the legends
---@field frames table<string, Frame> by the pane's name
---@field closed table<string, boolean> the panes that the explorer leaves out, by name
local Presentation = { KNOBS = "(knobs)" }
Presentation.__index = Presentation

---@return Presentation
function Presentation.new()
  return setmetatable({ hidden = {}, frames = {}, closed = {} }, Presentation)
end

---@return boolean
function Presentation:is_plain()
  return not next(self.hidden) and not next(self.frames)
end

---@param words string
---@return boolean gives_away they speak of something that is hidden
function Presentation:gives_away(words)
  for label in pairs(self.hidden) do
    if words:find(label, 1, true) then return true end
  end
  return false
end

Presentation.labels = layers.labels

---@param hide? string as --hide takes them, with commas between
---@return string[] labels
function Presentation.split_labels(hide)
  local labels = {}
  for label in (hide or ""):gmatch "%s*([^,]+)" do table.insert(labels, label) end
  return labels
end

---@param hide? string what --hide named
---@param figures Figure[]
---@return string[] notes on those that no legend has
function Presentation.misnamed(hide, figures)
  local known = Presentation.labels(figures)
  local notes = {}
  for _, label in ipairs(Presentation.split_labels(hide)) do
    if not check.index_of(known, label) then table.insert(notes, "--hide: " .. check.unknown("label", label, known)) end
  end
  return notes
end

---@param figure Figure
---@param hidden table<string, boolean>
---@return Layer[]
local function visible_layers(figure, hidden)
  local hidden_colors = layers.by_color(figure, hidden)
  local visible = {}
  for _, layer in ipairs(figure) do
    local goes_with_hidden = not layer.label and hidden_colors[layer.color]
    if not hidden[layer.label] and not goes_with_hidden then table.insert(visible, layer) end
  end
  return visible
end

---@param axis Axis the figure's
---@param chosen? Axis the user's
---@return Axis copy
local function reframed(axis, chosen)
  local still_applies = chosen and chosen.label == axis.label
  return check.merge(axis, still_applies and chosen or {})
end

---@param figure Figure
---@param pane string
---@return Figure
function Presentation:apply(figure, pane)
  if self:is_plain() then return figure end
  local frame = self.frames[pane] or {}
  local shown = visible_layers(figure, self.hidden) --[[@as Figure]]
  shown.title = figure.title
  shown.legend = figure.legend
  if figure.note and not self:gives_away(figure.note) then shown.note = figure.note end
  shown.x = reframed(figure.x --[[@as Axis]], frame.x)
  shown.y = reframed(figure.y --[[@as Axis]], frame.y)
  if #shown < #figure then -- the axes stay where they will be once all is revealed
    local revealed = check.merge(figure, { x = shown.x, y = shown.y })
    shown.x.min, shown.x.max, shown.y.min, shown.y.max = table.unpack(core.figure_ranges({ revealed })[1]:totable())
  end
  return setmetatable(shown, getmetatable(figure))
end

---@param pane string
---@param figure Figure as it is shown
---@param name "x"|"y"
---@param changes Axis
function Presentation:reframe(pane, figure, name, changes)
  local axis = figure[name] --[[@as Axis]]
  local frame = check.merge(self.frames[pane] or {})
  frame[name] = check.merge({ label = axis.label, log = axis.log }, changes)
  self.frames[pane] = frame
end

return Presentation
