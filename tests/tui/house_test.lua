-- The house scene, on generated houses and on a table.
local lesson = require "house.lesson"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local FEW_DRAWS = { "house", "seeds=20" }
local SACRAMENTO = {
  "house", "file=" .. Terminal.path "scenes/data/sacramento.csv", "x=sqft", "y=price", "seeds=20", "--speed", "16",
}

Terminal.case("it opens on the houses, descends to both fits and compares many draws", {}, function(screen)
  screen:shows("house: What if every house", "Data", "Parameter space", "Training", "Knobs", "■ ERM", "▲ FRM")
  screen:shows("done", "1,000 draws: FRM wins")
  t.between(tonumber(screen:matches "1,000 draws: FRM wins (%d+)%%"), 62, 74)
  t.close(tonumber(screen:value_of "descents.frm:params().slope"), tonumber(screen:value_of "fit.params.slope:item()"),
    1e-3)
  screen:press("d"):shows("Many draws", "ERM wins", "95%:"):hides "Training"
end)

Terminal.case("at 80x24 the parameter space names the start and each minimum", { columns = 80, rows = 24, "house",
  "seeds=10", "--speed", "16" }, function(screen)
  screen:shows("done", "start"):hides "a house"
  local lines = {}
  for line in screen:text():gmatch "[^\n]+" do lines[#lines + 1] = line end
  t.contains(table.concat(lines, "\n", 4, 10), "ERM", "FRM") -- below the legends
  local start_column, start_row = screen:locate "start"
  local end_column, end_row = screen:locate "■ERM"
  t.equal(start_column < end_column and start_row > end_row, true)
end)

Terminal.case("keys change the parameter pane", FEW_DRAWS, function(screen)
  screen:shows("FRM risk"):press("c"):shows "ERM risk"
  screen:press("v"):shows "price at mean area"
  screen:press("i"):matches "all lines +‹ on ›"
  screen:press("o"):shows "each method expects"
end)

Terminal.case("keys select, move, add and delete houses, with undo", FEW_DRAWS, function(screen)
  screen:shows("Data"):press("S"):shows("◉", "weight 1 in ERM")
  t.between(tonumber(screen:matches "area (%d+), price"), 400, 500)
  local total = screen:value_of "data.y:sum():item()"
  screen:press("j", "j")
  t.equal(tonumber(screen:value_of "data.y:sum():item()") < tonumber(total), true)
  screen:press("x"):hides "weight 1 in ERM"
  t.equal(screen:value_of "#data", "19")
  t.equal(screen:press("a", "a"):value_of "#data", "21")
  t.equal(screen:press("u", "u", "u", "u"):value_of "data.y:sum():item()", total)
  screen:press("x"):shows "select one first"
end)

Terminal.case("in the lesson's last step, j moves the villa", {
  "house", "seeds=10", "--speed", "16",
}, function(screen)
  screen:shows "Data"
  for place, step in ipairs(lesson) do
    screen:press("n"):shows(place .. "/8"):hides "The answer is"
    if step.ask then screen:press("n"):shows "The answer is" end
  end
  local id, area = screen:press("j"):value_of("knobs.edits"):match "(%d+):([%d.]+):"
  t.equal(id, "1")
  t.between(tonumber(area), 400, 500)
end)

Terminal.case("the mouse adds, drags, selects and deletes a house", FEW_DRAWS, function(screen)
  screen:shows("Data"):click(14, 5):shows "weight 1 in ERM"
  t.equal(screen:value_of "#data", "21")
  screen:mouse("press", 14, 5):mouse("drag", 20, 6):mouse("drag", 25, 6):mouse("release", 25, 6)
  screen:await("the house to follow", function(text)
    local before = text:match("^" .. ("[^\n]*\n"):rep(5) .. "([^\n]-)◉")
    return before and utf8.len(before) == 24
  end)
  screen:mouse("right-press", 25, 6):hides "weight 1 in ERM"
  t.equal(screen:value_of "#data", "20")
  screen:click(90, 10):shows "weight 1 in ERM"
end)

Terminal.case("the Sacramento sales are shown and exported", SACRAMENTO, function(screen)
  screen:shows("sqft", "price at mean sqft", "done"):press("e"):shows "wrote figures/house.png"
  t.close(tonumber(screen:value_of "fit.params.slope:item()"), 143.535077, 1e-8)
  local stem = screen.folder .. "/figures/house"
  t.equal(shell.read(stem .. ".png"):sub(1, 4), "\x89PNG")
  t.equal(shell.read(stem .. "-data.png"):sub(1, 4), "\x89PNG")
  t.contains(shell.read(stem .. ".sh"), "frmlab run house seeds=20 file=", "x=sqft y=price --seed 1")
  t.contains(shell.read(stem .. "-data.csv"), ",points,,836,59222,")
  t.contains(shell.read(stem .. "-data.gp"), 'set label "sqft"')
end)

t.case("a missing column is named before the screen opens", function()
  local screen = Terminal.open { "house", SACRAMENTO[2], "x=sqft", "y=prize" }
  screen:exits(1):shows("prize", "price")
  t.lacks(screen:bytes(), "\27")
end)

Terminal.case("adaptive FRM is a third method, with contours of its own", FEW_DRAWS, function(screen)
  screen:shows("◆ adaptive", "ERM / adaptive:"):press("c", "c"):shows("adaptive risk", "finds the noise")
  screen:press("s", "o"):shows("weight 1 in ERM"):press("t"):shows("FRM risk"):hides "◆ adaptive"
end)

Terminal.case("the curve scene trains, and shows the Taylor step", {
  "curve", "seeds=20", "--speed", "16",
}, function(screen)
  screen:shows("curve: Which points", "◆ adaptive", "done"):press("t"):shows("Taylor step", "Eq. 9")
end)

t.finish()
