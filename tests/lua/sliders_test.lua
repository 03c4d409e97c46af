-- Knobs that depend on other knobs, and the curve scene's sliders, which are made of them.
local experiment = require "support.experiment"
local frm = require "frm"
local scene = require "frm.scene"
local Session = require "frm.scene.session"
local shell = require "support.shell"
local t = require "support.test"
local view = require "frm.explorer.view"

local function defined(knobs)
  local made = frm.scene { name = "test", knobs = knobs }
  scene.latest = nil -- or frmlab would go on to run it, as the test's own
  return made
end

local function polynomial(...)
  local function coefficients(values)
    local sliders = {}
    for power = 0, values.degree do sliders[power + 1] = { name = "c" .. power, default = 1.0, min = -5, max = 5 } end
    return sliders
  end
  return Session.new(defined {
    { name = "degree", default = 1 },
    { name = "terms", default = "", sliders = coefficients, follows = { "degree" } },
  }, { ... }, 1)
end

local function on_screen(session)
  return table.concat(frm.lists.map(view.shown_knobs(session), function(knob)
    return ("%s=%s"):format(knob.name, session:value(knob))
  end), " ")
end

t.case("sliders come and go with another knob, and one undo takes back both", function()
  local session = polynomial()
  session:set("terms.c1", -2.5)
  t.equal(session.values.terms, "c0=1,c1=-2.5")
  session:set("degree", 2)
  t.equal(on_screen(session), "degree=2 terms.c0=1.0 terms.c1=1.0 terms.c2=1.0")
  session:undo()
  t.equal(on_screen(session), "degree=1 terms.c0=1 terms.c1=-2.5")
  session:undo()
  t.equal(session.values.terms, "")
end)

t.case("a command line sets both knobs in either order, and a run reads its sliders", function()
  local session = polynomial("terms=c2=40", "degree=2")
  session:start()
  t.close({ session.run:slider("terms", "c0"), session.run:slider("terms", "c2") }, { 1, 40 })
  t.fails(function() session.run:slider("terms", "c3") end, "no slider called c3")
end)

t.case("mistakes are named, and change nothing", function()
  local session = polynomial()
  t.fails(function() session:set("terms.c1", "much") end, "c1 takes a number, not 'much'")
  t.fails(function() session:set("terms.c7", 1) end, "unknown knob 'terms.c7'")
  t.equal(session:undo(), false)
  t.fails(function() defined { { name = "a", default = 1, follows = { "b" } } } end, "follows 'b'")
  t.fails(function() defined { { name = "a", default = 1, sliders = print } } end, "its default must be text")
end)

t.case("a slider moves the true curve, and the command line that it makes repeats the run", function()
  local session = experiment.open("curve", "parameter_noise=0", "seeds=20")
  session:set("model", "a * x ^ b")
  session:set("start.a", 3)
  session:set("start.b", 0.5)
  session:play()
  t.close(session.run.truth.y, 3 * session.run.truth.x:sqrt(), 1e-9)
  local repeated = frm.json.decode((shell.succeed("run", "curve", "--json", table.unpack(session:changed_knobs()))))
  t.equal(repeated.knobs.start, "a=3,b=0.5")
  t.close(repeated.results.frm.params.b, session.run.fits.frm.params.b, 1e-12)
end)

t.case("a built-in shape has sliders, whose ends hold still until a typed value passes them", function()
  local session = experiment.open "curve"
  local function end_of_a()
    for _, knob in ipairs(view.shown_knobs(session)) do
      if knob.name == "start.a" then return knob.max end
    end
  end
  local first = end_of_a()
  session:set("start.a", 0.4)
  t.equal(session.values.start, "a=0.4,b=1.2,c=1")
  t.equal(end_of_a(), first)
  session:set("start.a", 700)
  t.between(end_of_a(), 700, 5000)
  session:set("shape", "network")
  t.equal(end_of_a(), nil)
  session:start()
end)

t.case("the curve lesson's task takes a hump of any height, and no curve that only rises or falls", function()
  for formula, has_hump in pairs { ["a*x*exp(-b*x)"] = true, ["a*exp(-b*x)"] = false, ["a*x"] = false } do
    local session = experiment.open("curve", "model=" .. formula, "seeds=20")
    t.equal(session.scene.lesson[5].task.done(session.run), has_hump)
  end
end)

t.finish()
