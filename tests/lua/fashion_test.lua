-- The fashion scene's live run. It needs no files, since drawn digits stand in for the clothes.
local catalogue = require "frm.data.catalogue"
local experiment = require "support.experiment"
local frm = require "frm"
local t = require "support.test"

catalogue.locate = function() return nil end

local session = experiment.open("fashion", "width=128")
local run, defined = session.run, session.scene

local function draw(name)
  for _, pane in ipairs(defined.panes) do
    if pane.name == name then return session:draw(pane) end
  end
end

t.case("without the pictures it says how to get them, and reports no result", function()
  t.contains(defined.caption(run), "drawn digits", "frmlab data fashion")
  t.contains(draw("gain")[1].text, "frmlab data fashion")
  t.equal(defined.work(run), true)
  for _, field in ipairs { "results", "report", "claims" } do
    t.fails(function() defined[field](run) end, "frmlab data fashion")
  end
end)

t.case("the auto-encoder learns to rebuild, and both arms learn the classes", function()
  local _, before = run.live:pixel_errors(0.2)
  t.equal(run.live:accuracy "regularized", nil)
  repeat session:step() until run.finished
  local noisy, after = run.live:pixel_errors(0.2)
  t.close(noisy, 0.2, 0.01)
  t.between(after, 0, before / 2)
  for _, arm in ipairs(frm.experiment.arms.NAMES) do t.between(run.live:accuracy(arm), 60, 100) end
end)

t.case("the answers under the pictures add up to each arm's accuracy", function()
  local right = { text = 0, erm = 0, accent = 0 } -- by the colour of the words
  for page = 1, defined.knobs.page.max do
    session:set("page", page)
    local truths = {}
    for _, layer in ipairs(draw "answers") do
      if layer.kind == "text" then
        local column = layer.x:item()
        truths[column] = truths[column] or layer.text
        if layer.text == truths[column] then right[layer.color] = right[layer.color] + 1 end
      end
    end
  end
  t.equal(right.text, #run.live.unseen)
  t.close(100 * right.erm / right.text, run.live:accuracy "end_to_end", 1e-6)
  t.close(100 * right.accent / right.text, run.live:accuracy "regularized", 1e-6)
end)

t.finish()
