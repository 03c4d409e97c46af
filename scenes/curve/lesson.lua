-- The curve scene's lesson: a formula's parameters, how FRM weighs its points, and a formula of one's own.
local frm = require "frm"

local LEFT_PART = 1 / 8 -- of the range of the inputs
local CLEAR_CHANGE = 0.1 -- of the range of the true curve's heights

---@param run Run
---@return number left the mean of FRM's weights at the left end
---@return number elsewhere
local function mean_weights(run)
  local weights = run.fits.frm.weights
  local x = run.data.x:flatten()
  local is_left = (x - x:min()):lt((x:max() - x:min()) * LEFT_PART)
  local function mean_over(members) return ((weights * members):sum() / members:sum()):item() end
  return mean_over(is_left), mean_over(1 - is_left)
end

---@param run Run
---@return number first height of the true curve
---@return number highest
---@return number last
---@return number clear the least change of height that can be seen
local function true_heights(run)
  local heights = run.truth and run.truth.y or frm.zeros { 1 }
  local highest = heights:max():item()
  return heights[1]:item(), highest, heights[#heights]:item(), CLEAR_CHANGE * (highest - heights:min():item())
end

---@param run Run
---@return boolean
local function fits_follow_truth(run)
  if not run.truth then return false end
  local worst = math.max(run.fits.erm:evaluate(run.truth), run.fits.frm:evaluate(run.truth))
  return worst < 0.05 * run.truth.y:var():item()
end

---@param run Run
---@return string
local function draws_so_far(run)
  local comparison = run.comparison
  if comparison.draws == 0 then return "" end
  return ("So far FRM has come nearer to the true curve on %.0f%% of %s."):format(
    100 * comparison:summarize().wins.frm, frm.text.count(comparison.draws, "draw"))
end

local TWO_METHODS = { adaptive = false }

return {
  {
    text = [[
      Each point comes from this formula, with slightly different values of a, b and c. Empirical risk minimization
      (ERM) fits it by least squares. Functional risk minimization (FRM) finds the curve whose parameters need the
      smallest change to reach each point. Both end near the dashed true curve.]],
    formula = "y = a * exp(-b * x) + c", pane = "data", replay = true,
    knobs = { adaptive = false, shape = "decay", file = "", x = "", y = "" }, -- so that every step resets these
    holds = fits_follow_truth,
  },
  {
    text = [[
      FRM gives little weight to a point where a small change of the parameters can move the curve a long way, since
      it expects a large miss there. Which points will get less weight than the rest?]],
    formula = "y = a * exp(-b * x) + c", pane = "data", knobs = TWO_METHODS,
    ask = {
      choices = { "Those at the steep left end", "Those on the flat right part" },
      answer = function(run)
        local left, elsewhere = mean_weights(run)
        return left < elsewhere and 1 or 2
      end,
      because = function(run)
        local left, elsewhere = mean_weights(run)
        return ([[
          On the right only c matters, but on the left a and b move the curve too. Points in the leftmost eighth get an
          average weight of %.2f, and the others %.2f.]]):format(left, elsewhere)
      end,
    },
  },
  {
    text = [[
      Each place in this plane is one choice of two parameters, so it stands for a whole curve. The shading shows FRM's
      risk, and is deepest where that is lowest. The paths lead each method from the same start to its answer.]],
    pane = "parameters", knobs = { adaptive = false, contour = "frm" }, replay = true,
    holds = function(run) return run.knobs.contour == "frm" end,
  },
  {
    text = [[
      The sliders a, b and c set the true curve, and the points move with it. Choose one with the up and down arrows,
      and turn it with left and right. Make the true curve rise from left to right.]],
    formula = "y = a * exp(-b * x) + c", pane = "data", knobs = TWO_METHODS,
    task = {
      done = function(run)
        local first, _, last, clear = true_heights(run)
        return last > first + clear
      end,
      hint = "The curve starts at a + c and ends near c. What sign must a have?",
      solution = { start = "a=-4,b=1.2,c=1" },
      because = "With a below 0 the curve climbs towards c, and with b below 0 it grows ever faster. Either one rises.",
    },
  },
  {
    text = [[
      Now choose the knob called formula, press Enter, and type your own. Every name other than x becomes a parameter
      with a slider. Find a formula whose curve first rises and then falls.]],
    pane = "data", knobs = TWO_METHODS,
    task = {
      done = function(run)
        local first, highest, last, clear = true_heights(run)
        return run.knobs.model ~= "" and highest > math.max(first, last) + clear
      end,
      hint = "Write * for every product. You can use sin, exp, log, sqrt and ^. Which of them makes a wave?",
      solution = { model = "a * sin(b * x)" },
      because = "Both methods fit any formula, since the program works out how each parameter moves the curve.",
    },
  },
  {
    text = function(run)
      return ([[
        One draw proves nothing, so the fits are repeated on fresh points. FRM wins the draws to the right of 0. %s
        Set the parameter noise to 0, which leaves only the noise that ERM assumes, and compare.]])
        :format(draws_so_far(run))
    end,
    pane = "draws", knobs = { adaptive = false, pane = "draws" },
  },
}
