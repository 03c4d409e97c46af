-- Empirical risk minimization: the mean loss, with the same noise in every row.
local risks = require "frm.risk"

return risks.public.risk {
  name = "erm", order = 1, spreads = false, squares = true, classes = true,
  score = function(rows) return rows:loss() end,
}
