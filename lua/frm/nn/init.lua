-- frm.nn: layers, each an ordinary model.
local check = require "frm.check"

---@class frm.nn: frm.layers, frm.images, frm.features, frm.codes
local nn = check.merge((require "frm.nn.layers"), (require "frm.nn.images"), (require "frm.nn.features"),
  (require "frm.nn.codes"))

return nn
