-- The lesson of the regularizers scene.
local frm = require "frm"
local views = require "regularizers.views"

local CLEAR_LEAD = 1 -- in points of accuracy
local GOAL = 95 -- percent

---@param run Run
---@return number points of accuracy that the regularizer adds
local function gain(run)
  return run.live:accuracy "regularized" - run.live:accuracy "end_to_end"
end

---@param run Run
---@return integer choice 1 if the regularizer helped, 2 if it made little difference, and 3 if it hurt
local function verdict(run)
  if math.abs(gain(run)) < CLEAR_LEAD then return 2 end
  return gain(run) > 0 and 1 or 3
end

---@param run Run
---@return string
local function scores(run)
  return ("On this draw the regularized network gets %.0f%% right, and the one trained end to end gets %.0f%%.")
    :format(run.live:accuracy "regularized", run.live:accuracy "end_to_end")
end

---@param run Run
---@return boolean
local function removes_noise(run)
  local live = run.live
  local rebuilt = views.rebuilt(live.h, live.shown.x)
  return frm.mse(rebuilt, live.clean):item() < frm.mse(live.shown.x, live.clean):item()
end

return {
  {
    pane = "strokes", knobs = { comparison = false }, replay = true, holds = removes_noise,
    text = [[Each class, A to D, owns three strokes, and a picture shows two of them under noise. A network turns the
      36 pixels into a code of 12 numbers. A regularizer trains that code on pictures without labels. The bottom row
      is rebuilt from the code alone, and it ends up nearer to the clean picture than the noisy one is.]],
  },
  {
    pane = "codes", replay = true,
    text = function(run)
      return ([[Each dot is one picture's code, coloured by its class. This regularizer, a restricted Boltzmann machine
        (rbm), only asks for codes that make the pictures likely. It never sees the classes, and yet %.0f%% of the codes
        now lie nearest to one of their own class.]]):format(run.live:alike_neighbours())
    end,
    holds = function(run) return run.live:alike_neighbours() > GOAL end,
  },
  {
    pane = "learning", hide = { "regularized" },
    text = [[Next, the network must name the classes from only 8 labelled pictures. The curve shows a network that
      learns from those 8 alone, which is called training end to end. How will the regularized network do?]],
    ask = {
      choices = { "Better", "About the same", "Worse" }, answer = verdict,
      because = function(run)
        return scores(run) .. [[ Over the 60 draws in the manual, the rbm gains 12 points. Eight labels cannot
          tell strokes from noise, but 2,000 unlabelled pictures can.]]
      end,
    },
  },
  {
    pane = "learning", knobs = { regularizer = "lp" }, hide = { "regularized" },
    text = [[Here is another regularizer, lp, which only asks that the code's numbers be small. It sees the same 2,000
      unlabelled pictures. How will it do against training end to end?]],
    ask = {
      choices = { "Better", "About the same", "Worse" }, answer = verdict,
      because = function(run)
        return scores(run) .. [[ Over the 60 draws in the manual, lp loses 1 point. Unlabelled data helps only
          if the regularizer prefers codes that also suit the labels.]]
      end,
    },
  },
  {
    pane = "learning",
    text = ([[The rbm is back. Find out what its unlabelled pictures are worth: add labels until the network that is
      trained end to end gets %d%% right.]]):format(GOAL),
    task = {
      done = function(run) return run.live:accuracy "end_to_end" >= GOAL and run.knobs.labels > 8 end,
      hint = "Choose the labels knob, and press the right arrow several times.", solution = { labels = 100 },
      because = function(run)
        return ([[With %d labels it gets %.0f%%, and the regularized network gets %.0f%%. A good regularizer saves
          labels, so it matters most when they are few.]])
          :format(run.knobs.labels, run.live:accuracy "end_to_end", run.live:accuracy "regularized")
      end,
    },
  },
  {
    pane = "ranking", knobs = { comparison = true },
    text = [[One draw proves little, so this ranking repeats the experiment on many. In the manual's 60 draws, seven of
      the ten regularizers help. The two dictionaries and lp do harm, because what they assume is not true of these
      strokes. The paper ranks none of them.]],
  },
  {
    pane = "learning", knobs = { regularizer = "lp", pictures = "suited" },
    text = [[No regularizer is best everywhere. These pictures differ most in their lighting, which says nothing about
      the class, and lp makes a code ignore whatever varies most. Here it gains 14 points in the manual's draws. Turn
      the first knob to see pictures that suit each of the others.]],
    holds = function(run) return gain(run) > CLEAR_LEAD end,
  },
}
