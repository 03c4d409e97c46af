-- The key that explains panes and knobs, and the title on a narrow screen.
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local SCENE = [[
local frm = require "frm"
local function line() return frm.figure { { kind = "line", x = { 0, 1 }, y = { 0, 1 } } } end
return frm.scene {
  name = "explained", title = "Does a long question still fit on the top line?", caption = "The caption.",
  knobs = { { name = "size", default = 1, help = "It sets the size." }, { name = "bare", default = 2, max = 5 } },
  setup = function(run) run.clicks = 0 end,
  notes = function(run) return { run.clicks .. " clicks" } end,
  panes = {
    { name = "first", draw = line, help = "It comes \27[2J first." },
    { name = "second", draw = line, help = "It comes second.", point = function(run, pointer)
      if pointer.action == "press" then run.clicks = run.clicks + 1 end
    end },
    { name = "third", draw = line },
  },
  keys = { KEYS },
  lesson = { { text = "Look here.", pane = "second" } },
}]]

local function scene(keys, columns)
  return function()
    return { shell.write("explained.lua", (SCENE:gsub("KEYS", keys or ""))), columns = columns or 80, rows = 24 }
  end
end

Terminal.case("I explains a pane and the chosen knob, while the other keys work", scene(), function(screen)
  screen:shows("I explain", "The caption."):press("I"):shows("┏ first", "first: It comes", "size: It sets the size.")
  screen:press("tab"):shows("┏ second", "second: It comes second.")
  screen:press("tab"):shows "third: The scene does not explain this pane."
  screen:press("down"):shows "bare: The scene does not explain this knob. Its values: a whole number"
  screen:press("2"):shows("second: It comes second."):hides "first"
  screen:press("escape"):shows("The caption."):hides "It comes"
end)

Terminal.case("a click chooses the pane to explain, and only the next one reaches it", scene(), function(screen)
  screen:shows("0 clicks"):type("\27OP"):shows "first: It comes"
  screen:click(60, 5):shows("second: It comes second."):click(60, 5):shows "1 clicks"
  t.equal(screen:value_of "clicks", "1")
end)

Terminal.case("the lesson's pane and the cursor's are explained", scene(), function(screen)
  screen:shows("q quit"):press("n"):shows("Look here."):press("I"):shows("second: It comes second.", "Look here.")
  screen:press("z", "tab"):shows "third: The scene"
end)

local OWN_KEY = '{ key = "I", help = "its own", action = function() print "the scene has it" end }'

Terminal.case("a scene's own I wins, and F1 still explains", scene(OWN_KEY), function(screen)
  screen:shows("The caption."):press("I"):shows("the scene has it", "The caption.")
  screen:type("\27[11~"):shows "first: It comes"
end)

Terminal.case("the names give way to the title's question", scene(nil, 120), function(screen)
  local question = "Does a long question still fit on the top line?"
  screen:shows("frmlab  explained: " .. question)
  screen:resize(90, 24):hides("frmlab"):shows("explained: " .. question)
  screen:resize(80, 24):hides("explained:"):shows(question, "seed 1")
end)

t.finish()
