-- frm.regularizers: each is an ordinary frm.regularizer, in a file that can be copied and changed.
local check = require "frm.base.check"

---@class frm.rebuilding: frm.autoencoders, frm.sparse, frm.masked, frm.variational, frm.dictionaries

---@class frm.regularizers: frm.rebuilding, frm.masked_tokens, frm.triplet, frm.lp, frm.rbm
local regularizers = {}

for _, name in ipairs {
  "autoencoder", "sparse", "masked", "masked_tokens", "variational", "triplet", "dictionary", "lp", "rbm",
} do
  regularizers = check.merge(regularizers, (require("frm.regularize.builtin." .. name)))
end

return regularizers
