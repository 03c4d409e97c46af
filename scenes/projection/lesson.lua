-- The lesson of the projection scene.
local frm = require "frm"

local BOTH = { "exact", "Taylor" }
local LINE = { model = "line" }
local CLOSE = 0.1 -- a distance between the two methods' functions
local SAME_RISK = 1e-6
local ON_THE_CLOUD = 0.1 -- in units of the spread

---@param run Run
---@return string
local function describe_draws(run)
  local opening = "Is the exact method worth its cost? Here both methods and ERM (empirical risk minimization, or "
    .. "least squares) fit many draws from the crescent. "
  local sweep = run.sweep
  if sweep.done < sweep.total then return opening .. "In the documented full run, the exact one ends farthest off." end
  local distances = {}
  for _, method in ipairs { "exact", "taylor", "erm" } do distances[method] = sweep:mean(method).mean end
  local is_nearest = distances.exact < math.min(distances.taylor, distances.erm)
  return opening .. ("From the target, exact ends %.2f away, Taylor %.2f and ERM %.2f. So here the exact one is %s.")
    :format(distances.exact, distances.taylor, distances.erm, is_nearest and "the nearest" or "not the nearest")
end

---@param run Run
---@return integer choice
local function compare_risks(run)
  local profile = run.live.profile
  local difference = (frm.tensor(profile.exact) - profile.taylor):abs():max():item()
  return difference < SAME_RISK and 1 or 2
end

---@type LessonStep[]
return {
  { pane = "parameters", hide = BOTH, formula = "y = exp(b x) + c", text = [[
    Each row has its own b and c, drawn as one dot. FRM (functional risk minimization) assumes that these dots form a
    bell-shaped cloud, but here they form a crescent. The cross is our target: the b and c that would predict new rows
    best. The paper calls it the projection of the cloud.]] },
  { pane = "parameters", replay = true, text = [[
    FRM sees only the rows, and moves its bell to make them likely. The exact method (shaded) adds up every b and c that
    fits a row. The Taylor form, which is the usual FRM, treats the model as linear in b and c, so its bell is an
    ellipse. Both centres end near the target.]],
    holds = function(run) return math.max(run.live.distances.exact, run.live.distances.taylor) < 0.4 end },
  { pane = "draws", text = describe_draws },
  { pane = "parameters", text = function(run)
    return ([[The two methods' functions are %.2f apart, on a scale where a typical row's own function is 1 from the
      target. Keep the curved model, and turn another knob until they are within %.1f of each other.]])
      :format(run.live.distances.gap, CLOSE)
  end,
    task = { hint = "A Taylor series is accurate for small changes.", solution = { spread = 0.1 },
      done = function(run) return run.knobs.model == "curve" and run.live.distances.gap < CLOSE end,
      because = [[The Taylor form treats the model as linear in b. That is nearly true when b differs little from row
        to row.]] } },
  { pane = "risks", knobs = LINE, hide = BOTH, text = [[
    Now each row follows a straight line, y = b x + c, with the same crescent of parameters. This pane shows each
    method's risk as b changes. How will the two risks compare?]],
    ask = { choices = { "They will be equal", "They will still differ" }, answer = compare_risks,
      because = [[A line is already linear in b and c, so the Taylor form leaves nothing out, and one curve covers the
        other. The methods differ when the model bends, and not because the cloud does.]] } },
  { pane = "parameters", knobs = LINE, text = [[
    The target lies in the hollow of the crescent, where no row has its parameters. Reshape the cloud until the target
    lies on it. Turn the knobs, or drag the tail with the mouse.]],
    task = { done = function(run) return run.live:centre_from_cloud() <= ON_THE_CLOUD end,
      hint = "Straighten the cloud: turn bend to 0, and lower the tail.", solution = { bend = 0, tail_c = 0 },
      because = [[For a line, the target is the average of the cloud, and an average can lie outside a bent shape. A
        bell cannot copy the shape, and it need not, because only its centre is used to predict.]] } },
}
