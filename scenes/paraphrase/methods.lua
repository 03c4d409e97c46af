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
local FRM = { name = "frm", label = "pre-trained + FRM", color = 3, pretrained = true, risk = "frm" }
methods.PAPERS_NAMES = frm.lists.map(methods.ALL, function(method) return method.name end)
methods.NAMES = frm.lists.merge(methods.PAPERS_NAMES, { [#methods.ALL + 1] = FRM.name })
methods.PARAPHRASE = 2 -- the class

local BATCH = 16
local EPOCHS = 3
local USUAL_RECIPE = { fewest_steps = 120, checks = 6, penalized_rows = 4 }
local ROWS_AT_ONCE = 32
local NO_BOUND = 1e9 -- as in the paper, f is not bounded
local LARGE_WIDTH = 256
local USUAL_RATES = { small = 3e-4, large = 2e-5 }
local HEAD_FACTOR = 10 -- on the rate, when only the head is trained

---@alias PairParts table<"train"|"validation"|"test", Dataset>
---@alias Forward fun(model: Model, x: Tensor): Tensor
---@alias Candidate { rate: number, weight?: number }

---@param name string
---@return table method
function methods.named(name)
  return methods.ALL[frm.lists.index_of(methods.NAMES, name)] or FRM
end

---@param rows Tensor from a tokenizer
---@return Tensor cut to the longest of them
function methods.without_padding(rows)
  return rows:slice(3, 1, frm.bert.lengths(rows):max():item())
end

---@return Forward forward which takes a few rows of like length at a time, to save memory and work
local function new_forward()
  local compiled = frm.compile(function(model, x) return model(x) end)
  return function(model, x)
    if x:rank() == 2 then return compiled(model, x) end -- the states of a frozen encoder
    local order = frm.bert.lengths(x):argsort()
    local outputs = frm.in_parts(x:take(order), ROWS_AT_ONCE, function(part)
      return compiled(model, methods.without_padding(part))
    end)
    return outputs:take(order:argsort())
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
---@param recipe PairRecipe
---@return Candidate[]
local function candidates(method, bert, recipe)
  local rate = methods.usual_rate(method, bert)
  if method.p then
    return frm.lists.map(recipe.weights, function(weight) return { rate = rate, weight = weight } end)
  end
  return frm.lists.map(recipe.rates, function(factor) return { rate = rate * factor } end)
end

---@param method table
---@param train Dataset
---@param steps integer
---@param recipe PairRecipe
---@return FitOptions
local function options_of(method, train, steps, recipe)
  local options = {
    loss = "cross_entropy", steps = steps, batch = BATCH, warmup = steps // 10, schedule = "linear", clip = 1,
    lengths = recipe.by_length and frm.bert.lengths or nil,
  }
  if method.risk then return frm.lists.merge(options, { risk = method.risk, metric = "kronecker" }) end
  if not method.p then return options end
  return frm.lists.merge(options, {
    mode = "joint", regularizer = frm.regularizers.lp { p = method.p, bound = NO_BOUND },
    unlabelled = train, unlabelled_batch = recipe.penalized_rows,
  })
end

---@param training Training|Staged
---@param steps integer
---@param checks integer
---@param validate fun(model: Model): number
---@return { accuracy: number, model: Model, step: integer } best of the checks on the way
local function best_check(training, steps, checks, validate)
  local best
  for goal = steps // checks, steps, steps // checks do
    while training:steps() < goal do training:advance(goal - training:steps()) end
    local model = training:model()
    local accuracy = validate(model)
    if not best or accuracy > best.accuracy then best = { accuracy = accuracy, model = model, step = goal } end
  end
  return best
end

local frozen_states = setmetatable({}, { __mode = "k" }) ---@type table<Dataset, { h: Model, states: Dataset }>

---@param data PairParts
---@param h Model
---@param forward Forward
---@return PairParts states which never change while h is frozen, and so are computed once
local function encode(data, h, forward)
  local states = {}
  for name, part in pairs(data) do
    local known = frozen_states[part]
    if not (known and known.h == h) then
      known = { h = h, states = frm.dataset { x = forward(h, part.x), y = part.y } }
      frozen_states[part] = known
    end
    states[name] = known.states
  end
  return states
end

---@class PairSetting all that a method needs before it trains
---@field data PairParts as its model reads them
---@field forward Forward
---@field begin fun(candidate: Candidate, steps: integer, recipe?: PairRecipe): Training|Staged

---@param method table as methods.named gives it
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
  local function begin(candidate, steps, recipe)
    local options = options_of(method, data.train, steps, recipe or USUAL_RECIPE)
    return frm.training(models, data.train, frm.lists.merge(candidate, options))
  end
  return { data = data, forward = forward, begin = begin }
end

---A candidate that diverges is never chosen, as in a search of rates. If all do, the trial has diverged.
---@param method table as methods.named gives it
---@param bert Bert pre-trained
---@param data PairParts
---@param recipe PairRecipe
---@param rng Rng
---@return table result the test scores of the candidate and step that did best on validation, and those choices.
---Its `marks` have a 1 for each test pair that was answered rightly, and a 0 for the others.
function methods.run(method, bert, data, recipe, rng)
  recipe = frm.lists.merge(USUAL_RECIPE, recipe)
  local setting = methods.prepare(method, bert, data, rng)
  local steps = math.max(recipe.fewest_steps, EPOCHS * #data.train // BATCH) // recipe.checks * recipe.checks
  local function guess(model, part) return setting.forward(model, setting.data[part].x):argmax(2) end
  local function validate(model) return methods.score(guess(model, "validation"), data.validation.y).accuracy end

  local best
  for _, candidate in ipairs(candidates(method, bert, recipe)) do
    local found = frm.experiment.unless_diverged(function()
      return best_check(setting.begin(candidate, steps, recipe), steps, recipe.checks, validate)
    end)
    local is_better = type(found) == "table" and (not best or found.accuracy > best.accuracy)
    if is_better then best = frm.lists.merge(candidate, found --[[@as table]]) end
  end
  if not best then return { diverged = true } end
  local guesses = guess(best.model, "test"):flatten()
  local marks = frm.lists.map(guesses:eq(data.test.y:flatten()):totable(), math.tointeger)
  local choices = { rate = best.rate, weight = best.weight, step = best.step, marks = table.concat(marks) }
  return frm.lists.merge(methods.score(guesses, data.test.y), choices)
end

return methods
