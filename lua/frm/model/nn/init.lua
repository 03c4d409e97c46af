-- frm.nn: layers, each an ordinary model. Every function that a file of this folder returns is one.
local modules = require "frm.base.modules"

return modules.gather "frm.model.nn" --[[@as frm.nn]]
