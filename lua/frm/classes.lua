-- The metatables of the objects that users hold, by the names that the reference gives them.
---@type table<string, any>
local classes = {
  bert = require("frm.bert.model").methods,
  dataset = require("frm.data.dataset").methods,
  figure = require("frm.figure").methods,
  fit = require "frm.learn.result",
  generator = require("frm.data.fgm").methods,
  model = require("frm.model").methods,
  panels = require("frm.plot").methods,
  regularizer = require("frm.regularize.regularizer").methods,
  rng = require("frm.random").methods,
  sweep = require("frm.sweep").methods,
  tokenizer = require("frm.bert.tokenizer").methods,
}

return classes
