-- frm.space: trained models compared as functions, by what they predict on the same rows.
local check = require "frm.base.check"
local core = require "frm.core"
local create = require "frm.tensor.create"
local dataset = require "frm.data.dataset"
local reshaping = require "frm.tensor.reshaping"
local text = require "frm.base.text"

---@class frm.space
local M = {}

local DEFAULT_PERPLEXITY, DEFAULT_STEPS, DEFAULT_NEIGHBOURS = 30, 1000, 5

---@param where string
---@param given Array
---@param least integer
---@return Tensor vectors [count, width] in f64
local function checked(where, given, least)
  check.value(where, "the vectors", given, "array!")
  local vectors = core.tensor(given, "f64")
  if vectors:rank() < 2 or #vectors < least or vectors:size() == 0 then
    check.fail("%s: expected at least %d vectors, one in each row, but got shape %s", where, least,
      text.shape(vectors:shape()))
  end
  dataset.require_finite(where, "vectors", vectors)
  return vectors:reshape { #vectors, -1 }
end

---Each model's predictions on the rows of x, joined into one row: [models, rows * outputs].
---
---    frm.space.vectors({ frm.nn.dense(1, 1), frm.nn.dense(1, 1) }, { 1, 2, 3 })
---@param models (Model|Fit|function)[]
---@param x Array
---@return Tensor
function M.vectors(models, x)
  check.value("frm.space.vectors", "the list of models", models, "table!")
  check.value("frm.space.vectors", "x", x, "array!")
  local vectors = {}
  for i = 1, math.max(#models, 1) do
    local predict = models[i] --[[@as any]]
    local is_fit = type(predict) == "table" and predict.predict
    if is_fit then predict = predict.model end
    check.value("frm.space.vectors", "model " .. i, predict, "function!")
    vectors[i] = core.tensor(predict(core.tensor(x)), "f64"):flatten()
    if #vectors[i] ~= #vectors[1] then
      check.fail("frm.space.vectors: model %d gives %d numbers, but model 1 gives %d", i, #vectors[i], #vectors[1])
    end
  end
  return reshaping.stack(vectors)
end

---The Euclidean distance between every two rows.
---
---    frm.space.distances { { 0, 0 }, { 3, 4 } }
---@param vectors Array
---@return Tensor [count, count]
function M.distances(vectors)
  return core.distances(checked("frm.space.distances", vectors, 1))
end

---How far apart two runs typically are: the root mean square of the difference between their
---predictions, averaged over all pairs.
---
---    frm.space.spread { { 0, 0 }, { 1, 1 }, { 2, 2 } }
---@param vectors Array
---@return number
function M.spread(vectors)
  local rows = checked("frm.space.spread", vectors, 2)
  return core.distances(rows):sum():item() / (#rows * (#rows - 1)) / math.sqrt(rows:shape()[2])
end

---A t-SNE map of the rows in the plane. It keeps neighbours together; the sizes of its clusters, and
---the gaps between them, mean nothing. The perplexity is 30 by default, or a third of the rows if less.
---
---    frm.space.tsne(frm.rng():normal { 12, 5 })
---@param vectors Array
---@param options? { perplexity?: number, steps?: integer }
---@return Tensor points [count, 2]
function M.tsne(vectors, options)
  options = check.options("frm.space.tsne", options, { perplexity = "positive", steps = "count" })
  local rows = checked("frm.space.tsne", vectors, 3)
  local perplexity = options.perplexity or math.max(1, math.min(DEFAULT_PERPLEXITY, (#rows - 1) / 3))
  return core.tsne(rows, perplexity, options.steps or DEFAULT_STEPS)
end

---An Isomap of the rows, which keeps the distances along the graph of each row's nearest neighbours
---(5 by default). If that graph falls into pieces, every two are joined where they are nearest.
---
---    frm.space.isomap(frm.rng():normal { 12, 5 }, { neighbours = 4 })
---@param vectors Array
---@param options? { neighbours?: integer, dimensions?: integer }
---@return Tensor points [count, dimensions], 2 by default
---@return Tensor geodesics [count, count]
---@return integer pieces
function M.isomap(vectors, options)
  options = check.options("frm.space.isomap", options, { neighbours = "count", dimensions = "count" })
  local rows = checked("frm.space.isomap", vectors, 3)
  return core.isomap(rows, options.neighbours or math.min(DEFAULT_NEIGHBOURS, #rows - 1), options.dimensions or 2)
end

---@param rows Tensor
---@return Tensor order for each row, the others from nearest to farthest
local function by_distance(rows)
  return create.eye(#rows):where(-1, core.distances(rows)):argsort(2):slice(2, 2)
end

---Whether a map's neighbours are true neighbours: 1 if all are, and about 0.5 for a map made by chance.
---
---    frm.space.trustworthiness({ { 0, 0 }, { 1, 0 }, { 3, 0 }, { 7, 0 } }, { { 0 }, { 1 }, { 3 }, { 7 } }, 1)
---@param vectors Array
---@param points Array
---@param neighbours? integer 5 by default; fewer than half of the rows
---@return number
function M.trustworthiness(vectors, points, neighbours)
  local where = "frm.space.trustworthiness"
  local k = neighbours or DEFAULT_NEIGHBOURS
  check.value(where, "the number of neighbours", k, "count")
  local rows = checked(where, vectors, 2 * k + 1)
  local map = checked(where, points, 2 * k + 1)
  local n = #rows
  if #map ~= n then check.fail("%s: there are %d vectors, but %d points", where, n, #map) end
  local ranks = create.range(n - 1):broadcast({ n, n - 1 }):scatter(by_distance(rows), 2, n)
  local excess = (ranks:gather(by_distance(map):slice(2, 1, k), 2) - k):relu():sum():item()
  return 1 - 2 * excess / (n * k * (2 * n - 3 * k - 1))
end

return M
