local frm = require "frm"
local core = require "frm.core"
local modules = require "frm.base.modules"
local shell = require "support.shell"
local t = require "support.test"

t.case("a model counts and names the values of its parameters", function()
  local net = frm.nn.mlp { 2, 3, 1 }
  t.equal(net:size(), 2 * 3 + 3 + 3 + 1)
  t.equal(net:label(3), "1.bias[3]")
  t.equal(net:label(4), "1.weight[1]")
  t.equal(net:label(10), "2.bias")
  t.fails(function() net:label(14) end, "13 parameter values", "position 14", "model_test.lua:")
  t.equal(frm.nn.flatten():size(), 0)
  local named = frm.model { params = { w = { 1, 2 } }, forward = function(p, x) return x * p.w end,
    labels = { "area", "age" } }
  t.equal(named:label(2), "age")
end)

t.case("every built-in regularizer is a file that needs only the public frm", function()
  local folder = core.root .. "/lua/frm/regularize/builtin/"
  local found = {}
  local function require_only_frm(name)
    t.equal(name, "frm")
    return frm
  end
  for _, name in ipairs(core.list_folder(folder)) do
    if name ~= "init.lua" then
      local environment = setmetatable({ require = require_only_frm }, { __index = _G })
      found = frm.lists.merge(found, assert(load(shell.read(folder .. name), name, "t", environment))())
    end
  end
  t.equal(table.concat(frm.lists.keys(found), " "), table.concat(frm.lists.keys(frm.regularizers), " "))
  local loss = found.autoencoder(frm.linear(1, 2)):evaluate(frm.linear(2), { { 3, 4 }, { 0, 0 } })
  t.close(loss, 12.5)
end)

t.case("a new file in a gathered folder needs no entry in a list, and may not hide another's function", function()
  local root, path = core.root, package.path
  t.after(function() core.root, package.path = root, path end)
  core.root = shell.folder()
  package.path = core.root .. "/lua/?.lua;" .. path
  local folder = core.root .. "/lua/mine"
  core.make_folder(folder)
  core.write_file(folder .. "/a.lua", "return { one = 1 }")
  core.write_file(folder .. "/b.lua", "return { two = 2 }")
  core.write_file(folder .. "/b.lua~", "an editor's backup")
  t.equal(frm.json.encode(modules.gather "mine"), frm.json.encode { one = 1, two = 2 })
  core.write_file(folder .. "/c.lua", "return { one = 3 }")
  t.fails(function() modules.gather "mine" end, "a.lua and c.lua both define one")
end)

t.case("a user's function checks its options as the library's do", function()
  local rules = { rate = "positive!", norm = { "l1", "l2" } }
  t.equal(frm.check_options("shrink", { rate = 2 }, rules).rate, 2)
  t.fails(function() frm.check_options("shrink", { rate = 2, nrom = "l1" }, rules) end, "shrink", "did you mean 'norm'")
  t.fails(function() frm.check_options("shrink", nil, rules) end, "rate is missing")
  t.fails(function() frm.check_value("shrink", "n", 1, "cuont") end, "did you mean 'count'")
end)

t.case("an argument too many is an error, in functions and methods, in Lua and in C", function()
  local x = frm.tensor { { 1, 2 }, { 2, 5 } }
  local path = shell.folder() .. "/wide.svg"
  t.fails(function() frm.figure({}):save(path, {}, 900) end, "model_test.lua:",
    "save takes at most 2 arguments, but was given 3")
  t.equal(core.path_kind(path), nil)
  t.fails(function() return x:size(1) end, "size takes no arguments, but was given 1")
  t.fails(function() return frm.log(x, 10) end, "log takes at most 1 argument")
  t.fails(function() return frm.maximum(x, x, x) end, "at most 2 arguments")
  t.fails(function() return frm.exp(x, { dtype = "f32" }) end, "at most 1 argument")
  t.fails(function() return frm.linear(1)({ 1 }, nil, 3) end, "at most")
  t.fails(function() frm.plot(frm.dataset { x = x, y = { 1, 2 } }, x) end, "only a table of options")
  t.fails(function() return x:reshape({ 4 }, 1) end, "nothing after it")
  t.fails(function() return frm.lists.merge({}, nil, { a = 1 }) end, "argument 2 is missing")
  t.close(frm.exp(0, nil), 1)
end)

t.case("no public function of a fixed number of arguments takes twelve", function()
  local reference = require "frm.explorer.reference"
  local receivers = { model = frm.linear(1), rng = frm.rng(), figure = frm.figure {} }
  local tried = 0
  for _, entry in ipairs(reference.entries()) do
    local is_method = entry.name:find ":"
    local first = is_method and receivers[entry.section] or not is_method and 1
    if first and not entry.parameters:find "%.%.%." then
      local fine, problem = pcall(reference.lookup(entry.name), first, table.unpack(frm.range(11):totable()))
      assert(not fine and problem:find "but was given 12", entry.name)
      tried = tried + 1
    end
  end
  t.between(tried, 180, math.huge)
end)

t.case("callbacks and operators are not held to that", function()
  t.close(frm.lists.map({ 0, 1 }, frm.exp)[2], math.exp(1))
  t.close(frm.lists.map({ -1, 2 }, frm.relu)[1], 0)
  for _, layer in ipairs { frm.tanh, frm.relu } do t.close(layer(frm.tensor(0), frm.rng()), 0) end
  t.close(-frm.tensor(2), -2)
  t.equal(#frm.dataset { x = { 1, 2 }, y = { 1, 2 } }, 2)
end)

t.case("a local at the prompt is one variable for the functions of its line and for later lines", function()
  local _, output, errors = shell.run(table.concat({
    "local b = 2; function g() b = b + 1 end", "g()", "b", "b = 10", "g()", "b, _G.b",
    "local b = 0", "g()", "b", "local k <const> = 7", "k", "local e; function set() e = 'set' end", "set()", "e",
    "do local hidden = 1 end", "hidden",
  }, "\n"), shell.frmlab, "repl")
  t.equal(errors .. output, "3\n11\t11\n0\n7\nset\nnil\n")
end)

t.finish()
