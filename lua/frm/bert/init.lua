-- frm.bert. docs/bert.md is the guide.
local check = require "frm.check"

---@class frm.bert: frm.tokenizing, frm.vocabularies, frm.berts, frm.bert_folders
local bert = check.merge(require("frm.bert.tokenizer").public, (require "frm.bert.vocabulary"),
  require("frm.bert.model").public, (require "frm.bert.folder"))

return bert
