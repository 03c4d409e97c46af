-- frm.pretrain, and the fits of a model in two parts.
local drive = require "frm.fit.drive"
local fitting = require "frm.fit"
local Plan = require "frm.regularize.plan"
local Pretraining = require "frm.regularize.pretraining"

---@class frm.pretraining
local M = {}

fitting.plan_pair = Plan.new

---Trains h and the regularizer's g on unlabelled rows, and returns them as `h` and `g`, with the `loss`.
---It takes frm.fit's options for gradient steps.
---
---    frm.pretrain(frm.nn.dense(3, 1), frm.regularizers.autoencoder(frm.nn.dense(1, 3)), frm.rng():normal { 50, 3 })
---@param h Model
---@param regularizer Regularizer
---@param unlabelled Array|Dataset|Generator
---@param options? PretrainOptions
---@return Pretrained
function M.pretrain(h, regularizer, unlabelled, options)
  local pretraining = Pretraining.new("frm.pretrain", h, regularizer, unlabelled, options)
  drive.finish(pretraining, pretraining.options.quiet)
  return pretraining:result()
end

---frm.pretrain, a little at a time: call :advance() until it returns true, then :result().
---
---    frm.pretraining(frm.nn.dense(3, 1), frm.regularizers.lp(), frm.rng():normal { 50, 3 }):advance()
---@param h Model
---@param regularizer Regularizer
---@param unlabelled Array|Dataset|Generator
---@param options? PretrainOptions
---@return Pretraining
function M.pretraining(h, regularizer, unlabelled, options)
  return Pretraining.new("frm.pretraining", h, regularizer, unlabelled, options)
end

return M
