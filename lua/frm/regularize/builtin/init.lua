-- frm.regularizers: every function that a file of this folder returns. Each file requires only `frm`, so it can be
-- copied anywhere and changed.
local modules = require "frm.base.modules"

return modules.gather "frm.regularize.builtin" --[[@as frm.regularizers]]
