-- Runs the example of every public function. The first time that one of frmlab's functions is called, traced or not,
-- it is also called with each argument, and each field of a table, replaced by wrong values. It writes into the
-- current folder, and prints the errors of public functions that no check explains. Given N, it makes every Nth call.
local check = require "frm.base.check"
local core = require "frm.core"
local frm = require "frm"
local reference = require "frm.explorer.reference"
local t = require "support.test"

require("frm.experiment.sweep").restart() -- no workers, each of which would run this file
require("frm.base.notice").sink = function() end
require("frm.figure.plot").sink = function() end

local cycle, stale = {}, nil
cycle[1], cycle.again = cycle, cycle
frm.compile(function(x) stale = x end)(1)

local HUGE = { [1e12] = true, [1 << 31] = true, [math.maxinteger] = true }
local WRONG = table.pack(
  nil, true, "text", "", function() end, io.stdout, -1, 0, 0.5, 9, 0 / 0, math.huge, 1e12, 1 << 31, math.maxinteger,
  math.mininteger, {}, { 0 }, { -1 }, { 1e12 }, { 1, "a" }, { { 1 }, { 1, 2 } }, { a = 1 }, cycle, stale, frm.tensor(2),
  frm.zeros { 0 }, frm.zeros { 2, 0 }, frm.tensor { 1, 0 / 0, -9 }, frm.ones({ 5, 7 }, "f32"),
  frm.ones { 1, 1, 1, 1, 1, 1, 1, 2 }, frm.linear(3), frm.dataset { x = { 1 }, y = { 1 } })

local names = {}
local ignored = setmetatable({}, { __mode = "k" }) -- Lua's own functions, to begin with
for _, library in ipairs { _G, string, table, math, io, os, debug, utf8, coroutine, package.searchers,
  getmetatable(io.stdout), getmetatable(io.stdout).__index, getmetatable "", { (ipairs {}), (utf8.codes "") } } do
  for _, value in pairs(library) do ignored[value] = true end
end
-- Lua frees the buffer of a long string with a function of its own, which checks nothing and which no script can reach.
local _ = table.concat { ("long"):rep(1000), "string" }
ignored[debug.getregistry()["_UBOX*"].__close] = true
for _, entry in ipairs(reference.entries()) do names[reference.lookup(entry.name)] = entry.name end

-- Options that an example leaves out are learned from the rules that its table is checked against.
local rules_of, check_options = setmetatable({}, { __mode = "k" }), check.options
function check.options(where, options, rules, ...)
  if type(options) == "table" then rules_of[options] = rules end
  return check_options(where, options, rules, ...)
end

local calls, unexplained = 0, {}

-- A wrong value may ask for endless work, which is cut short: after so many instructions of Lua, or so long in C.
local EFFORT = tonumber(os.getenv "MISUSE_EFFORT") or 1
local TICK, MOST_TICKS, SECONDS = 500, 200 * EFFORT, 0.02 * EFFORT

local function attempt(fn, arguments)
  local thread, ticks, deadline = coroutine.create(fn), 0, core.clock() + SECONDS
  local function watch()
    ticks = ticks + 1
    if ticks < MOST_TICKS and core.clock() < deadline then return end
    debug.sethook(watch, "", 1) -- so that no pcall outlasts it
    error("cut short", 0)
  end
  debug.sethook(thread, watch, "", TICK)
  calls = calls + 1
  local fine, problem = coroutine.resume(thread, table.unpack(arguments, 1, arguments.n))
  coroutine.close(thread)
  return not fine and tostring(problem) or nil
end

local thinning, turn = tonumber((...)) or 1, 0

-- Calls `try` while one entry of `holder`, or of a table within it, is wrong.
local function spoil(holder, keys, depth, try)
  for _, key in ipairs(keys) do
    local right = holder[key]
    for i = 1, WRONG.n do
      holder[key], turn = WRONG[i], turn + 1
      if turn % thinning == 0 then try(key, WRONG[i]) end
    end
    if depth > 0 and type(right) == "table" and not getmetatable(right) then
      local copy, inner = check.merge(right), {}
      for _, name in ipairs(check.sorted_keys(check.merge(rules_of[right] or {}, right))) do
        inner[#inner + 1] = (type(name) == "string" or name == 1) and #inner < 50 and name or nil
      end
      holder[key] = copy
      spoil(copy, inner, depth - 1, function(path, value) try(key .. "." .. path, value) end)
    end
    holder[key] = right
  end
end

local function misuse(fn, arguments)
  local name, positions = names[fn], {}
  arguments.n = arguments.n + 1
  for i = 1, arguments.n do positions[i] = i end
  spoil(arguments, positions, 2, function(path, value)
    if HUGE[value] and (fn == core.tsne or name == "frm.space.tsne") then return end -- endless, and all in C
    local problem = attempt(fn, arguments)
    if name and problem and t.is_unexplained(problem) then
      unexplained[("%s, argument %s"):format(name, path)] = problem
    end
  end)
end

-- By whether a trace is on. No real program is started with wrong arguments.
local seen = { [true] = { [core.spawn] = true }, [false] = { [core.spawn] = true } }
misuse(core.spawn, table.pack("", "true"))

local function on_call()
  local fn, done = debug.getinfo(2, "f").func, seen[core.tracing()]
  if ignored[fn] or done[fn] then return end
  local frame, arguments = debug.getinfo(2, "Sr"), {}
  local is_iterator = type((select(2, debug.getupvalue(fn, 3)))) == "userdata" -- gmatch's
  ignored[fn] = frame.what ~= "C" or is_iterator
  if ignored[fn] then return end
  done[fn], arguments.n = true, frame.ntransfer
  for i = 1, arguments.n do arguments[i] = select(2, debug.getlocal(2, frame.ftransfer + i - 1)) end
  misuse(fn, arguments)
end

local function exercise(code)
  local chunk = load("return " .. code) or assert(load(code))
  repeat -- again, as the wrong calls may have spoiled an object
    local before = calls
    debug.sethook(on_call, "c")
    pcall(chunk)
    debug.sethook()
  until calls == before
end

for _, entry in ipairs(reference.entries()) do exercise(entry.example) end
exercise [[frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" })]]
for _, call in ipairs {
  [[frm.linear(1), data, { risk = "adaptive" }]],
  [[frm.nn.mlp { 1, 2, 1 }, data, { risk = "frm", optimizer = "adam", steps = 2 }]],
  [[{ h = frm.nn.dense(1, 2), f = frm.nn.dense(2, 1) }, data,
    { regularizer = frm.regularizers.lp(), mode = "joint", steps = 2 }]],
} do
  seen[false][frm.fit] = nil
  exercise(("local data = frm.dataset { x = frm.range(9), y = frm.range(9):sin() } frm.fit(%s)"):format(call))
end

-- Whatever no example reaches gets every wrong value in every place, and so do the operators.
local function spoil_all(functions, prefix)
  for _, name in ipairs(check.sorted_keys(functions)) do
    local fn = functions[name]
    if type(fn) == "function" and not seen[false][fn] and name ~= "__gc" and name ~= "__tostring" then
      names[fn] = names[fn] or prefix and prefix .. name
      misuse(fn, table.pack(frm.eye(2), frm.eye(2)))
    end
  end
end
local public = {}
for fn, name in pairs(names) do public[name] = fn end
spoil_all(public)
spoil_all(core.tensor_metatable, "tensor ")
spoil_all(core.op)
spoil_all(core)

for _, place in ipairs(check.sorted_keys(unexplained)) do print(place .. ": " .. unexplained[place]) end
io.stderr:write(calls, " calls\n")
os.exit(0) -- or the scene of an example would be run
