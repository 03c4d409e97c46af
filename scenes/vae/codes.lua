-- What the codes of a set of images hold, and a plane in which to look at them.
local frm = require "frm"

local codes = {}

codes.COLOURS = {
  { name = "red", rgb = { 1, 0, 0 }, ink = "#E6403C" },
  { name = "yellow", rgb = { 1, 1, 0 }, ink = "#C8B400" },
  { name = "green", rgb = { 0, 1, 0 }, ink = "#28B43C" },
  { name = "cyan", rgb = { 0, 1, 1 }, ink = "#00B4C8" },
  { name = "blue", rgb = { 0, 0, 1 }, ink = "#4664FF" },
  { name = "magenta", rgb = { 1, 0, 1 }, ink = "#D246D2" },
}

---@param images Tensor [rows, 3, height, width], each in one hue
---@return Tensor colours [rows]: the number of the nearest of COLOURS
function codes.colours(images)
  local totals = images:sum(4):sum(3):astype "f64"
  local hues = totals / totals:max(2, true)
  local named = frm.tensor(frm.lists.map(codes.COLOURS, function(colour) return colour.rgb end))
  return (-(hues:unsqueeze(2) - named):square():sum(3)):argmax(2)
end

---@param points Tensor [rows, latent]
---@return Tensor neighbours [rows]: the number of each one's nearest other point
function codes.neighbours(points)
  points = points:astype "f64"
  local lengths = points:square():sum(2)
  local squared_distances = lengths:unsqueeze(2) + lengths - 2 * points:matmul(points:transpose())
  local is_itself = frm.eye(#points)
  return frm.where(is_itself, -math.huge, -squared_distances):argmax(2)
end

---The plane in which the points vary most. Its axes are turned to lie near the previous ones, or the picture would
---flip and spin from one step to the next.
---@param points Tensor [rows, latent]
---@param previous? Tensor
---@return Tensor axes [latent, 2], orthonormal
function codes.main_axes(points, previous)
  local centred = (points - points:mean(1)):astype "f64"
  local _, vectors = centred:transpose():matmul(centred):eigh()
  local axes = vectors:slice(2, -2)
  if not previous then return axes end
  local overlap = axes:transpose():matmul(previous):totable()
  local is_mirrored = overlap[1][1] * overlap[2][2] < overlap[1][2] * overlap[2][1]
  local sign = is_mirrored and -1 or 1
  local angle = math.atan(sign * overlap[2][1] - overlap[1][2], overlap[1][1] + sign * overlap[2][2])
  local cos, sin = math.cos(angle), math.sin(angle)
  local turn = { { cos, -sin }, { sign * sin, sign * cos } }
  return axes:matmul(frm.tensor(turn))
end

return codes
