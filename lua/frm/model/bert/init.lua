-- frm.bert. docs/bert.md is the guide.
local check = require "frm.base.check"

---@class frm.bert: frm.tokenizing, frm.vocabularies, frm.berts, frm.bert_folders
local bert = check.merge(require("frm.model.bert.tokenizer").public, (require "frm.model.bert.vocabulary"),
  require("frm.model.bert.model").public, (require "frm.model.bert.folder"))

return bert
