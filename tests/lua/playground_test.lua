-- The playground: its data, its two methods, and what it says when a setting cannot work.
local experiment = require "support.experiment"
local frm = require "frm"
local lesson = require "frm.scene.lesson"
local shell = require "support.shell"
local t = require "support.test"

local COMBINATIONS = tonumber(os.getenv "COMBINATIONS") or 24

local function played(...)
  local session = experiment.open("playground", "draws=0", "steps=100", ...)
  session:play()
  return session, session.run
end

local function caption(session)
  return session.scene.caption(session.run)
end

local function draw_all(session)
  for _, pane in ipairs(session.scene.panes) do assert(#session:draw(pane) > 0, pane.name .. " is empty") end
end

local function line_of(lane)
  local heights = lane.learner:predict(frm.tensor { { 0 }, { 1 } }):flatten()
  return frm.stack { heights[1], heights[2] - heights[1] }
end

t.case("on a line, the two methods end at least squares and at weights of 1 over the leverage", function()
  local _, run = played("data=line", "layers=0", "steps=600")
  local design = frm.concat({ frm.ones { #run.data, 1 }, run.data.x }, 2)
  local leverages = (design:matmul(design:transpose():matmul(design):inv()) * design):sum(2, true)
  local roots = 1 / leverages:sqrt()
  t.close(line_of(run.erm), frm.lstsq(design, run.data.y):flatten(), 1e-5)
  t.close(line_of(run.rival), frm.lstsq(design * roots, run.data.y * roots):flatten(), 1e-5)
  t.close(run.rival.learner:weights(), roots:square() / roots:square():mean(), 1e-8)
end)

t.case("where FRM's weights are all equal, it takes exactly ERM's steps, with a regularizer too", function()
  local _, run = played("data=my-curve", "layers=0", "optimizer=sgd", "regularizer=smooth", "rate=0.002",
    "edits=1:-1:0,2:-1:1,3:1:2,4:1:-2")
  t.close(run.rival.train, run.erm.train, 1e-9)
  assert(run.erm.train[1] > run.erm.train[#run.erm.train])
end)

t.case("each kind of noise changes only what it names", function()
  local function sample(...) return experiment.open("playground", "draws=0", "points=500", ...).run.data end
  local clean = sample "noise=0"
  local function changed_labels(data) return data.y:ne(clean.y):mean():item() end
  t.close(clean.y, clean.x:norm(2, true):gt(1.6) + 1)
  local relabelled, moved = sample("noise_in=outputs", "noise=0.4"), sample("noise_in=inputs", "noise=0.4")
  t.close(relabelled.x, clean.x)
  t.between(changed_labels(relabelled), 0.15, 0.25)
  t.equal(changed_labels(moved), 0)
  t.between((moved.x - clean.x):std():item(), 0.37, 0.43)
  local own = sample("noise_in=parameters", "noise=0.4")
  local distance = (clean.x:norm(2, true) - 1.6):abs()
  local is_changed = own.y:ne(clean.y)
  assert((distance * is_changed):sum():item() / is_changed:sum():item() < distance:mean():item())
end)

t.case("the mouse adds a point of the chosen class, drags it and deletes it, and undo follows", function()
  local session = experiment.open("playground", "data=my-points", "class=3")
  local function mouse(action, x, y)
    session.scene.panes[2].point(session.run, { action = action, x = x, y = y, width = 0.2, height = 0.4 })
    session:start()
  end
  mouse("press", 0, -2.5)
  session:set("class", 1)
  mouse("drag", 0.5, -2.5)
  t.equal(session.values.edits, "-1:0.5:-2.5:3")
  session:play()
  t.equal(session.run.rival.learner:predict(frm.tensor { { 0.5, -2.5 } }):argmax(2):item(), 3)
  mouse("right-press", 0.5, -2.5)
  t.equal(#session.run.data, 4)
  session:undo()
  t.equal(session.values.edits, "-1:0.5:-2.5:3")
  session:set("data", "wave")
  t.equal(session.values.edits, "")
end)

local function table_of(rows, header, row_text)
  local lines = { header }
  for i = 1, rows do lines[i + 1] = row_text(i) end
  return "file=" .. shell.write("table.csv", table.concat(lines, "\n") .. "\n")
end

t.case("a table is fitted in its own units, and its test rows are never trained on", function()
  local file = table_of(50, "year,price", function(i) return ("%d,%d"):format(1970 + i, 5000 * i + 70000) end)
  local _, run = played(file, "y=price", "layers=0", "steps=600")
  t.close(run.rival.learner:predict(frm.tensor { { 2000 } }):item(), 220000, 1e-4)
  t.equal(#run.data + #run.test, 50)
  t.equal(run.data.x:eq(run.test.x:transpose()):sum():item(), 0)
end)

t.case("a table of two inputs has classes, which keep their names", function()
  local file = table_of(40, "age,pulse,ill", function(i) return ("%d,%d,%d"):format(i, 60 + i % 2 * 40, i % 2 * 7) end)
  local session, run = played(file, "x=age, pulse", "y=ill")
  t.equal(run.erm.test[#run.erm.test], 0)
  t.equal(table.concat(require("frm.figure.layer").labels { session:draw(session.scene.panes[1]) }, ","), "ill 0,ill 7")
  t.fails(function() played(file, "x=pulse,ill", "y=age") end, "2 to 5 classes", "'age' has 40 different values")
  t.fails(function() played("file=scenes/data/sacramento.csv", "y=price") end, "at most 2 inputs")
end)

t.case("divergence and a risk that cannot run are said in words, while the other method goes on", function()
  local session = played("data=wave", "activation=relu", "optimizer=sgd", "rate=10", "draws=3")
  t.contains(caption(session), "diverged", "Lower the rate")
  t.contains(session.scene.report(session.run), "ERM diverged on 3")
  t.equal(session.scene.results(session.run).erm.test, nil)
  draw_all(session)
  session = played "risk=adaptive"
  t.contains(caption(session), "Adaptive FRM fits curves")
  t.equal(session.run.erm.learner.steps, 100)
  t.contains(caption((played("layers=0", "regularizer=autoencoder", "data=blobs"))), "switched off")
end)

t.case("over many draws of a line, FRM is better where the slope varies, with any number of jobs", function()
  local function draws(jobs)
    local words = { "run", "playground", "data=line", "layers=0", "noise=0.5", "steps=200", "--json", "--jobs", jobs }
    return frm.json.decode((shell.succeed(table.unpack(words)))).results.draws
  end
  local alone = draws "1"
  t.equal(alone.wins.erm + alone.wins.rival, 20)
  assert(alone.gain.low > 0)
  t.close(draws("2").errors.rival, alone.errors.rival, 1e-12)
end)

t.case("each step of the two lessons still has its words after the student has turned other knobs", function()
  for _, words in ipairs {
    { "playground", "data=my-curve" }, { "playground", "risk=adaptive", "layers=0" },
    { "curve", "model=k * x" }, { "curve", "file=scenes/data/engel.csv", "y=foodexp", "model=k * x" },
  } do
    local session = experiment.open(table.unpack(words))
    while not session.run.finished do session:step() end
    for place in ipairs(session.scene.lesson) do
      session.place = place
      session.reply = { revealed = true, changes = session.changes }
      local said = lesson.words(session)
      assert(not (said.text .. (said.because or "")):lower():find "%f[%a]nan%f[%A]", said.text)
    end
  end
end)

local SAMPLED = {
  noise = { 0, 0.2, 1 }, points = { 10, 40, 150 }, layers = { 0, 1, 2, 3 }, units = { 1, 3, 8 },
  strength = { 0.01, 1, 100 }, unlabelled = { 20, 200 }, rate = { 0.001, 0.05, 1, 10 },
}

t.case("a seeded sample of settings either gives finite errors or says why not", function()
  local knobs = experiment.open("playground", "draws=0").scene.knobs
  local rng = frm.rng(17)
  for _ = 1, COMBINATIONS do
    local words = {}
    for _, knob in ipairs(knobs) do
      local choices = knob.choices or SAMPLED[knob.name]
      if choices then
        table.insert(words, knob.name .. "=" .. choices[math.floor(rng:uniform():item() * #choices) + 1])
      end
    end
    local fine, problem = pcall(function()
      local session = played(table.unpack(words))
      draw_all(session)
      local results = session.scene.results(session.run)
      for _, side in ipairs { results.erm, results.rival } do
        local has_worked = side.steps == 100 and side.train and side.train < math.huge
        local reason = side.diverged and "diverged" or side.refusal
        assert(has_worked or reason and caption(session):find(reason, 1, true), "no reason is given")
      end
    end)
    assert(fine, ("%s: %s"):format(table.concat(words, " "), problem))
  end
end)

t.finish()
