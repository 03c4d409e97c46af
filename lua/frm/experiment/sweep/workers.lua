-- Trials in other processes. A closure cannot be sent to one, so each runs the same file again, as far
-- as the sweep, and reports a line for each of its trials.
local check = require "frm.base.check"
local core = require "frm.core"
local Journal = require "frm.experiment.sweep.journal"
local json = require "frm.base.json"
local origin = require "frm.experiment.sweep.origin"
local reads = require "frm.experiment.sweep.reads"

---@class Worker
---@field process core.Process
---@field unread string the start of a line that has not ended yet

---@class Report
---@field trial string its key
---@field result table
---@field reads? Reads all that the worker has read, whenever that has grown

---@class Workers
---@field private running Worker[]
local Workers = {}
Workers.__index = Workers

local MARK = "\0trial " -- sets a report apart from what the script prints

---@param order Order
---@param seed integer
---@param threads integer
---@return Worker
local function spawn(order, seed, threads)
  local current = assert(origin.current)
  local input = json.encode(check.merge(order, { words = current.words }))
  local process, problem = core.spawn(input, core.program, "run", "--worker", "--seed", tostring(seed),
    "--threads", tostring(threads), "--", current.path)
  if not process then check.fail("%s; try --jobs 1", problem) end
  ---@cast process -nil
  if origin.live then process:lower_priority() end
  return { process = process, unread = "" }
end

---Deals the order's trials out to `count` workers in turn, and this process's threads too.
---@param order Order
---@param seed integer
---@param count integer
---@return Workers
function Workers.start(order, seed, count)
  local running = {}
  count = math.min(count, #order.keys)
  for worker = 1, count do
    local threads = math.max(1, (core.threads() + count - worker) // count)
    local keys = {}
    for i = worker, #order.keys, count do table.insert(keys, order.keys[i]) end
    running[worker] = spawn(check.merge(order, { keys = keys }), seed, threads)
  end
  return setmetatable({ running = running }, Workers)
end

---In a worker.
---@param key string
---@param result table
function Workers.report(key, result)
  io.stdout:write("\n", MARK, Journal.line { trial = key, result = result, reads = reads.news() })
  io.stdout:flush() -- which also ends a worker whose parent is gone
end

---@param worker Worker
---@param output string what it has written since the last call
---@param receive fun(report: Report)
local function read_reports(worker, output, receive)
  local arrived = worker.unread .. output
  worker.unread = arrived:match "^.*\n(.*)$" or arrived
  for line in arrived:gmatch(MARK .. "([^\n]*)\n") do receive(json.decode(line)) end
end

---@param seconds number how long it may wait
---@param receive fun(report: Report)
---@return boolean ended all of them
function Workers:collect(seconds, receive)
  for i = #self.running, 1, -1 do
    local worker = self.running[i]
    local status, last_output, errors = worker.process:poll(seconds / #self.running)
    read_reports(worker, status and last_output or worker.process:take_output(), receive)
    if status then table.remove(self.running, i) end
    if status and status ~= 0 then
      self:stop()
      error(errors:match "frmlab: (.-)%s*$" or ("a worker ended with status %d"):format(status), 0)
    end
  end
  return #self.running == 0
end

function Workers:stop()
  for _, worker in ipairs(self.running) do worker.process:kill() end
  self.running = {}
end

return Workers
