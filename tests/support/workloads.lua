-- Small pieces of work for tests/unit/allocation_test.c. Each takes a folder, and returns its results as text.
local core = require "frm.core"
local frm = require "frm"

local workloads = {}

local function rows()
  local x = frm.rng(1):uniform({ 12, 2 }, 1, 3)
  return frm.dataset { x = x, y = x:sum(2) + x:column(1):flatten():sin() }
end

local function fitted(model, options)
  options.quiet, options.seed = true, 1
  local fit = frm.fit(model, rows(), options)
  return frm.json.encode { fit.value, fit:predict { { 1, 2 } } }
end

function workloads.tensors()
  local x = frm.rng(1):normal { 4, 3 }
  local square = x:transpose():matmul(x)
  return frm.json.encode {
    x:sort(1), x:cumsum(2):astype "f32", x:take { 2, 1 }, frm.concat { x, x }:argmax(), square:inv(), square:logdet(),
    (square:eigh()), (x:lstsq(x:column(1))), frm.rng(1):permutation(5),
    frm.per_row(frm.hessian(function(v) return v:logsumexp() * v[1] end))(x),
  }
end

function workloads.maps()
  local x = frm.rng(1):normal { 8, 3 }
  return frm.json.encode { frm.space.tsne(x, { steps = 5, perplexity = 2 }), (frm.space.isomap(x, { neighbours = 2 })) }
end

function workloads.adaptive()
  return fitted(frm.linear(2), { risk = "adaptive" })
end

function workloads.categories()
  local towns = frm.range(6):unsqueeze(2) / 2
  local x = frm.concat({ towns:floor(), (towns / 2):floor(), towns }, 2)
  local options = { intercept = true, levels = { 4, 2, 0 }, standard_errors = true }
  return frm.json.encode { core.regress(x, towns:sin(), options).standard_errors, (frm.eye(12):lstsq(frm.range(12))) }
end

function workloads.network()
  return fitted(frm.nn.mlp { 2, 3, 1, seed = 1 }, { risk = "frm", steps = 2, batch = 6, damping = 0.1 })
end

function workloads.files(folder)
  core.write_file(folder .. "/table.csv", 'Sales\n\nx;kind;y\n1,5;a;2\n2,5;b;"3"\nNA;a;1\n4;b;9\n5;a;7\n')
  local data = frm.data.csv(folder .. "/table.csv", { y = "y", quiet = true })
  local sheet = frm.data.csv(core.root .. "/tests/lua/workbooks/libreoffice.xlsx",
    { y = "price", x = "zone", weights = "share", time = "day", quiet = true })
  return frm.json.encode {
    sheet.time, data.x, frm.load(frm.save(folder .. "/x.npy", data.x)), frm.json.decode '{"a": [1, "b"]}',
    frm.load(frm.save(folder .. "/set.safetensors", { x = data.x, y = data.y })),
    frm.bert.vocabulary({ "a small café" }):split "A café",
  }
end

function workloads.figures()
  local figure = frm.figure {
    title = "All kinds", { kind = "line", x = { 1, 2 }, y = { 3, 4 }, label = "a line" },
    { kind = "contour", x = { 1, 2 }, y = { 3, 4 }, z = frm.eye(2), levels = { 0.5 } },
    { kind = "image", x = { 1, 2 }, y = { 3, 4 }, z = frm.eye(2) }, { kind = "text", x = 1, y = 3, text = "here" },
  }
  return core.figure_text({ figure }, { width = 40, height = 10 }) .. core.gnuplot_script({ figure }, nil, "svg")
end

return workloads
