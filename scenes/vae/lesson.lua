-- The lesson of the vae scene. Its figures over 5 seeds are those of docs/experiments.md.
local codes = require "vae.codes"

local BY_COLOUR = { variation = "colour", steps = 400 }
local BY_DIGIT = { variation = "colour", steps = 400, paint = "digit" }
local JUDGED_COPIES = 32
local MOST = 0.8 -- of the copies

---@param run Run
---@param risk string
---@param is_adapted? boolean
---@return number share of the copies that have their image's colour; 0 if the images have none
local function share_in_colour(run, risk, is_adapted)
  local colours = run.live.groups.colour
  if not colours then return 0 end
  local copies = run.live:copies(risk, JUDGED_COPIES, is_adapted)
  return codes.colours(copies):eq(colours:slice(1, 1, JUDGED_COPIES)):mean():item()
end

---@param run Run
---@param name "digit"|"colour"
---@return number erm
---@return number frm
local function scores(run, name)
  return run.live:score("erm", name), run.live:score("frm", name)
end

---@type LessonStep[]
return {
  { pane = "digits", knobs = BY_COLOUR, replay = true, notes = false,
    text = [[
      An auto-encoder is a network that squeezes an image into a few numbers, and then copies the image from that code
      alone. One is trained by empirical risk minimization (ERM), which is least squares on the pixels. The other is
      trained by functional risk minimization (FRM).]] },
  { pane = "digits", knobs = BY_COLOUR, notes = false,
    text = [[
      Under FRM, each image may make a small change to the last layer to improve its own copy, and the loss counts that
      change and the error that is left. Such a change can easily tint a picture. So FRM's code has no need to carry
      colour, and its copies have the wrong one, or none.]],
    holds = function(run) return share_in_colour(run, "frm") < 0.5 end },
  { pane = "digits", knobs = BY_COLOUR, notes = false,
    text = "Give FRM's copies the right colours, without training again.",
    task = {
      done = function(run) return share_in_colour(run, "frm", run.knobs.adapted) >= MOST end,
      hint = "The copies on screen come from the shared weights. One knob lets the last layer adapt to each image.",
      solution = { adapted = true },
      because = [[
        The last layer has adapted to each image, and supplies its colour. That change is worked out from the image
        itself, so these copies use more than the code. FRM's aim here is a better code, and not a better copy.]],
    } },
  { pane = "codes", knobs = BY_COLOUR, notes = false,
    text = function(run)
      return ([[Each dot is one test image's code, painted in that image's colour. ERM needs its code to carry the
        colour, so like colours gather. The image with the nearest code has the same colour %.0f%% of the time for ERM,
        and %.0f%% for FRM. Chance would give 17%%.]]):format(scores(run, "colour"))
    end,
    holds = function(run)
      local erm, frm = scores(run, "colour")
      return erm > 1.5 * frm
    end },
  { pane = "digits", knobs = BY_COLOUR, hide = { "ERM", "FRM" },
    text = [[
      Neither network is ever told which digit an image shows. Suppose that we guess an image's digit from the image
      with the nearest code. Whose codes will give the right digit more often?]],
    ask = {
      choices = { "ERM's", "FRM's" }, knobs = { paint = "digit" },
      answer = function(run)
        local erm, frm = scores(run, "digit")
        return frm > erm and 2 or 1
      end,
      because = function(run)
        return ([[The guess is right %.0f%% of the time with ERM's codes, and %.0f%% with FRM's. A code this small has
          little room. ERM spends some of it on colour, while FRM can spend it all on shape.]])
          :format(scores(run, "digit"))
      end,
    } },
  { pane = "training", knobs = BY_DIGIT,
    text = [[
      The paper reports a large gain. In our full experiment, on coloured digits with a code of 4, a classifier gained
      20 points of accuracy from FRM. With a code of 8 it gained only 4.6, since that has room for both the digit and
      its colour. Try both with the knobs, or press d to see every case.]] },
}
