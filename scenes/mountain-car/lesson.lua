-- The lesson of the mountain-car scene. Its figures over 20 seeds are those of docs/experiments.md.
local car = require "mountain-car.car"

---@param run Run
---@return integer turns how often the car on screen changes direction
local function turns_of_trip(run)
  local trip = car.trip(run.knobs.start, 0)
  local turns = 0
  for move = 3, #trip do
    if (trip[move][2] >= 0) ~= (trip[move - 1][2] >= 0) then turns = turns + 1 end
  end
  return turns
end

---@param run Run
---@param method string
---@param rival string
---@return boolean
local function beats(run, method, rival)
  return run.live:error(method) < run.live:error(rival)
end

---@param run Run
---@return string
local function both_errors(run)
  return ("ERM's error is %.1f and FRM's is %.1f."):format(run.live:error "erm", run.live:error "frm")
end

---@type LessonStep[]
return {
  { pane = "hill", replay = true, hide = { "ERM", "FRM", "TD" },
    text = [[
      This car is too weak to drive straight up to the goal, so it rocks back and forth to gain speed. We want to
      predict how far it is from finishing, given its position and velocity. We will compare least squares, or empirical
      risk minimization (ERM), with functional risk minimization (FRM).]],
    holds = function(run) return turns_of_trip(run) >= 2 end },
  { pane = "maps", hide = { "ERM", "FRM", "TD" },
    formula = "value(state) = -1 + 0.99 * value(next state)",
    text = [[
      Each move costs 1, and later moves count a little less. A state's value is minus the cost still to come, so dark
      states are far from the goal. The left map is the truth. The methods never see it: they see single moves, and fit
      their maps to the equation below. Press w to watch again.]] },
  { pane = "training", hide = { "ERM", "FRM", "TD" },
    text = [[
      ERM minimizes that equation's squared error, and counts every move equally. FRM gives less weight to a move whose
      error a small change of the map would remove. The training moves start anywhere on the map. Whose map will end
      nearer to the truth?]],
    ask = {
      choices = { "ERM's", "FRM's" }, hide = { "TD" },
      answer = function(run) return beats(run, "frm", "erm") and 2 or 1 end,
      because = function(run)
        return both_errors(run) .. [[ The paper reports 20% less error for FRM. Our full experiment, with 20 seeds and
          longer training, measured 27% less, so that claim holds in this setting.]]
      end,
    } },
  { pane = "training",
    text = [[
      The third curve is ordinary temporal-difference (TD) learning. It uses the same equation, but treats the right
      side as a fixed target at each step. It beats both of the others. In our full experiment FRM's error was twice
      TD's, so FRM's gain does not hold against the usual method.]],
    holds = function(run) return beats(run, "semi", "frm") and beats(run, "semi", "erm") end },
  { pane = "training",
    text = [[
      FRM's lead over ERM also depends on how the experiment is set up. Turn the knobs until ERM ends with a lower error
      than FRM.]],
    task = {
      done = function(run) return beats(run, "erm", "frm") end,
      hint = "A real car meets only the states along its own trips. The knob called sampling chooses the states.",
      solution = { sampling = "episodes" },
      because = function(run)
        return both_errors(run) .. [[ With states from the car's own trips, the paper's claim fails: in our full
          experiment FRM's error was 2.6 times ERM's. The paper's result appeared only with states drawn uniformly.]]
      end,
    } },
}
