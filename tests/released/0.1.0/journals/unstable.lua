-- A user's scene for 0.1.0, with a module of its own. Its method "new" diverges on every other seed.
local claims = require "frm.lab.claims"
local errors = require "errors"
local frm = require "frm"
local Tuning = require "frm.lab.tuning"

local function trial(point)
  local is_unstable = point.method == "new" and point.seed % 2 == 0
  local options = { optimizer = "sgd", rate = is_unstable and 1e6 or point.rate, steps = 50, quiet = true }
  frm.fit(frm.linear(1), frm.dataset { x = { 1, 2 }, y = { 3, 5 } }, options)
  return { error = errors[point.method] }
end

return frm.scene {
  name = "unstable", knobs = { { name = "rate", default = 0.01 } },
  setup = function(run)
    run.tuning = Tuning.new {
      name = "unstable", seeds = 4, grid = { method = { "old", "new" } }, trial = trial,
      stored = function() return run.knobs.rate end,
    }
  end,
  work = function(run) return run.tuning:advance() end,
  claims = function(run)
    local ratio = run.tuning.sweep:ratio("error", { method = "new" }, { method = "old" })
    return { claims.at_most("new over old", 0.6, ratio) }
  end,
}
