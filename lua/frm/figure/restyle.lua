-- Other colours, lines and markers for a finished figure, by the labels in its legend.
local check = require "frm.base.check"
local layers = require "frm.figure.layer"

---@param layer Layer
---@param style Style
---@return Layer copy
local function styled(layer, style)
  local copy = check.merge(layer, style)
  local has_markers = (layer.kind == "line" and not layer.arrow) or layer.kind == "points"
  if has_markers then copy.marker = style.marker or layer.marker or layers.METHOD_MARKERS[layer.color] or "none" end
  if style.style then copy.dashed = nil end
  if style.color then copy.colors = nil end
  return copy
end

---What goes with a labelled layer keeps the dashes or the lack of markers that tell the two apart.
---@param layer Layer
---@param style Style
---@return Style
local function as_companion(layer, style)
  local part = check.merge(style)
  if layer.dashed or layer.style then part.style = nil end
  if layer.marker then part.marker = nil end
  return part
end

---@param figure Figure
---@param styles table<string, Style>
---@return Figure copy
return function(figure, styles)
  local by_color = layers.by_color(figure, styles)
  local copy = check.merge(figure)
  for i, layer in ipairs(figure) do
    if styles[layer.label] then
      copy[i] = styled(layer, styles[layer.label])
    elseif not layer.label and by_color[layer.color] then
      copy[i] = styled(layer, as_companion(layer, by_color[layer.color]))
    end
  end
  return copy
end
