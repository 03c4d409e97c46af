-- Whether the explorer's memory stays flat through ten minutes of training. Run it as explorer.lua says.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"
local text = require "frm.base.text"

local MINUTES, WARM_UP_MINUTES, MOST_GROWTH = 10, 2, 1.1

local ENDLESS = [[
  local x = frm.rng():uniform({ 200, 1 }, -3, 3)
  frm.explore { model = frm.nn.mlp { 1, 32, 32, 1 }, data = frm.dataset { x = x, y = x:sin() },
    optimizer = "adam", rate = 0.001, batch = 16, steps = 1000000000 }]]

local function resident_megabytes(screen)
  return tonumber(shell.read(("/proc/%d/status"):format(screen.pty:pid())):match "VmRSS:%s*(%d+)") * 1024 / 1e6
end

t.case("memory stays flat", function()
  local runs = {
    { name = "one endless fit", screen = Terminal.open { shell.write("endless.lua", ENDLESS) } },
    { name = "houses, a new seed every second", screen = Terminal.open {}, key = "r" },
  }
  local rows, started = { { "MB at most, in minute" } }, core.clock()
  for second = 1, 60 * MINUTES do
    local minute = (second - 1) // 60 + 1
    rows[1][minute + 1] = tostring(minute)
    for _, run in ipairs(runs) do
      run.screen:press(run.key or ""):shows "running"
      run[minute] = math.max(run[minute] or 0, resident_megabytes(run.screen))
    end
    while core.clock() < started + second do
      for _, run in ipairs(runs) do run.screen:receive(0.05) end
    end
  end
  for i, run in ipairs(runs) do
    rows[i + 1] = { run.name }
    for minute, peak in ipairs(run) do rows[i + 1][minute + 1] = ("%.1f"):format(peak) end
  end
  print(text.table(rows))
  for _, run in ipairs(runs) do
    t.between(math.max(table.unpack(run)), 0, MOST_GROWTH * math.max(table.unpack(run, 1, WARM_UP_MINUTES)))
  end
end)

t.finish()
