do
frm.explore { model = frm.linear(1), data = frm.data.csv(frm.data.path "engel.csv", { y = "foodexp" }) }
end do
return frm.scene {
  name = "walk", title = "a random walk",
  knobs = { { name = "drift", default = 0.1, min = -1, max = 1, step = 0.1 } },
  setup = function(run) run.path = { 0 } end,
  step = function(run)
    run.path[run.step + 1] = run.path[run.step] + run.rng:normal({ 1 }, run.knobs.drift, 1):item()
    return run.step == 200
  end,
  results = function(run) return { last = run.path[#run.path] } end,
  panes = { { name = "path", draw = function(run)
    return frm.figure { x = "step", { kind = "line", x = frm.range(#run.path) - 1, y = run.path } }
  end } },
}
end do
local n = frm.range(9)
local figure = frm.figure { title = "Squares", x = "n", y = { label = "n * n", log = true },
  { kind = "line", x = n, y = n ^ 2, color = "frm", label = "exact" } }
figure:add { kind = "points", x = { 2, 5 }, y = { 5, 22 }, label = "guesses" }
figure:save "squares.png" -- or .svg, .pdf
frm.panels { title = "Two views", figure, frm.plot(n, frm.sqrt) }:save "page.pdf"
end
