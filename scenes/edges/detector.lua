-- A two-layer edge detector, and what a residual image costs in its functional metric.
local frm = require "frm"

local edges = { DAMPING = 0.001, FLOOR = 0.001 }

local NEGLIGIBLE = 1e-10 -- an eigenvalue below this share of the greatest is rounding error
local SMOOTH = frm.tensor { 1, 2, 1 } / 4
local ACROSS = SMOOTH:unsqueeze(2) * frm.tensor { -1, 0, 1 }
local BLUR = SMOOTH:unsqueeze(2) * SMOOTH

---Four Sobel filters, ReLU, and a blur that sums them.
edges.model = frm.nn.sequential {
  frm.nn.conv(1, 4, 3, { padding = "valid" }):with {
    weight = frm.stack({ ACROSS, -ACROSS, ACROSS:transpose(), -ACROSS:transpose() }, 3):unsqueeze(3),
  },
  frm.relu,
  frm.nn.conv(4, 1, 3, { padding = "valid" }):with { weight = BLUR:reshape({ 3, 3, 1, 1 }):broadcast { 3, 3, 4, 1 } },
}

---The gradient of u'f is J'u, and its Jacobian by u is J': one pass for each parameter, not each pixel.
local jacobian = frm.compile(function(x)
  local function pulled_back(u)
    local gradient = frm.grad(function(model) return (model(x):flatten() * u):sum() end)(edges.model)
    local parts = {}
    frm.map_params(gradient, function(values) table.insert(parts, values:flatten()) end)
    return frm.concat(parts)
  end
  return frm.jacobian(pulled_back)(edges.model(x):flatten() * 0)
end)

---@param anchors Tensor
---@return Tensor lower the Cholesky factor of M
function edges.metric(anchors)
  local hessian = frm.tensor(0)
  for i = 1, #anchors do
    local design = jacobian(anchors:slice(1, i, i))
    hessian = hessian + design:matmul(design:transpose()) / #anchors
  end
  return (hessian + frm.eye(#hessian) * (hessian:trace() * (edges.DAMPING / #hessian))):cholesky()
end

---@class Spectrum
---@field directions Tensor [pixels, rank]: the eigenvectors of J M^-1 J', the greatest last
---@field variances Tensor their eigenvalues

---@param metric Tensor
---@param image Tensor [1, height, width, 1]
---@return Spectrum
function edges.spectrum(metric, image)
  local root = metric:solve_lower(jacobian(image))
  local values, vectors = root:matmul(root:transpose()):eigh()
  local first = math.floor(values:lt(values:max() * NEGLIGIBLE):sum():item()) + 1
  values = values:slice(1, first)
  vectors = vectors:slice(2, first)
  return { directions = root:transpose():matmul(vectors) / values:sqrt(), variances = values }
end

---@param spectrum Spectrum
---@param residual Tensor [pixels, 1]
---@return Tensor beyond the part that no change of weights can make
function edges.unreachable(spectrum, residual)
  return residual - spectrum.directions:matmul(spectrum.directions:transpose():matmul(residual))
end

---@param spectrum Spectrum
---@param residual Tensor [pixels, 1]
---@return number cost r' S^-1 r
function edges.cost(spectrum, residual)
  local along = spectrum.directions:transpose():matmul(residual):flatten()
  return ((along:square() / (spectrum.variances + edges.FLOOR)):sum()
    + edges.unreachable(spectrum, residual):square():sum() / edges.FLOOR):item()
end

---The best that a change of weights can do against a residual, to first order. It minimizes the squared error that is
---left plus `price` times the change's squared size in the metric. At the price FLOOR, that is FRM's own adaptation.
---@param spectrum Spectrum
---@param residual Tensor [pixels, 1]
---@param prices Tensor [count]
---@return Tensor repairs [count, pixels]: the changes of the output
---@return Tensor squared_sizes [count] of the changes of weights
function edges.repairs(spectrum, residual, prices)
  local along = spectrum.directions:transpose():matmul(residual):flatten()
  local repaired = along * spectrum.variances / (spectrum.variances + prices:unsqueeze(2))
  return repaired:matmul(spectrum.directions:transpose()), (repaired:square() / spectrum.variances):sum(2)
end

return edges
