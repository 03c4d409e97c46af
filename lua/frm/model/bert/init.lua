-- frm.bert. docs/bert.md is the guide.
local bert = require "frm.model.bert.model"
local check = require "frm.base.check"
local folder = require "frm.model.bert.folder"
local tokenizer = require "frm.model.bert.tokenizer"
local vocabulary = require "frm.model.bert.vocabulary"

---@class frm.bert: frm.tokenizing, frm.vocabularies, frm.berts, frm.bert_folders
local M = check.merge(tokenizer.public, vocabulary, bert.public, folder)

return M
