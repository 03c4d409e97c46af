-- Random formulas in two parameters and a datum, with a plain Lua evaluation that owes nothing to the engine.
local frm = require "frm"

local formulas = {}

local function relu(u) return u <= 0 and 0 or u end
local function greater(u, v) return (u > v or u ~= u) and u or v end
local function tanh(u) return 1 - 2 / (math.exp(2 * u) + 1) end

-- `edge` is the argument at whose 0 the slope is infinite, and `kink` is 0 where the slope jumps.
local OPERATIONS = {
  { "(%s + %s)", plain = function(u, v) return u + v end, is_sum = true },
  { "(%s - %s)", plain = function(u, v) return u - v end, is_sum = true },
  { "(%s * %s)", plain = function(u, v) return u * v end },
  { "(%s * %s)", plain = function(u, v) return u * v end },
  { "(%s / %s)", plain = function(u, v) return u / v end, edge = 2 },
  { "(%s ^ %s)", plain = function(u, v) return u ^ v end, edge = 1, is_power = true },
  { "(%s ^ 2)", plain = function(u) return u * u end },
  { "frm.sqrt(%s)", plain = math.sqrt, edge = 1 },
  { "frm.log(%s)", plain = math.log, edge = 1 },
  { "frm.exp(%s)", plain = math.exp },
  { "frm.exp(-%s)", plain = function(u) return math.exp(-u) end },
  { "(1 / (1 + frm.exp(%s)))", plain = function(u) return 1 / (1 + math.exp(u)) end, inner = math.exp },
  { "frm.tanh(%s)", plain = tanh },
  { "frm.atan(%s)", plain = math.atan },
  { "frm.cos(%s)", plain = math.cos },
  { "frm.abs(%s)", plain = math.abs, kink = function(u) return u end },
  { "frm.relu(%s)", plain = relu, kink = function(u) return u end },
  { "frm.maximum(%s, %s)", plain = greater, kink = function(u, v) return u - v end },
  { "frm.where(frm.gt(x, 0), %s, %s)", chooses = true },
}
local LEAVES = { "a", "a", "b", "x", "x" }

function formulas.pick(rng, list)
  return list[math.tointeger(rng:integers({}, 1, #list):item())]
end

function formulas.random(rng, depth)
  if depth == 0 or rng:uniform():item() < 0.15 then
    local name = formulas.pick(rng, LEAVES)
    return { name = name, text = name }
  end
  local operation = formulas.pick(rng, OPERATIONS)
  local node = { operation = operation }
  local texts = {}
  for _ in operation[1]:gmatch "%%s" do
    table.insert(node, formulas.random(rng, depth - 1))
    table.insert(texts, node[#node].text)
  end
  node.text = operation[1]:format(table.unpack(texts))
  return node
end

-- A function of the tensors a, b and x.
function formulas.traceable(node)
  return assert(load("local frm = ... return function(a, b, x) return " .. node.text .. " end"))(frm)
end

local function note(seen, value)
  local size = math.abs(value)
  if size ~= size then seen.undefined = true end
  if size == math.huge then seen.overflow = true end
  if size < math.huge then seen.greatest = math.max(seen.greatest, size) end
  if size > 0 then seen.least = math.min(seen.least, size) end
end

-- `seen` gets the values at edges and kinks in the order met, and what else happened on the way.
local function evaluate(node, at, seen)
  if node.name then return at[node.name] end
  local operation = node.operation
  if operation.chooses then return evaluate(node[at.x > 0 and 1 or 2], at, seen) end
  local arguments = {}
  for i, child in ipairs(node) do arguments[i] = evaluate(child, at, seen) end
  if operation.edge then table.insert(seen.edges, arguments[operation.edge]) end
  if operation.kink then table.insert(seen.kinks, operation.kink(table.unpack(arguments))) end
  local value = operation.plain(table.unpack(arguments))
  if operation.inner then note(seen, operation.inner(arguments[1])) end
  note(seen, value)
  if operation.is_power and arguments[1] < 0 then seen.undefined = true end
  if operation.is_sum and value == 0 and arguments[1] ~= 0 then seen.cancels = true end
  return value
end

function formulas.evaluate(node, at)
  local seen = { edges = {}, kinks = {}, greatest = 0, least = 1 }
  return evaluate(node, at, seen), seen
end

return formulas
