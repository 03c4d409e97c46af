-- What each size of the paraphrase scene measures, and how its methods are trained.
local frm = require "frm"
local methods = require "paraphrase.methods"
local sources = require "paraphrase.sources"

---@class PairRecipe
---@field rates number[] that are tried, as factors of the usual one
---@field weights number[] that are tried for a penalty
---@field fewest_steps? integer
---@field checks? integer on the held-out pairs, in each training
---@field penalized_rows? integer that estimate the penalty in a step, at a small part of the cost of a batch
---@field by_length? boolean batches hold pairs of like length

---@class PairPlan
---@field seeds integer
---@field labels integer[]
---@field methods string[]
---@field steps? integer of pre-training, for the scene's own encoder
---@field checkpoint? string the encoder, unless the knob names another
---@field recipe fun(method: table, is_fewest: boolean): PairRecipe
---@field runs? fun(method: table, is_fewest: boolean, is_most: boolean, labels: integer): integer by default, `seeds`

local PAPERS_LABELS = { 200, 500, 1000, 2000, 3668 }
local SEEDS = 3
local MOST_LABELS_FOR_SEEDS = 500

local SMALL = { rates = { 1 / 3, 1 }, weights = { 1e-3, 1e-1 } }
local WIDE = { rates = { 1 / 3, 1, 3 }, weights = { 1e-3, 1e-2, 1e-1, 1e1, 1e3 } }
local COSTLY = {
  rates = { 1 }, weights = { 1e-3, 1e-1 }, fewest_steps = 48, checks = 3, penalized_rows = 1, by_length = true,
}

---@param method table
---@param is_fewest boolean
---@return PairRecipe
local function costly_recipe(method, is_fewest)
  if method.frozen then return frm.lists.merge(SMALL, { rates = { 1, 3, 10 } }) end -- its steps cost next to nothing
  if is_fewest then return COSTLY end
  return frm.lists.merge(COSTLY, { weights = { COSTLY.weights[1] } })
end

---@param method table
---@param is_fewest boolean
---@param is_most boolean
---@param labels integer
---@return integer
local function costly_runs(method, is_fewest, is_most, labels)
  if is_fewest then return SEEDS end
  if method.risk then return 0 end
  if method.p or method.frozen then return is_most and 1 or 0 end
  return labels <= MOST_LABELS_FOR_SEEDS and SEEDS or 1
end

---@type table<string, PairPlan>
return {
  small = {
    seeds = 2, steps = 2000, labels = { 200, 500, 1000 }, methods = methods.PAPERS_NAMES,
    recipe = function() return SMALL end,
  },
  paper = {
    seeds = SEEDS, steps = 8000, labels = PAPERS_LABELS, methods = methods.PAPERS_NAMES,
    recipe = function() return WIDE end,
  },
  bert = {
    seeds = SEEDS, checkpoint = sources.BASE, labels = PAPERS_LABELS,
    methods = methods.NAMES,
    recipe = costly_recipe, runs = costly_runs,
  },
}
