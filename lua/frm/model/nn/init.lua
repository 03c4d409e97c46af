-- frm.nn: layers, each an ordinary model.
local check = require "frm.base.check"

---@class frm.nn: frm.layers, frm.images, frm.features, frm.codes
local nn = check.merge((require "frm.model.nn.layers"), (require "frm.model.nn.images"), (require "frm.model.nn.features"),
  (require "frm.model.nn.codes"))

return nn
