-- A scene that never ends, so that no test has to catch it in time. Its stride of 4 fails, and of 5 hangs.
local frm = require "frm"

return frm.scene {
  name = "counter",
  knobs = {
    { name = "stride", default = 1, min = 1, max = 10 },
    { name = "shape", default = "line", choices = { "line", "square" } },
  },
  setup = function(run) run.total, run.luck = 0, run.rng:uniform({ 1 }):item() end,
  step = function(run)
    if run.knobs.stride == 4 then error "unlucky stride" end
    while run.knobs.stride == 5 do print "stuck" end
    run.total = run.total + run.knobs.stride
  end,
  caption = function(run) return ("total %d;"):format(run.total) end,
  keys = { { key = "b", help = "add a hundred", action = function(run) run.total = run.total + 100 end } },
  panes = { { name = "Total", draw = function(run)
    return frm.figure { { kind = "line", x = { 0, 1 }, y = { 0, run.total }, color = "frm", ghost = true } }
  end } },
}
