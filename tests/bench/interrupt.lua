-- How soon Ctrl-C gives the prompt back from long work of each kind. Run it as explorer.lua says.
local core = require "frm.core"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"
local text = require "frm.base.text"

local GOAL_MILLISECONDS, DELAYS = 200, { 0.05, 0.3, 0.7, 1.5 }

local SETUP = [[
  rng = frm.rng(1) long = rng:uniform(1e8, 0, 1, "f32"):astype "f64" mid = long:slice(1, 1, 1e7) list = mid:totable()
  square = long:reshape { 10000, -1 } corner = square:slice(1, 1, 5000):slice(2, 1, 5000)
  spd = corner + corner:transpose() + 5000 * frm.eye(5000)
  tall = long:reshape { -1, 10 } rows = frm.dataset { x = tall, y = mid }
  points = mid:slice(1, 1, 1e5):reshape { -1, 10 }
  frm.save("long.npy", long) source = frm.json.encode(mid:slice(1, 1, 3e6))
  table_file = io.open("big.csv", "w"):write("x,y\n", ("1.5,2\n2.5,7\n"):rep(1e7)):close()]]

local WORK = {
  "while true do end", "rng:normal(1e8)", "rng:permutation(1e8)", "long:pow(long)", "frm.concat { long, long }",
  "long:max()", "long:cumsum()", "long:argsort()", "square:transpose()", "long:take(mid:floor() + 1)",
  "square:matmul(square)", "frm.cholesky(spd)", "frm.solve(spd, spd)", "frm.eigh(spd)", "frm.lstsq(spd, spd[1])",
  "mid:totable()", "frm.tensor(list)",
  "frm.fit(frm.linear(10), rows, { risk = 'adaptive' })",
  "frm.fit(frm.nn.mlp { 10, 64, 1 }, rows, { risk = 'frm', batch = 4096, steps = 1e6, quiet = true })",
  "frm.space.tsne(points)", "frm.space.isomap(points)", "frm.data.csv('big.csv', { y = 'y' })", "frm.load 'long.npy'",
  "frm.save('again.npy', long)", "frm.json.decode(source)",
  "frm.figure { { kind = 'line', x = mid, y = mid } }:save 'line.png'", "os.execute 'sleep 9'",
}

local function latency(screen, mark, work, delay)
  screen:enter(("collectgarbage() print(%d .. 'go') while true do %s end"):format(mark, work))
  screen:shows(mark .. "go")
  local due = core.clock() + delay
  while core.clock() < due do screen:receive(0.001) end
  local pressed = core.clock()
  screen:press("ctrl-c"):matches(mark .. "go%s+^C%s+interrupted")
  return 1000 * (core.clock() - pressed)
end

t.case("Ctrl-C is answered within 200 ms", function()
  local screen, rows, missed = Terminal.open { "repl", columns = 200 }, { { "work", "worst", "" } }, 0
  screen:shows("lua>"):enter(("dofile %q print(6 * 7)"):format(shell.write("setup.lua", SETUP))):matches "\n42"
  for i, work in ipairs(WORK) do
    local worst = 0
    for j, delay in ipairs(DELAYS) do worst = math.max(worst, latency(screen, 10 * i + j, work, delay)) end
    rows[i + 1] = { work:sub(1, 60), ("%.0f ms"):format(worst), worst < GOAL_MILLISECONDS and "" or "MISSED" }
    missed = missed + (worst < GOAL_MILLISECONDS and 0 or 1)
  end
  print(text.table(rows, "lrl"))
  t.equal(missed, 0)
end)

t.finish()
