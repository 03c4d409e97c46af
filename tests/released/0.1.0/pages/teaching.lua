do
return frm.scene {
  name = "wave", knobs = { { name = "speed", default = 1, min = 1, max = 5 } },
  panes = { { name = "wave", draw = function(run)
    local x = frm.linspace(0, 6, 99)
    return frm.figure { { kind = "line", x = x, y = frm.sin(run.knobs.speed * x), label = "answer" } }
  end } },
  lesson = {
    { text = "Sketch this curve.", formula = "y = sin(2 x)", knobs = { speed = 2 }, hide = { "answer" } },
    { text = "Here it is.", knobs = { speed = 2 }, pane = "wave" },
    "Try it: how fast must it go to cross zero five times?",
  },
}
end
