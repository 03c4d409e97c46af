-- Functional risk minimization: each row comes from a function of its own. docs/mathematics.md has the definitions.
local risks = require "frm.risk"

---@param rows Scored
---@return Tensor
local function score(rows)
  if rows.classifies then return -rows:mean(rows:margins():log_normal_cdf():mean(2)) end
  if rows.scale then return rows:distance() / rows.scale + rows:volume() end
  return rows:log(rows:distance()) + rows:volume()
end

return risks.public.risk { name = "frm", order = 2, squares = true, classes = true, score = score }
