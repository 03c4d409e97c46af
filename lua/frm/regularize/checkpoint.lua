-- The progress of a pre-training in a file, from which it resumes exactly. docs/regularizers.md has the format.
local check = require "frm.base.check"
local chunks = require "frm.tensor.chunks"
local core = require "frm.core"
local notice = require "frm.base.notice"
local parts = require "frm.regularize.parts"
local storage = require("frm.model.storage").public
local text = require "frm.base.text"
local tree = require "frm.base.tree"

---@class Checkpoint
---@field private path string
---@field private names string[] of the parameters
---@field private settings table<string, number> what a run must share with the one that it resumes
---@field private due number
local Checkpoint = {}
Checkpoint.__index = Checkpoint

local FORMAT = 1
local DEFAULT_SECONDS = 30
local PROBED_ROWS, ROWS_AT_ONCE = 16, 4096
local SAME_SETTING = 1e-9
local NOT_GIVEN = -1
local ROUNDING = 1e-4 -- between processors, in the loss that identifies a run
local SCHEDULES = { "constant", "linear", "cosine" }

---@param rows Tensor
---@param rng Rng
---@return number sum in which each row and each column has a weight of its own
local function fingerprint(rows, rng)
  local weights = rng:uniform { rows:size() // #rows, 1 }
  local total = 0
  for part in chunks.each(rows, ROWS_AT_ONCE) do
    local row_sums = part:astype("f64"):reshape({ #part, -1 }):matmul(weights)
    total = total + (row_sums * rng:uniform { #part, 1 }):sum():item()
  end
  return total
end

---@param pretraining Pretraining
---@param joined Model
---@return table<string, number>
local function settings_of(pretraining, joined)
  local options, rows = pretraining.options, pretraining.rows
  local rng = pretraining.rng:child "checkpoint"
  local schedule = options.schedule or "constant"
  local start = parts.of(joined)
  local probed = rows:slice(1, 1, math.min(#rows, PROBED_ROWS))
  local settings = {
    seed = rng:uniform():item(),
    unlabelled = fingerprint(rows, rng),
    dtype = rows:dtype() == "f32" and 32 or 64,
    optimizer = pretraining.optimizer.kernel == "sgd" and 1 or 0,
    schedule = check.index_of(SCHEDULES, schedule) or 0,
    steps = schedule ~= "constant" and pretraining.solver.total or NOT_GIVEN, -- they shape any other schedule
    projection = (options.project and 1 or 0) + (pretraining.regularizer.project and 2 or 0),
    start = pretraining.regularizer:evaluate(start.h --[[@as Model]], probed, { g = start.g, seed = pretraining.rng }),
  }
  for _, name in ipairs { "rate", "batch", "warmup", "momentum", "clip", "weight_decay" } do
    settings[name] = options[name] or NOT_GIVEN
  end
  return settings
end

local DIFFERENCES = {
  start = "another regularizer or other starting weights", unlabelled = "other unlabelled rows",
  steps = "another number of steps, which its schedule depends on",
}

---@param where string
---@param pretraining Pretraining
function Checkpoint:resume(where, pretraining)
  local stored = storage.load(self.path)
  local solver = pretraining.solver
  local function refuse(reason, ...)
    check.fail("%s: %s %s; give another name, or delete it to start again", where, self.path, reason:format(...))
  end
  if core.is_tensor(stored) or not stored.checkpoint_format then refuse "is not a checkpoint" end
  local function entry(name, shape)
    local found = stored[name] or refuse("has no %s", name) --[[@as Tensor]]
    if shape and text.shape(found:shape()) ~= text.shape(shape) then
      refuse("has %s of shape %s, not %s", name, text.shape(found:shape()), text.shape(shape))
    end
    return found
  end
  if entry("checkpoint_format", {}):item() ~= FORMAT then refuse "is from a newer frmlab" end
  local steps = math.tointeger(entry("steps", {}):item()) or -1
  local leaves = solver:state()
  if steps < 0 or steps > solver.total then refuse("is at step %d, but this run has %d", steps, solver.total) end
  for i, name in ipairs(self.names) do
    local function part(kind) return entry(kind .. "." .. name, leaves[i]:shape()):astype(leaves[i]:dtype()) end
    solver.trainer:restore(steps, i, part "value", part "mean", part "square")
  end
  for _, name in ipairs(check.sorted_keys(self.settings)) do
    local before = entry("setting." .. name, {}):item()
    local now = self.settings[name]
    local tolerance = name == "start" and ROUNDING or SAME_SETTING
    local changed = math.abs(before - now) > tolerance * math.abs(now)
    local reseeded = name ~= "seed" and entry("setting.seed", {}):item() ~= self.settings.seed
    if changed and not reseeded then refuse("is from a run with %s", DIFFERENCES[name] or ("another " .. name)) end
  end
  for i, row in ipairs(entry("history", { entry("history"):size() // 2, 2 }):totable()) do
    pretraining.history[i] = { step = math.floor(row[1]), loss = row[2] }
  end
  solver.steps = steps
  pretraining.sum = entry("sum", {}):item()
  if not pretraining.options.quiet then notice.say(("resuming %s at step %s"):format(self.path, text.count(steps))) end
end

---@param where string
---@param pretraining Pretraining is brought to the file's state, if there is one
---@param joined Model h and g as they start
---@return Checkpoint
function Checkpoint.open(where, pretraining, joined)
  local path = pretraining.options.checkpoint --[[@as string]]
  if not path:find "%.safetensors$" then check.fail("%s: a checkpoint is a .safetensors file, not %s", where, path) end
  local self = setmetatable({
    path = path, names = select(3, tree.flatten(joined)), settings = settings_of(pretraining, joined), due = 0,
  }, Checkpoint)
  if core.path_kind(path) then self:resume(where, pretraining) end
  return self
end

---Saves after the first steps, so that a bad path shows at once; then now and again, and at the end.
---@param pretraining Pretraining
function Checkpoint:keep(pretraining)
  if core.clock() < self.due and not pretraining.finished then return end
  local solver = pretraining.solver
  local history = tree.map(pretraining.history, function(entry) return { entry.step, entry.loss } end)
  local stored = {
    checkpoint_format = FORMAT, steps = solver.steps, sum = pretraining.sum, setting = self.settings,
    history = core.tensor(history):reshape { #history, 2 }, value = {}, mean = {}, square = {},
  }
  for i, value in ipairs((solver:state())) do
    local name = self.names[i]
    stored.value[name] = value
    stored.mean[name], stored.square[name] = solver.trainer:moments(i)
  end
  storage.save(self.path, stored)
  self.due = core.clock() + (pretraining.options.checkpoint_seconds or DEFAULT_SECONDS)
end

return Checkpoint
