-- Points in wedge-shaped classes, whose labels each come from their own weights, and the ways to classify them.
local frm = require "frm"

local wedges = { TEST_ROWS = 10000 }

local ROWS = 200
local NOISE = 0.5 -- the deviation of the weights, or of the biases
local DRAWS = 2000 -- of Monte Carlo

wedges.METHODS = {
  erm = { label = "ERM", color = "erm" }, frm = { label = "FRM", color = "frm", risk = "frm" },
  rest = { label = "FRM, one against the rest", color = "accent", risk = "frm", margin = "one_against_rest" },
}

---@param method string
---@return FitOptions
function wedges.options(method)
  local chosen = wedges.METHODS[method]
  return { loss = "cross_entropy", risk = chosen.risk, margin = chosen.margin, quiet = true }
end

---@param classes integer
---@return Model
function wedges.untrained(classes)
  return frm.nn.dense(2, classes, { init = "zeros" })
end

---@param classes integer
---@return Tensor angles [classes] of the middle of each wedge
local function middles(classes)
  return frm.range(classes) * (2 * math.pi / classes) + 0.5
end

---@param classes integer
---@return Tensor angles [classes] of the borders between the wedges
function wedges.borders(classes)
  return middles(classes) + math.pi / classes
end

---Classes are equal wedges. The noise is the same for each, so the mean weights are Bayes' classifier.
---@param point { classes: integer, noise: string }
---@return Generator
---@return Model bayes
function wedges.pose(point)
  local angles = middles(point.classes)
  local bayes = wedges.untrained(point.classes):with { weight = frm.stack({ angles:cos(), angles:sin() }, 1) }
  local noisy = point.noise == "weights" and "weight" or "bias"
  return frm.data.fgm {
    model = bayes, rows = ROWS,
    noise = { [noisy] = NOISE },
    inputs = function(rng, n) return rng:normal { n, 2 } * (rng:normal { n, 1 } * 0.75):exp() end,
    observe = function(logits) return logits:argmax(2, true) end,
  }, bayes
end

---FRM's noise moves each logit on its own. The joint margin stands in for all the rivals at once.
---@param fit Fit
---@param rng Rng
---@return Tensor approximate probability of each row's class
---@return Tensor counted the same, by Monte Carlo
function wedges.probabilities(fit, rng)
  local logits = fit:predict(fit.data.x)
  local spreads = 1 / fit.weights:unsqueeze(2)
  local is_label = fit.data.y:eq(frm.range(logits:shape()[2]))
  local rivals = is_label:where(-math.huge, logits)
  spreads = spreads / spreads:mean()
  local margins = (logits * is_label):sum(2, true) - rivals:logsumexp(2, true)
  local approximate = (margins / spreads:sqrt()):log_normal_cdf():exp()
  local deviations = (spreads / (1 + rivals:softmax(2):square():sum(2, true))):sqrt()
  local winners = (logits + deviations * rng:normal { DRAWS, 1, logits:shape()[2] }):argmax(3)
  return approximate:flatten(), winners:eq(fit.data.y:flatten()):mean(1)
end

return wedges
