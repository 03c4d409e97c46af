-- Factorizations for matrices that the library has damped itself. frm.cholesky and frm.solve refuse a matrix that is
-- singular to within rounding. These stop only where the arithmetic breaks down, because a fit does not lean on the
-- directions that rounding spoils, and would pay for the test at every step.
local core = require "frm.core"

local lenient = {}

---@type Unary
lenient.cholesky = core.op.cholesky

---Both are matrices.
---@type Binary
lenient.solve = core.op.solve

return lenient
