-- Small models that between them meet their parameters in every way that risk/uses.lua knows, and in some others.
local frm = require "frm"

local nn = frm.nn
local rng = frm.rng(3)
local ROWS = 6

local function normal(...) return rng:normal({ ... }, 0, 0.6) end
local function model(params, forward) return frm.model { params = params, forward = forward } end
local function items(length, count) return rng:integers({ ROWS, length }, 1, count) end

local function attention(p, x)
  local states = p.words:take(x) + p.places
  local shares = states:matmul(p.query):matmul(states:matmul(p.key):transpose()):softmax()
  states = states + shares:matmul(states:matmul(p.value) + p.offset)
  states = (states - states:mean(-1, true)) / (states:var(-1, true) + 1):sqrt() * p.gain + p.shift
  return states:mean(2):matmul(p.head)
end

local function recurrent(p, x)
  local state = frm.ones { #x, 20 }
  for place = 1, 2 do
    state = (x:slice(2, place, place):matmul(p.input) + state:matmul(p.own:transpose()) / 4 + p.bias):tanh()
  end
  return state:slice(2, 1, 2)
end

local function own_convolution(p, x)
  local patches = x:take({ { 1, 2 }, { 2, 3 }, { 3, 4 } }, 2):reshape { #x, 3, -1 }
  return (patches:matmul(p.weight) + p.bias):tanh():mean(2):slice(2, 1, 2)
end

local function pooled(x) return x:tanh():mean { 2, 3 }:slice(2, 1, 2) end

-- Each has two outputs.
return {
  { name = "dense layers", x = normal(ROWS, 3), model = nn.mlp { 3, 9, 8, 2, seed = 1 } },
  { name = "a layer cut into stretches", x = normal(ROWS, 300), model = nn.mlp { 300, 2, 2, seed = 1 } },
  {
    name = "convolutions at many places", x = normal(ROWS, 6, 5, 2),
    model = nn.sequential { nn.conv(2, 3, 3, { seed = 1 }), frm.tanh, nn.conv(3, 2, 2, { seed = 2 }), pooled },
  },
  {
    name = "a wide convolution at few places", x = normal(ROWS, 3, 4, 15),
    model = nn.sequential { nn.conv(15, 6, 3, { stride = 2, seed = 1 }), pooled },
  },
  {
    name = "a gather and a product", x = normal(ROWS, 4, 12),
    model = model({ weight = normal(24, 16) / 3, bias = normal(16) }, own_convolution),
  },
  {
    name = "embeddings, attention and normalization", x = items(3, 40),
    model = model({
      words = normal(40, 4), places = normal(3, 4), query = normal(4, 4), key = normal(4, 4), value = normal(4, 4),
      offset = normal(4), gain = normal(4), shift = normal(4), head = normal(4, 2),
    }, attention),
  },
  {
    name = "shared and transposed weights", x = normal(ROWS, 2),
    model = model({ input = normal(1, 20), own = normal(20, 20), bias = normal(20) }, recurrent),
  },
  {
    name = "an embedding that also decodes", x = items(2, 30),
    model = model({ words = normal(30, 3), unused = normal(2) }, function(p, x)
      return p.words:take(x):sum(2):matmul(p.words:transpose()):slice(2, 1, 2)
    end),
  },
}
