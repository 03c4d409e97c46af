-- The lesson of the fashion scene.
local frm = require "frm"

local CLEAR_LEAD = 5 -- in points of accuracy

---@param run Run
---@return boolean
local function removes_noise(run)
  local noisy, rebuilt = run.live:pixel_errors(run.knobs.noise)
  return rebuilt < noisy
end

---@param run Run
---@return integer choice
local function verdict(run)
  local gain = run.live:accuracy "regularized" - run.live:accuracy "end_to_end"
  if math.abs(gain) <= CLEAR_LEAD then return 2 end
  return gain > 0 and 1 or 3
end

return {
  {
    pane = "denoising", knobs = { comparison = false }, notes = false, holds = removes_noise,
    text = [[Pictures are cheap, but labels are dear. So a network first practises on pictures alone: it gets one with
      noise added, squeezes it into a short code, and must rebuild the clean one. This is a denoising auto-encoder.
      The bottom row ends up nearer to the clean pictures than the noisy row is.]],
  },
  {
    pane = "denoising", notes = false,
    text = [[The rebuilt pictures are blurred, because the code keeps the outline and drops the detail. Turn the noise
      knob until rebuilding does more harm than good, so that the noisy row is nearer to the clean one.]],
    task = {
      done = function(run) return not removes_noise(run) end,
      hint = "The blur stays the same however little noise there is to remove.", solution = { noise = 0.05 },
      because = function(run)
        local noisy, rebuilt = run.live:pixel_errors(run.knobs.noise)
        return ([[A noisy pixel is now typically %s from the truth, and a rebuilt one %s, where black is 0 and white
          is 1. The hope is that what the code does keep is what tells one garment from another.]])
          :format(frm.text.number(noisy, 2), frm.text.number(rebuilt, 2))
      end,
    },
  },
  {
    pane = "learning", hide = { "regularized" },
    text = [[Now a network must name the clothes from only 100 labelled pictures. The curve shows one that starts from
      random weights, which is called training end to end. A regularized one starts from the auto-encoder's weights.
      How will it do on new pictures?]],
    ask = {
      choices = { "Over 5 points better", "Within 5 points", "Over 5 points worse" }, answer = verdict,
      because = function(run)
        return ([[In this short run it gets %.0f%% right, against %.0f%% end to end. They are scored on only %d
          pictures, so a few points either way can be luck.]])
          :format(run.live:accuracy "regularized", run.live:accuracy "end_to_end", #run.live.unseen)
      end,
    },
  },
  {
    pane = "answers",
    text = function(run)
      local guesses = run.live.guesses
      if not guesses.regularized then return "The regularized network is still learning to remove noise." end
      local agreement = frm.tensor(guesses.regularized):eq(frm.tensor(guesses.end_to_end)):mean():item()
      return ([[Under each new picture stands its true name, and then the two networks' answers. They give the same
        answer for %.0f%% of the pictures. Turn the page knob to see which clothes they mix up.]])
        :format(100 * agreement)
    end,
  },
  {
    pane = "gain", knobs = { comparison = true },
    text = [[The full experiment pre-trains 20 times as long, and this pane fills in slowly. Over the manual's 100
      runs, the regularizer gains only 0.33 points at 100 labels, 0.40 at 500 and 0.19 at 2,000. With the paper's own
      wider network, five runs show no clear gain at all.]],
  },
  {
    pane = "runs", knobs = { comparison = true },
    text = [[Each point of this map is one trained network, and near points give similar answers. The paper says that
      regularized runs lie closer together. With its own recipe they do: their spread is 0.86 of the others'. Here
      they have three times the learning rate, which spreads runs by itself.]],
  },
}
