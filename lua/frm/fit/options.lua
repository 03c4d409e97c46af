-- The options of frm.fit and its relatives. docs/fitting.md explains them.
local check = require "frm.base.check"
local optimizers = require "frm.optimize"

local options = {}

---@class FitOptions
---@field risk? string|Risk "erm" by default; "frm", "adaptive", or one from frm.risk
---@field penalty? fun(params: table): Tensor added to the risk
---@field freeze? string|string[] parameters that keep their values
---@field bounds? table for some parameters, by name, { lowest, highest }
---@field loss? string|function "squared" by default; "l1", "huber", "cross_entropy", or a function
---@field residual? fun(model: Model, x: Tensor, y: Tensor, rng?: Rng): Tensor in place of y - model(x)
---@field anchors? Array|Dataset the inputs that stand for P(x); by default the training inputs
---@field anchor_batch? integer anchors sampled at a time, in gradient steps
---@field damping? number by default 0 for a linear model or one of up to 32 parameters, else 0.1
---@field floor? number added to each row's spread
---@field scale? number the noise level; fitted by default, and 1 in the paper's Eq. 9
---@field adapt? string|string[] the parameters that vary from row to row; by default all
---@field metric? "hessian"|"kronecker"|"identity"|Array
---@field curvature? "loss"|"identity" L in H; by default the loss's, but the identity for classes
---@field margin? "joint"|"one_against_rest"
---@field solver? "auto"|"primal"|"dual"|"cg"|"landmarks"
---@field cg_steps? integer
---@field metric_gradient? boolean follow the exact gradient, rather than hold the spreads fixed
---@field refresh? integer steps between new spreads, or between new factors of the Kronecker metric
---@field optimizer? string|Optimizer "auto" by default; "lm", "newton", "adam", "sgd", or one from frm.optimizer
---@field steps? integer
---@field rate? number
---@field schedule? "constant"|"linear"|"cosine"|fun(step: integer, steps: integer): number
---@field warmup? integer steps over which the rate rises from zero
---@field momentum? number SGD's, or Adam's first; 0.9 by default
---@field batch? integer rows in a step; by default all
---@field lengths? fun(x: Tensor): Array of rows that are padded along their last axis; steps then skip most padding
---@field clip? number the largest gradient norm
---@field weight_decay? number
---@field project? fun(params: table): table traced, and applied after each step of any optimizer but Newton
---@field validation? Dataset|number held-out rows, or the share of rows to hold out
---@field patience? integer checks without a lower validation error before training stops
---@field callback? fun(check: Check): boolean? true stops the training
---@field every? integer steps between checks
---@field seed? integer
---@field quiet? boolean no progress line, and notes only in fit.notes
---@field regularizer? Regularizer for a model given as { h, f }
---@field unlabelled? Array|Dataset|Generator the regularizer's rows
---@field mode? "end_to_end"|"pretrain"|"frozen"|"joint"|"constrained" "pretrain" by default, given a regularizer
---@field pretrain? PretrainOptions for the steps on the regularizer alone
---@field weight? number of the regularizer's loss in the joint mode; 1 by default
---@field tau? number the most that the regularizer's loss may be, in the constrained mode
---@field unlabelled_batch? integer unlabelled rows in a step; 128 by default

---@class PretrainOptions as for frm.fit
---@field optimizer? string|Optimizer "adam", "sgd", or one from frm.optimizer
---@field steps? integer
---@field rate? number
---@field schedule? "constant"|"linear"|"cosine"|fun(step: integer, steps: integer): number
---@field warmup? integer
---@field momentum? number
---@field batch? integer 128 by default
---@field clip? number
---@field weight_decay? number
---@field project? fun(params: { h: table, g: table }): table
---@field callback? fun(check: { step: integer, loss: number, h: Model, g: any }): boolean? true stops it
---@field every? integer
---@field checkpoint? string a .safetensors file that keeps the progress, and from which a run resumes
---@field checkpoint_seconds? number between saves; 30 by default
---@field seed? Rng|integer
---@field quiet? boolean

options.RISK = {
  risk = "any", penalty = "function", loss = "any", residual = "function", anchors = "array",
  damping = "nonnegative", floor = "nonnegative", scale = "positive", adapt = "any", metric = "any",
  curvature = { "loss", "identity" }, margin = { "joint", "one_against_rest" },
  solver = { "auto", "primal", "dual", "cg", "landmarks" },
  cg_steps = "count", metric_gradient = "boolean", seed = "integer", quiet = "boolean",
}

options.FIT = check.merge(options.RISK, optimizers.STEPWISE, {
  optimizer = "any", freeze = "any", bounds = "table", steps = "count", refresh = "count",
  validation = "any", patience = "count", callback = "function", every = "count",
})

options.REGULARIZED = {
  regularizer = "table", unlabelled = "any", mode = { "end_to_end", "pretrain", "frozen", "joint", "constrained" },
  pretrain = "table", weight = "nonnegative", tau = "number", unlabelled_batch = "count",
}

options.PRETRAIN = check.merge(optimizers.STEPWISE, {
  optimizer = "any", steps = "count", callback = "function", every = "count", seed = "any",
  quiet = "boolean", checkpoint = "string", checkpoint_seconds = "nonnegative",
})
options.PRETRAIN.anchor_batch = nil
options.PRETRAIN.lengths = nil

local FUNCTIONAL = {
  "adapt", "anchor_batch", "anchors", "cg_steps", "curvature", "damping", "floor", "margin", "metric",
  "metric_gradient", "refresh", "scale", "solver",
}

---With risk = "erm" spelled out they are ignored, so that one table of options can serve every risk.
---@param where string
---@param given FitOptions
function options.require_risk(where, given)
  if given.risk then return end
  for _, name in ipairs(FUNCTIONAL) do
    if given[name] ~= nil then
      check.fail('%s: %s is for FRM, but the default risk is ERM; add risk = "frm"', where, name)
    end
  end
end

return options
