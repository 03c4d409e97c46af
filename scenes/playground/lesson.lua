-- The playground's lesson: what a network is made of, how FRM weighs points, and what unlabelled points add.
local draws = require "playground.draws"
local frm = require "frm"
local race = require "playground.race"
local words = require "playground.words"

local GOOD_ERROR = 0.1 -- the share of test points that the task allows to be wrong
local FEW_UNITS = 4
local NUDGE = 0.1 -- a point is near the boundary if so short a move changes its class

---@param lane Lane
---@return number error infinite if there is none. The student may turn any knob during any step
local function test_error(lane)
  local _, test = race.errors(lane)
  return lane.learner:is_sound() and test or math.huge
end

---@param run Run
---@return number error the larger of the two methods'
local function worse_test_error(run)
  return math.max(test_error(run.erm), test_error(run.rival))
end

---@param run Run
---@return string
local function both_test_errors(run)
  if not run.source.classes or worse_test_error(run) == math.huge then return "" end
  return ("ERM gets %s of the test points wrong, and FRM %s."):format(words.error(run, test_error(run.erm)),
    words.error(run, test_error(run.rival)))
end

---@param run Run
---@return number far the mean weight of the points in the outer half of their range
---@return number near that of the others
local function mean_weights(run)
  local weights = race.weights(run.rival)
  local distances = (run.points.across - run.points.across:mean()):abs()
  local is_far = distances:ge(distances:max() / 2)
  local function mean_over(members) return ((weights * members):sum() / members:sum()):item() end
  return mean_over(is_far), mean_over(1 - is_far)
end

---@param run Run
---@return integer choice
local function least_trusted(run)
  local far, near = mean_weights(run)
  if far == near then return 3 end
  return far < near and 2 or 1
end

---@param run Run
---@return string
local function explain_weights(run)
  local far, near = mean_weights(run)
  return ([[
    A small change of the slope moves the line a long way at its ends, so a miss there is easy to explain. The far
    points get an average weight of %s, and the others %s. ERM gives 1 to every point.]])
    :format(frm.text.number(far, 2), frm.text.number(near, 2))
end

---@param run Run
---@return boolean is_straight its first unit does not change at right angles to its weights
local function first_layer_is_straight(run)
  if not run.source.classes or run.knobs.layers ~= 2 then return false end
  local learner = run.erm.learner
  local weights = learner.model.params[1].weight
  local along_the_edge = frm.tensor { { 0, 0 }, { -weights[2][1]:item(), weights[1][1]:item() } }
  return learner:hidden(along_the_edge)[1]:column(1):std():item() < 1e-9
end

---@param lane Lane
---@param x Tensor [rows, 2]
---@return number share
local function share_near_boundary(lane, x)
  return lane.learner:predict(x - NUDGE):argmax(2):ne(lane.learner:predict(x + NUDGE):argmax(2)):mean():item()
end

---Compares the unlabelled points with places that are spread evenly over the same ground.
---@param run Run
---@return integer? choice
local function place_of_boundary(run)
  if not run.source.classes then return nil end
  local side = frm.linspace(-2, 2, 30)
  local anywhere = share_near_boundary(run.erm, frm.panes.plane(side, side))
  return share_near_boundary(run.erm, run.draw.unlabelled) < anywhere and 1 or 2
end

---@param run Run
---@return boolean
local function solves_rings_with_few_units(run)
  local knobs = run.knobs
  local is_small = knobs.layers * knobs.units <= FEW_UNITS
  return knobs.data == "rings" and is_small and worse_test_error(run) < GOOD_ERROR
end

---@param run Run
---@return boolean
local function defeats_a_straight_line(run)
  local is_as_set = run.knobs.data == "my-points" and run.knobs.layers == 0
  return is_as_set and race.errors(run.erm) > 0 and race.errors(run.rival) > 0
end

local LINE = { data = "line", layers = 0, noise = 0.3 }

return {
  {
    text = [[
      A network is a flexible formula with many parameters. Two copies learn to tell the classes apart, and the colour
      behind the points is their answer. Empirical risk minimization (ERM) lowers the average loss. Functional risk
      minimization (FRM) seeks a network that needs only a small change to fit each point.]],
    pane = "erm", beside = "frm", replay = true,
    knobs = { file = "", x = "", y = "", risk = "frm", noise_in = "parameters" }, -- so that every step resets these
    holds = function(run) return worse_test_error(run) < 2 * GOOD_ERROR end,
  },
  {
    text = [[
      A network is built of hidden units, each of which takes a weighted sum and bends it. Each small picture is one
      unit, seen over the same plane. The first layer of units reads the inputs, so each only splits the plane along a
      line. The second layer combines those into bent shapes, and the answer combines these.]],
    pane = "units", replay = true, holds = first_layer_is_straight,
  },
  {
    text = "Suppose that we remove all the hidden units. Can either method still separate the rings?",
    pane = "frm",
    ask = {
      choices = { "Both can", "Only FRM can", "Neither can" }, knobs = { layers = 0 },
      answer = function(run)
        if test_error(run.rival) > 2 * GOOD_ERROR then return 3 end
        return test_error(run.erm) > 2 * GOOD_ERROR and 2 or 1
      end,
      because = function(run)
        return "Without hidden units the boundary is a straight line, and no choice of risk can bend it. "
          .. both_test_errors(run)
      end,
    },
  },
  {
    text = function(run)
      return [[
        We start with one hidden layer of a single unit. Use at most four hidden units in all, and make both methods
        get fewer than 10% of the test points wrong. ]] .. both_test_errors(run)
    end,
    pane = "erm", knobs = { layers = 1, units = 1 },
    task = {
      done = solves_rings_with_few_units, solution = { units = 4 },
      hint = "Each unit adds one straight edge. How many edges does it take to fence in the middle?",
      because = "Three or four straight edges can enclose the inner class, and each hidden unit supplies one.",
    },
  },
  {
    text = [[
      These points lie about a line, and each has a slope of its own. Most are crowded in the middle. ERM counts them
      all alike, while FRM gives each point a weight. Which points will FRM trust the least?]],
    pane = "frm", knobs = frm.lists.merge(LINE, { sizes = false }),
    ask = {
      choices = { "Those in the middle", "Those far out", "All are alike" },
      knobs = { sizes = true, weights = true }, answer = least_trusted, because = explain_weights,
    },
  },
  {
    text = function(run)
      local so_far = draws.tally(run).count > 0 and table.concat(words.about_draws(run), " ") or ""
      return ([[
        One draw proves nothing, so the race is repeated on fresh points. Each mark is one draw, and FRM wins below
        the diagonal. %s Now set "noise in" to outputs, where FRM's assumption is wrong, and compare.]]):format(so_far)
    end,
    pane = "draws", knobs = LINE,
  },
  {
    text = [[
      Here only 30 points have labels. Unlabelled points are often cheap, and a regularizer can use them. The one
      called smooth asks that the answer hardly change near each unlabelled point. Where will it push the boundary?]],
    pane = "erm", beside = "frm", knobs = { data = "spirals", points = 30, noise = 0 },
    ask = {
      choices = { "Into the gaps between the points", "Through the crowds of points" }, answer = place_of_boundary,
      knobs = { regularizer = "smooth" },
      because = function(run)
        return [[
          The answer changes at the boundary, so a boundary is cheapest where there are no points. The grey dots are
          the unlabelled ones. ]] .. both_test_errors(run) .. " On one draw, a lead may be luck."
      end,
    },
  },
  {
    text = [[
      Now the points are yours, and the network has no hidden layer. Click to add a point, drag to move one, and press
      c to change the class that you add. Arrange the points so that both methods get at least one of them wrong.]],
    pane = "erm", knobs = { data = "my-points", layers = 0 },
    task = {
      done = defeats_a_straight_line, solution = { edits = "-1:2.5:0.5:1" },
      hint = "Add a point of class 1 to the right of class 2. Without a mouse, a adds one, and h, j, k and l move it.",
      because = "No straight line separates these classes. Raise the layers to 1, and watch the boundary bend.",
    },
  },
}
