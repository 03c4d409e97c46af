-- Training an auto-encoder, for the live run and the sweep; and one trial, which reads the digit from its code.
local frm = require "frm"
local vae = require "vae.network"

local task = { SHOWN = 6, PICTURE_LEVELS = 100 }

local PROBE_ROWS = 5000
local TEST_ROWS = 2000 -- and as many for validation
local SMALLEST_SPREAD = 1e-6 -- of a code's entry, which may not vary at all

---@class VaeDigits
---@field train Dataset its last rows are for validation
---@field test Dataset

---@param variation string
---@return number rate the one that the search at size=paper chose, which was the same for both risks
function task.stored_rate(variation)
  return variation == "colour" and 0.003 or 0.01
end

---@param source ImageSource
---@param rows integer
---@return VaeDigits
function task.digits(source, rows)
  local function read(part, count)
    local data = source.read(part, count)
    return frm.dataset { x = vae.canvases(data.x), y = data.y }
  end
  return { train = read("train", rows), test = read("test", TEST_ROWS) }
end

---@param data Dataset
---@param first integer
---@param last? integer
---@return Dataset
local function slice(data, first, last)
  return frm.dataset { x = data.x:slice(1, first, last), y = data.y:slice(1, first, last) }
end

---@param step integer
---@param steps integer
---@return number factor 1 for the first half, and then falling to 0
local function hold_then_fall(step, steps)
  return math.min(1, 2 * (1 - step / steps))
end

---@param model Model from vae.model
---@param digits VaeDigits
---@param steps integer
---@param rate number
---@return Training
function task.training(model, digits, steps, rate)
  return frm.training(model, slice(digits.train, 1, #digits.train - TEST_ROWS), {
    loss = function(losses) return losses end,
    rate = rate, batch = 32, steps = steps, warmup = 50, schedule = hold_then_fall, quiet = true,
  })
end

---@param params table
---@param labelled { x: Tensor, y: Tensor }
---@param unseen { x: Tensor, y: Tensor }
---@return number error of a small classifier on the standardized codes
local function probe(params, labelled, unseen)
  local codes = vae.encode(params, labelled.x)
  local function standardize(values) return (values - codes:mean(1)) / (codes:std(1) + SMALLEST_SPREAD) end
  local classifier = frm.nn.mlp { codes:shape()[2], 64, 64, 10, activation = "relu", dtype = "f32" }
  local fit = frm.fit(classifier, frm.dataset { x = standardize(codes), y = labelled.y },
    { loss = "cross_entropy", batch = 128, steps = 1000, schedule = "linear", quiet = true })
  return fit:evaluate(frm.dataset { x = standardize(vae.encode(params, unseen.x)), y = unseen.y })
end

---@param params table
---@param originals Tensor
---@return table pictures the originals and their copies, in whole levels, which keeps the journal small
local function reconstruct(params, originals)
  local copies = vae.copies(params, originals)
  return (frm.stack({ originals, copies }, 1) * task.PICTURE_LEVELS):round():totable()
end

---@param digits VaeDigits
---@param steps integer
---@param point table
---@param rng Rng
---@return table result
function task.trial(digits, steps, point, rng)
  local function varied(data, name)
    return { x = vae.vary(data.x, point.variation, rng:child(name)), y = data.y }
  end
  local model = vae.model(point.latent, point.variation, point.risk, rng:child "kernel")
  local training = task.training(model, digits, steps, point.rate)
  repeat until training:advance()
  local params = training:model().params
  local first_for_validation = #digits.train - TEST_ROWS + 1
  local unseen = varied(point.searching and slice(digits.train, first_for_validation) or digits.test, "unseen")
  local error = probe(params, varied(slice(digits.train, 1, PROBE_ROWS), "labelled"), unseen)
  local result = { error = error, accuracy = 100 * (1 - error) }
  local is_shown = point.seed == 1 and not point.searching
  if is_shown then result.pictures = reconstruct(params, unseen.x:slice(1, 1, task.SHOWN)) end
  return result
end

return task
