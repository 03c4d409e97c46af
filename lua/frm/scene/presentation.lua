-- How the user has chosen to see a scene's figures: what is hidden, and each pane's ranges.
local check = require "frm.base.check"
local core = require "frm.core"

---@class Frame
---@field x Axis replaces parts of the figure's own, for as long as that has the same label
---@field y Axis

---@class Presentation
---@field hidden table<string, boolean> by the label in the legends
---@field frames table<string, Frame> by the pane's name
local Presentation = {}
Presentation.__index = Presentation

local METHODS = { erm = "ERM", frm = "FRM", adaptive = "adaptive" }

---@return Presentation
function Presentation.new()
  return setmetatable({ hidden = {}, frames = {} }, Presentation)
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

---@param figures Figure[]
---@return string[] labels in their legends
function Presentation.labels(figures)
  local labels = {}
  for _, figure in ipairs(figures) do
    for _, layer in ipairs(figure) do labels[layer.label or ""] = layer.label and true end
  end
  return check.sorted_keys(labels)
end

---@param hide? string what --hide named
---@param figures Figure[]
---@return string[] notes on those that no legend has
function Presentation.misnamed(hide, figures)
  local labels, notes = Presentation.labels(figures), {}
  for label in (hide or ""):gmatch "%s*([^,]+)" do
    notes[#notes + 1] = not check.index_of(labels, label) and "--hide: " .. check.unknown("label", label, labels) or nil
  end
  return notes
end

---What has no label goes with the labelled layer of its colour: a method's bands and paths, say.
---@param self Presentation
---@param figure Figure
---@return Layer[]
local function visible_layers(self, figure)
  local colors, layers = {}, {}
  for color, label in pairs(METHODS) do colors[color] = self.hidden[label] end
  for _, layer in ipairs(figure) do
    local distinct = layer.color and layer.color ~= "dim" and layer.color ~= "text"
    if distinct and self.hidden[layer.label] then colors[layer.color] = true end
  end
  for _, layer in ipairs(figure) do
    if not (self.hidden[layer.label] or not layer.label and colors[layer.color]) then layers[#layers + 1] = layer end
  end
  return layers
end

---@param figure Figure
---@param pane string
---@return Figure
function Presentation:apply(figure, pane)
  if self:is_plain() then return figure end
  local shown, frame = visible_layers(self, figure) --[[@as Figure]], self.frames[pane] or {}
  shown.title, shown.note = figure.title, figure.note and not self:gives_away(figure.note) and figure.note or nil
  for _, name in ipairs { "x", "y" } do
    local own = frame[name] and frame[name].label == figure[name].label and frame[name]
    shown[name] = check.merge(figure[name], own or {})
  end
  if #shown < #figure then -- the axes stay where they will be once all is revealed
    local ends = core.figure_ranges({ check.merge(figure, { x = shown.x, y = shown.y }) })[1]:totable()
    shown.x.min, shown.x.max, shown.y.min, shown.y.max = table.unpack(ends)
  end
  return setmetatable(shown, getmetatable(figure))
end

---@param pane string
---@param figure Figure as it is shown
---@param name "x"|"y"
---@param changes Axis
function Presentation:reframe(pane, figure, name, changes)
  local axis = figure[name] --[[@as Axis]]
  self.frames[pane] = check.merge(self.frames[pane] or {},
    { [name] = check.merge({ label = axis.label, log = axis.log }, changes) })
end

return Presentation
