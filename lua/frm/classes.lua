-- The metatables of the objects that users hold, by the names that the reference gives them.
---@type table<string, any>
local classes = {
  bert = require("frm.model.bert.model").methods,
  curves = require("frm.scene.panes.parts").methods,
  dataset = require("frm.data.dataset").methods,
  figure = require("frm.figure").methods,
  fit = require "frm.fit.result",
  generator = require("frm.model.generator").methods,
  grouped_fit = require("frm.fit.groups.result").methods,
  line_class = require("frm.scene.panes.line_class").methods,
  model = require("frm.model").methods,
  panels = require("frm.figure.plot").methods,
  quadratic = require("frm.data.quadratic").methods,
  regularizer = require("frm.regularize.regularizer").methods,
  rng = require("frm.tensor.random").methods,
  side_by_side = require("frm.scene.panes.side_by_side").methods,
  study = require("frm.experiment.study").methods,
  sweep = require("frm.experiment.sweep").methods,
  table_fit = require("frm.fit.table.result").methods,
  tokenizer = require("frm.model.bert.tokenizer").methods,
  tuning = require("frm.experiment.tuning").methods,
}

return classes
