-- The paraphrase scene's ways to train a classifier, each tuned on held-out pairs.
local frm = require "frm"

local methods = {}

methods.ALL = {
  { name = "pretrained", label = "pre-trained", color = "accent", pretrained = true },
  { name = "frozen", label = "frozen", color = "frm", pretrained = true, frozen = true },
  { name = "random", label = "random", color = "erm" },
  { name = "random_l1", label = "random + L1", color = 1, p = 1 },
  { name = "random_l2", label = "random + L2", color = 2, p = 2 },
}
methods.NAMES = frm.lists.map(methods.ALL, function(method) return method.name end)
methods.PARAPHRASE = 2 -- the class

local BATCH = 16
local EPOCHS = 3
local FEWEST_STEPS = 120
local CHECKS = 6 -- on the held-out pairs, in each training
local ROWS_AT_ONCE = 32
local PENALIZED_ROWS = 4 -- in a step: they estimate the penalty at a quarter of the cost of a batch
local NO_BOUND = 1e9 -- as in the paper, f is not bounded
local LARGE_WIDTH = 256
local USUAL_RATES = { small = 3e-4, large = 2e-5 }
local HEAD_FACTOR = 10 -- on the rate, when only the head is trained

---@alias PairParts table<"train"|"validation"|"test", Dataset>
---@alias Forward fun(model: Model, x: Tensor): Tensor
---@alias Candidate { rate: number, weight?: number }

---@param name string
---@return table method one of ALL
function methods.named(name)
  return methods.ALL[frm.lists.index_of(methods.NAMES, name)]
end

---@return Forward forward which takes a few rows at a time, so that memory stays small
local function new_forward()
  local compiled = frm.compile(function(model, x) return model(x) end)
  return function(model, x)
    local parts = {}
    for first = 1, #x, ROWS_AT_ONCE do
      table.insert(parts, compiled(model, x:slice(1, first, math.min(first + ROWS_AT_ONCE - 1, #x))))
    end
    return frm.concat(parts)
  end
end

---@param guesses Tensor
---@param classes Tensor
---@return { accuracy: number, f1: number } scores in percent, with "paraphrase" as the positive class
function methods.score(guesses, classes)
  local said = guesses:flatten():eq(methods.PARAPHRASE):astype "f64"
  local true_ones = classes:flatten():eq(methods.PARAPHRASE)
  return {
    accuracy = 100 * said:eq(true_ones):mean():item(),
    f1 = 200 * ((said * true_ones):sum() / (said:sum() + true_ones:sum()):maximum(1)):item(),
  }
end

---@param method table
---@param bert Bert
---@return number rate around which the search looks
function methods.usual_rate(method, bert)
  local rate = bert.config.hidden_size < LARGE_WIDTH and USUAL_RATES.small or USUAL_RATES.large
  return method.frozen and rate * HEAD_FACTOR or rate
end

---@param method table
---@param bert Bert
---@param search { rates: number[], weights: number[] } the rates are factors
---@return Candidate[]
local function candidates(method, bert, search)
  local rate = methods.usual_rate(method, bert)
  if method.p then
    return frm.lists.map(search.weights, function(weight) return { rate = rate, weight = weight } end)
  end
  return frm.lists.map(search.rates, function(factor) return { rate = rate * factor } end)
end

---@param method table
---@param train Dataset
---@param steps integer
---@return FitOptions
local function options_of(method, train, steps)
  local options = {
    loss = "cross_entropy", steps = steps, batch = BATCH, warmup = steps // 10, schedule = "linear", clip = 1,
  }
  if not method.p then return options end
  return frm.lists.merge(options, {
    mode = "joint", regularizer = frm.regularizers.lp { p = method.p, bound = NO_BOUND },
    unlabelled = train, unlabelled_batch = PENALIZED_ROWS,
  })
end

---@param training Training|Staged
---@param steps integer
---@param validate fun(model: Model): number
---@return { accuracy: number, model: Model, step: integer } best of the checks on the way
local function best_check(training, steps, validate)
  local best
  for goal = steps // CHECKS, steps, steps // CHECKS do
    while training:steps() < goal do training:advance(goal - training:steps()) end
    local model = training:model()
    local accuracy = validate(model)
    if not best or accuracy > best.accuracy then best = { accuracy = accuracy, model = model, step = goal } end
  end
  return best
end

---@param data PairParts
---@param h Model
---@param forward Forward
---@return PairParts states which never change while h is frozen, and so are computed once
local function encode(data, h, forward)
  local states = {}
  for name, part in pairs(data) do states[name] = frm.dataset { x = forward(h, part.x), y = part.y } end
  return states
end

---@class PairSetting all that a method needs before it trains
---@field data PairParts as its model reads them
---@field forward Forward
---@field begin fun(candidate: Candidate, steps: integer): Training|Staged

---@param method table one of ALL
---@param bert Bert pre-trained; a random method takes only its sizes
---@param data PairParts
---@param rng Rng
---@return PairSetting
function methods.prepare(method, bert, data, rng)
  if not method.pretrained then bert = frm.bert.new(bert.config, { seed = rng:child "random" }) end
  local models = bert:classifier(2, rng:child "head") --[[@as Pair|Model]]
  local forward = new_forward()
  if method.frozen then
    data = encode(data, models.h, forward)
    models = models.f --[[@as Model]]
  end
  local function begin(candidate, steps)
    return frm.training(models, data.train, frm.lists.merge(candidate, options_of(method, data.train, steps)))
  end
  return { data = data, forward = forward, begin = begin }
end

---A candidate that diverges is never chosen, as in a search of rates. If all do, the trial has diverged.
---@param method table one of ALL
---@param bert Bert pre-trained
---@param data PairParts
---@param search { rates: number[], weights: number[] }
---@param rng Rng
---@return table result the test scores of the candidate and step that did best on validation, and those choices
function methods.run(method, bert, data, search, rng)
  local setting = methods.prepare(method, bert, data, rng)
  local steps = math.max(FEWEST_STEPS, EPOCHS * #data.train // BATCH) // CHECKS * CHECKS
  local function score(model, part) return methods.score(setting.forward(model, part.x):argmax(2), part.y) end
  local function validate(model) return score(model, setting.data.validation).accuracy end

  local best
  for _, candidate in ipairs(candidates(method, bert, search)) do
    local found = frm.experiment.unless_diverged(function()
      return best_check(setting.begin(candidate, steps), steps, validate)
    end)
    local is_better = type(found) == "table" and (not best or found.accuracy > best.accuracy)
    if is_better then best = frm.lists.merge(candidate, found --[[@as table]]) end
  end
  if not best then return { diverged = true } end
  local scores = score(best.model, setting.data.test)
  return frm.lists.merge(scores, { rate = best.rate, weight = best.weight, step = best.step })
end

return methods
