-- The module `frm`: everything that a script may use. docs/lua.md is the overview.
local _ = require("frm.base.compiled").use() -- held until the end of this file

local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local compare = require "frm.fit.compare"
local core = require "frm.core"
local csv = require "frm.data.csv"
local dataset = require "frm.data.dataset"
local errors = require "frm.base.errors"
local explore = require "frm.scene.explore"
local fgm = require "frm.model.generator"
local figure = require "frm.figure"
local formula = require "frm.model.formula"
local fitting = require "frm.fit"
local helpers = require "frm.base.public"
local images = require "frm.data.images"
local loss = require "frm.risk.loss"
local model = require "frm.model"
local nn = require "frm.model.nn"
local optimizers = require "frm.optimize"
local plot = require "frm.figure.plot"
local quadrature = require "frm.fit.quadrature"
local pretraining = require "frm.regularize"
local random = require "frm.tensor.random"
local regularizer = require "frm.regularize.regularizer"
local risks = require "frm.risk"
local scene = require "frm.scene"
local sentences = require "frm.data.pairs"
local storage = require "frm.model.storage"
local sweep = require "frm.experiment.sweep"
local tensor = require "frm.tensor"
local toolkit = require "frm.regularize.toolkit"
local trace = require "frm.tensor.trace"
local woodbury = require "frm.risk.woodbury"

---@class frm.tensors: frm.create, frm.inspect, frm.math, frm.reshaping, frm.reduce, frm.order, frm.linalg, frm.chunks
---@class frm.learning: frm.models, frm.losses, frm.fitting, frm.comparing, frm.quadrature, frm.regularizing
---@class frm.learning: frm.toolkit, frm.risks, frm.optimizers, frm.woodbury, frm.pretraining

---@class frm: frm.tensors, frm.transforms, frm.learning, frm.storage, frm.scenes, frm.plotting, frm.errors, frm.helpers
local frm = check.merge(tensor, chunks.public, trace.public, model.public, loss.public, fitting.public,
  compare.public, quadrature.public, regularizer.public, storage.public, scene.public, plot.public, errors.public,
  helpers, toolkit, risks.public, optimizers.public, woodbury.public, pretraining)

frm.version = core.version
frm.rng = random.rng
frm.dataset = dataset.dataset
frm.figure = figure.figure
frm.formula = formula.formula
frm.explore = explore.explore
frm.data = { csv = csv.csv, path = csv.path, fgm = fgm.fgm, images = images.images, pairs = sentences.pairs }
frm.data.folder = require("frm.data.catalogue").destination
frm.data.quadratic = require("frm.data.quadratic").quadratic
frm.files = check.merge((require "frm.base.public.files"))
frm.sweep = sweep.sweep
frm.experiment = require "frm.experiment"
frm.lists = check.merge(helpers.lists)
frm.text = check.merge(helpers.text)
frm.panes = check.merge((require "frm.scene.panes"))
frm.nn = check.merge(nn)
frm.json = check.merge((require "frm.base.json"))
frm.bert = check.merge((require "frm.model.bert"))
frm.resnet = check.merge((require "frm.model.resnet"))
frm.bounds = check.merge((require "frm.regularize.bounds"))
frm.space = check.merge((require "frm.regularize.space"))

package.loaded.frm = frm -- the built-in regularizers are written on it, as a user's are
frm.regularizers = check.merge((require "frm.regularize.builtin"))

---So that an error names the user's line even when the call is the last thing in a function.
---@param functions table
---@param class? table of which a method's `self` must be
local function guard(functions, class)
  for name, value in pairs(functions) do
    if type(value) == "function" then
      functions[name] = core.entry(value, debug.getlocal(value, 1) == "self" and class or nil)
    end
  end
end

for _, functions in ipairs { frm, frm.data, frm.nn, frm.json, frm.bounds, frm.space, frm.regularizers, frm.bert } do
  guard(functions)
end
for _, functions in ipairs { frm.lists, frm.text, frm.panes, frm.resnet } do guard(functions) end
for _, functions in ipairs { frm.files, frm.experiment, frm.experiment.claims, frm.experiment.arms } do
  guard(functions)
end
for _, class in pairs(require "frm.classes") do guard(class, class) end

require "frm.old_names"

return frm
