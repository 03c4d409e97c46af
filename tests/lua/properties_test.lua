-- What must hold for any input, tried on many random ones. Each failure names its seed.
local analysis_graph = require "frm.analysis.graph"
local frm = require "frm"
local Journal = require "frm.experiment.sweep.journal"
local origin = require "frm.experiment.sweep.origin"
local Parametric = require "frm.model.parametric"
local saved = require "frm.scene.saved"
local Session = require "frm.scene.session"
local shell = require "support.shell"
local t = require "support.test"

local function property(name, seeds, body)
  t.case(name, function()
    local folder = shell.folder()
    for seed = 1, seeds do
      math.randomseed(seed)
      local fine, problem = xpcall(body, debug.traceback, frm.rng(seed), folder)
      if not fine then error(("seed %d: %s"):format(seed, problem), 0) end
    end
  end)
end

local function pick(list)
  return list[math.random(#list)]
end

-- NaN equals NaN here, and the type counts.
local function identical(a, b)
  t.equal(a:dtype() .. table.concat(a:shape(), "x"), b:dtype() .. table.concat(b:shape(), "x"))
  t.equal((a:ne(b) * (a:eq(a) + b:eq(b))):sum():item(), 0)
end

local UNARY = { "abs", "sign", "floor", "sqrt", "exp", "log1p", "sin", "tanh", "sigmoid", "erf", "relu", "square" }
local function unsigned(a) return a:eq(0):where(0, a) end -- a compiled x + 0 keeps the sign of a zero
local BINARY = {
  frm.maximum, frm.minimum, frm.lt, frm.eq, function(a, b) return a + b end, function(a, b) return a - b end,
  function(a, b) return a * b end, function(a, b) return a:gt(0):where(a, b) end,
  function(a, b) return a / (type(b) == "number" and b or unsigned(b)) end, function(a, b) return unsigned(a) ^ b end,
}

-- Each chooses a function of two earlier values, given the shape of the first.
local STEPS = {
  function() return frm[pick(UNARY)], 1 end,
  function() return pick(BINARY), 2 end,
  function() return pick(BINARY), 2 end,
  function()
    local op, number, left = pick(BINARY), pick { 0, 1, -1, 2, 0.5 }, math.random(2) == 1
    return function(a) return left and op(frm.tensor(number, a:dtype()), a) or op(a, number) end, 1
  end,
  function(shape)
    local op, axis = frm[pick { "sum", "max", "mean" }], math.random(#shape)
    return function(a) return op(a, axis, true) end, 1
  end,
  function(shape)
    local axis = math.random(#shape)
    local first = math.random(shape[axis])
    return pick {
      function(a) return a:cumsum(axis) end, function(a) return a:slice(axis, first) end,
      function(a) return a:pad(axis, 1, 2) end, function(a) return a:take({ first, 1, first }, axis) end,
      function(a) return frm.concat({ a, -a }, axis) end, function(a) return a:transpose() end,
      function(a) return a:astype "f32" end, function(a) return a:astype "f64" end,
      function(a) return a:reshape { -1, shape[axis] } end,
    }, 1
  end,
  function() -- of small whole numbers, as a compiled product may add its terms in another order
    return function(a, b) return a:clip(-9, 9):floor():matmul(b:clip(-9, 9):floor():transpose()) end, 2
  end,
}

-- A function of the inputs that returns several of its values. Steps whose shapes do not fit are drawn again.
local function random_graph(inputs, length)
  local values, steps = { table.unpack(inputs) }, {}
  while #steps < length do
    local first = math.random(math.max(1, #values - 4), #values)
    local op, arity = pick(STEPS)(values[first]:shape())
    local step = { op, first, arity == 2 and math.random(#values) or nil }
    local fine, value = pcall(op, values[first], values[step[3]])
    if fine and value:size() <= 20000 then steps[#steps + 1], values[#values + 1] = step, value end
  end
  local kept = { #values, math.random(#values), math.random(#values) }
  return function(...)
    local own = { ... }
    for _, step in ipairs(steps) do own[#own + 1] = step[1](own[step[2]], own[step[3]]) end
    return own[kept[1]], own[kept[2]], own[kept[3]]
  end
end

property("a random graph gives the same values compiled and uncompiled, call after call", 1500, function(rng)
  local rows, columns, dtype = pick { 1, 3, 40 }, pick { 1, 2, 17, 130 }, pick { "f64", "f32" }
  local function draw()
    return { rng:normal({ rows, columns }, 0, 2, dtype), rng:normal({ 1, columns }, 0, 2, dtype),
      rng:uniform({ rows, 1 }, 0, 2, dtype) }
  end
  local plain = random_graph(draw(), math.random(25))
  local compiled = frm.compile(plain)
  for _ = 1, 2 do
    local inputs = draw()
    local expected = { plain(table.unpack(inputs)) }
    for i, value in ipairs { compiled(table.unpack(inputs)) } do identical(value, expected[i]) end
  end
end)

property("undamped linear FRM predicts the same after its inputs are shifted and rescaled", 200, function(rng)
  local inputs = math.random(5)
  local rows = inputs + math.random(3, 60)
  local x, at = rng:normal { rows, inputs }:exp(), rng:normal({ 7, inputs }, 0, 3)
  local y = (x * rng:normal({ rows, inputs }, 1, 0.5)):sum(2)
  local scale = 10 ^ rng:uniform({ inputs }, -6, 6) * rng:normal({ inputs }):sign()
  local shift = rng:normal({ inputs }, 0, 100)
  local function fit(own) return frm.fit(frm.linear(inputs), frm.dataset { x = own, y = y }, { risk = "frm" }) end
  local before, after = fit(x), fit((x + shift) * scale)
  t.equal(after.damping, 0)
  t.close(after:predict((at + shift) * scale), before:predict(at), 1e-9)
  t.close(after:deviation((at + shift) * scale), before:deviation(at), 1e-9)
  t.close(after.weights, before.weights, 1e-9)
end)

local function random_number()
  return string.unpack("d", string.pack("i8", math.random(0) & ~(1 << 62))) -- any bits, short of infinity
end

local function random_text()
  local letters = {}
  for i = 1, math.random(12) do
    letters[i] = pick { "a", "Z", "7", " ", '"', "'", "\\", ",", "=", "%", "/", "{", "é", "中", "😀" }
  end
  return table.concat(letters)
end

local function random_tensor(rng)
  local shape = {}
  for i = 1, math.random(0, 4) do shape[i] = math.random(0, 4) end
  local odd = pick { 1, 0 / 0, math.huge, -math.huge, 5e-324 }
  return rng:bernoulli(shape, 0.1):where(odd, 10 ^ rng:normal(shape, 0, 20)):astype(pick { "f64", "f32" })
end

property("tensors and sets of them load back equal", 200, function(rng, folder)
  local one, set = random_tensor(rng), {}
  identical(frm.load(frm.save(folder .. "/one.npy", one)), one)
  for _ = 1, math.random(5) do set[random_text()] = random_tensor(rng) end
  local loaded = frm.load(frm.save(folder .. "/set.safetensors", set))
  for name, value in pairs(set) do identical(loaded[name], value) end
  for name in pairs(loaded) do assert(set[name], name) end
end)

property("networks and BERTs load back as the same functions", 10, function(rng, folder)
  local widths = { 3, math.random(9), math.random(9), dtype = pick { "f64", "f32" } }
  local network, x = frm.nn.mlp(widths), rng:normal { 4, 3 }
  identical(frm.nn.mlp(widths):load(frm.save(folder .. "/mlp.safetensors", network))(x), network(x))

  local texts = { random_text() .. "a", random_text() .. "b" }
  local bert = frm.bert.new(
    { hidden_size = 4 * math.random(3), num_attention_heads = 2, num_hidden_layers = math.random(2),
      intermediate_size = math.random(9), max_position_embeddings = 40 },
    { tokenizer = frm.bert.vocabulary(texts), seed = rng })
  local again = frm.bert.load(bert:save(folder .. "/bert"))
  identical(again.encoder(again.tokenizer:encode(texts)), bert.encoder(bert.tokenizer:encode(texts)))
end)

property("a random model, saved as its graph, is the same function", 300, function(rng)
  local x, theta = rng:normal { 5, 3 }, rng:normal { 1, 3 }
  local graph = random_graph({ x:slice(1, 1, 1), theta }, math.random(12))
  local model = frm.model { params = { theta = theta }, forward = function(p, rows)
    return frm.per_row(function(row)
      return graph(row:unsqueeze(1), p.theta):astype("f64"):sum():reshape { 1 }
    end)(rows)
  end }
  local nodes = frm.json.decode(frm.json.encode(analysis_graph.record(Parametric.new("test", model), 3)))
  identical(analysis_graph.model(nodes, theta:flatten())(x), model(x))
end)

property("a journal gives back every trial", 50, function(_, folder)
  origin.journal = folder
  local name, fingerprint, results = random_text(), ("%x"):format(math.random(1 << 40)), {}
  local identity = { fingerprint = fingerprint, build = "1" }
  local journal = Journal.new(name, identity)
  for i = 1, math.random(9) do
    results[i .. random_text()] = { number = random_number(), text = random_text() .. "\n " .. i, list = { i, 0.5 } }
  end
  for key, result in pairs(results) do journal:append(key, result) end
  local read = Journal.new(name, identity):read().results
  for key, result in pairs(results) do
    t.equal(read[key].number, result.number)
    t.equal(read[key].text, result.text)
    t.close(read[key].list, result.list, 0)
  end
end)

local scene = frm.scene {
  name = "house", panes = { { name = "empty", draw = function() return frm.figure {} end } },
  knobs = { { name = "number", default = 0.5 }, { name = "text", default = "" }, { name = "flag", default = false } },
}

property("a state gives back every knob", 100, function(_, folder)
  local values = { number = random_number(), text = random_text(), flag = pick { true, false } }
  local session = Session.new(scene, {}, math.random(1 << 40))
  for name, value in pairs(values) do session:set(name, value) end
  local path = folder .. "/state.json"
  require("frm.core").write_file(path, saved.encode(session, "house"))
  local opening = saved.resolve(path, { operands = {}, seed = 1 })
  local again = Session.new(scene, opening.words, opening.seed)
  t.equal(again.seed, session.seed)
  for name, value in pairs(values) do t.equal(again.values[name], value) end
end)

t.finish()
os.exit(0) -- or the scene above would be run
