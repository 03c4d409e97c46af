do
local frm = require "frm"

local source = frm.data.fgm {
  model = frm.linear(1):with { intercept = 1, slopes = { 2 } }, rows = 100, noise = { slopes = 1 },
  inputs = function(rng, n) return rng:uniform({ n, 1 }, -1, 1) end,
}
local sweep = frm.sweep {
  name = "slopes", seeds = 50, grid = { risk = { "erm", "frm" } },
  trial = function(point, rng)
    local fit = frm.fit(frm.linear(1), source:sample(rng), { risk = point.risk })
    return { error = (fit.params.slopes:item() - 2) ^ 2 }
  end,
}:run()
print(sweep:ratio("error", { risk = "erm" }, { risk = "frm" }).mean)
end
