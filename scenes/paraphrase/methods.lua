-- The paraphrase scene's ways to train a classifier, each tuned on held-out pairs.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local frm = require "frm"

local methods = {}

methods.ALL = {
  { name = "pretrained", label = "pre-trained", color = "accent", pretrained = true },
  { name = "frozen", label = "frozen", color = "frm", pretrained = true, frozen = true },
  { name = "random", label = "random", color = "erm" },
  { name = "random_l1", label = "random + L1", color = 1, p = 1 },
  { name = "random_l2", label = "random + L2", color = 2, p = 2 },
}

local BATCH, EPOCHS, FEWEST_STEPS, CHECKS, ROWS_AT_ONCE = 16, 3, 120, 6, 32
local PENALIZED_ROWS = 4 -- in a step: they estimate the penalty at a quarter of the cost of a batch
local LARGE_WIDTH, HEAD_FACTOR, PARAPHRASE = 256, 10, 2

---@param forward fun(model: Model, x: Tensor): Tensor
---@param model Model
---@param x Tensor
---@return Tensor
local function in_parts(forward, model, x)
  return chunks.map(x, ROWS_AT_ONCE, function(part) return forward(model, part) end)
end

---@param guesses Tensor
---@param classes Tensor
---@return { accuracy: number, f1: number } scores in percent, with "paraphrase" as the positive class
function methods.score(guesses, classes)
  local said, true_ones = guesses:flatten():eq(PARAPHRASE):astype "f64", classes:flatten():eq(PARAPHRASE)
  return {
    accuracy = 100 * said:eq(true_ones):mean():item(),
    f1 = 200 * ((said * true_ones):sum() / (said:sum() + true_ones:sum()):maximum(1)):item(),
  }
end

---@param method table
---@param width integer
---@param search { rates: number[], weights: number[] } the rates are factors
---@return { rate: number, weight?: number }[]
local function candidates(method, width, search)
  local rate, found = (width < LARGE_WIDTH and 3e-4 or 2e-5) * (method.frozen and HEAD_FACTOR or 1), {}
  for i, value in ipairs(method.p and search.weights or search.rates) do
    found[i] = method.p and { rate = rate, weight = value } or { rate = rate * value }
  end
  return found
end

---@param method table one of ALL
---@param bert Bert pre-trained
---@param data table<"train"|"validation"|"test", Dataset>
---@param search { rates: number[], weights: number[] }
---@param rng Rng
---@return table result the test scores of the candidate and step that did best on validation, and those choices
function methods.run(method, bert, data, search, rng)
  if not method.pretrained then bert = frm.bert.new(bert.config, { seed = rng:child "random" }) end
  local models = bert:classifier(2, rng:child "head") --[[@as Pair|Model]]
  local forward = frm.compile(function(model, x) return model(x) end)
  if method.frozen then -- the states never change, so they are computed once
    data = check.merge(data)
    for name, part in pairs(data) do
      data[name] = frm.dataset { x = in_parts(forward, models.h, part.x), y = part.y }
    end
    models = models.f --[[@as Model]]
  end
  local function score(model, part) return methods.score(in_parts(forward, model, part.x):argmax(2), part.y) end
  local steps, best = math.max(FEWEST_STEPS, EPOCHS * #data.train // BATCH) // CHECKS * CHECKS, { accuracy = -1 }
  for _, candidate in ipairs(candidates(method, bert.config.hidden_size, search)) do
    local training = frm.training(models, data.train, check.merge(candidate, {
      loss = "cross_entropy", steps = steps, batch = BATCH, warmup = steps // 10, schedule = "linear", clip = 1,
    }, method.p and { -- as in the paper, f is not bounded
      mode = "joint", regularizer = frm.regularizers.lp { p = method.p, bound = 1e9 }, unlabelled = data.train,
      unlabelled_batch = PENALIZED_ROWS,
    } or {}))
    for goal = steps // CHECKS, steps, steps // CHECKS do
      while training:steps() < goal do training:advance(goal - training:steps()) end
      local model = training:model()
      local accuracy = score(model, data.validation).accuracy
      if accuracy > best.accuracy then
        best = check.merge(candidate, { accuracy = accuracy, model = model, step = goal })
      end
    end
  end
  return check.merge(score(best.model, data.test), { rate = best.rate, weight = best.weight, step = best.step })
end

return methods
