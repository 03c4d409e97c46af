-- The option `lengths`: batches of like length, cut to their longest row.
local Buckets = require "frm.optimize.buckets"
local frm = require "frm"
local t = require "support.test"

local bert = frm.bert.new({
  vocab_size = 12, hidden_size = 8, num_hidden_layers = 2, num_attention_heads = 2, intermediate_size = 8,
  max_position_embeddings = 16, initializer_range = 0.3, hidden_dropout_prob = 0, attention_probs_dropout_prob = 0,
}, { dtype = "f64", seed = 1 })

local function padded(lengths, width)
  local rng = frm.rng(2)
  local is_text = frm.range(width):le(frm.tensor(lengths):unsqueeze(2))
  local pieces = is_text:where(rng:integers({ #lengths, width }, 2, 12), 1)
  return frm.dataset { x = frm.stack({ pieces, is_text:astype "f64" }, 2), y = rng:integers({ #lengths }, 1, 2) }
end

local function fitted(data, options)
  local usual = { loss = "cross_entropy", optimizer = "sgd", rate = 0.05, steps = 6, quiet = true }
  local training = frm.training(bert:classifier(2, 3), data, frm.lists.merge(usual, options))
  repeat until training:advance()
  return training:model()
end

t.case("a row's length ends at its last piece", function()
  t.close(frm.bert.lengths(padded({ 3, 9, 1 }, 9).x), { 3, 9, 1 }, 0)
end)

for name, options in pairs {
  ERM = {},
  ["FRM's held weights"] = { risk = "frm", adapt = "f", refresh = 2 },
  ["the Kronecker metric"] = { risk = "frm", metric = "kronecker", refresh = 2 },
  ["a joint regularizer"] = { mode = "joint", regularizer = frm.regularizers.lp(), unlabelled = padded({ 4, 12 }, 12) },
} do
  t.case("cutting the padding changes no step of " .. name, function()
    local data = padded({ 3, 7, 5, 2, 7, 4 }, 12)
    local whole = fitted(data, options)(data.x)
    t.close(fitted(data, frm.lists.merge(options, { lengths = frm.bert.lengths }))(data.x), whole, 1e-8)
    t.between((whole - fitted(data, { steps = 1 })(data.x)):abs():max():item(), 1e-3, math.huge)
  end)
end

t.case("steps on batches of several widths are those worked out by hand", function()
  -- A model that reads how wide its batch is: its two batches have widths 2 and 5, and can come in either order.
  local widths = frm.model { params = { a = 0 }, forward = function(p, x) return p.a * (x * 0 + 1):sum(2, true) end }
  local data = frm.dataset { x = frm.tensor { 2, 5, 1, 4 }:unsqueeze(2):broadcast { 4, 6 }, y = { 1, 3, 1, 3 } }
  local fit = frm.fit(widths, data, {
    optimizer = "sgd", momentum = 0, rate = 0.01, batch = 2, steps = 2, lengths = function(x) return x:column(1) end,
  })
  local function step(a, width, y) return a - 0.01 * 2 * (a * width - y) * width end
  local found = fit.params.a:item()
  local short_first, long_first = step(step(0, 2, 1), 5, 3), step(step(0, 5, 3), 2, 1)
  t.close(math.min(math.abs(found - short_first), math.abs(found - long_first)), 0, 1e-12, 1)
end)

t.case("a pass takes each row once, in batches with little padding, and the next pass differs", function()
  local lengths = frm.rng(1):integers({ 400 }, 20, 100)
  local buckets = Buckets.new("test", function() return lengths end, frm.zeros { 400, 128 }, 8, frm.rng(1))
  local seen, places = {}, 0
  for step = 0, 49 do
    local rows, width = buckets:at(step)
    t.between(width, lengths:take(rows):max():item(), 100)
    table.insert(seen, rows)
    places = places + 8 * width
  end
  t.close(frm.concat(seen):sort(), frm.range(400), 0)
  t.between(places / lengths:sum():item(), 1, 1.06)
  t.equal(buckets:at(50):eq(seen[1]):min():item(), 0)
end)

t.case("lengths that cannot be are refused with the row", function()
  local data = padded({ 3, 7 }, 8)
  local function with(lengths, more)
    return function() fitted(data, frm.lists.merge(more or {}, { lengths = function() return lengths end })) end
  end
  t.fails(with { 3, 9 }, "9 for row 2", "from 1 to 8")
  t.fails(with { 2.5, 7 }, "2.5 for row 1")
  t.fails(with { 3 }, "1 number for 2 rows")
  t.fails(with(nil), "what lengths returns")
  t.fails(with({ 3, 7 }, { risk = "frm", adapt = "f", metric_gradient = true }), "metric_gradient")
end)

t.case("frm.in_parts gives each part to the function, and joins the results", function()
  t.close(frm.in_parts(frm.range(5), 2, function(part) return part - part:mean() end), { -0.5, 0.5, -0.5, 0.5, 0 }, 0)
  t.fails(function() frm.in_parts({ 1, 2 }, 1, function() end) end, "must return a tensor")
end)

t.finish()
