-- The panes of the paraphrase scene's live run.
local charts = require "paraphrase.charts"
local frm = require "frm"
local Live = require "paraphrase.live"
local methods = require "paraphrase.methods"

local views = {}

local LISTED = 8 -- pairs, of which a pane shows as many as fit
local GREEN = "#009E73"
local CURVES = {
  { part = "train", label = "training pairs", color = "text" },
  { part = "test", label = "new pairs", color = "accent" },
}

---@param chance number that the pair is a paraphrase
---@param threshold number
---@param class integer
---@return table paragraph
local function verdict(chance, threshold, class)
  local says_same = chance >= threshold
  local is_right = says_same == (class == methods.PARAPHRASE)
  local words = ("%s: it says %s (%.0f%% same)")
    :format(is_right and "Right" or "Wrong", says_same and "same" or "different", 100 * chance)
  return { kind = "paragraph", text = words, color = is_right and GREEN or "error" }
end

---@param run Run
---@return string
local function why_waiting(run)
  if not run.encoder then
    return "This method needs a pre-trained encoder. Press b for a published one, or get the data. " .. run.missing
  end
  return ("This method starts once its encoder has been pre-trained, which happens only once (%s). "
    .. "The method random needs no wait."):format(run.encoder:state())
end

---@param run Run
---@return Figure
function views.pairs(run)
  local live = run.live
  local figure = frm.figure { title = run.missing and "Made-up pairs" or "New pairs", note = live.method.label }
  if not live.training then return figure:add { kind = "paragraph", text = why_waiting(run) } end
  local unseen = live.parts.test
  local rows = {}
  for i = 1, math.min(LISTED, #unseen.pairs) do rows[i] = (run.knobs.pair + i - 2) % #unseen.pairs + 1 end
  for i, chance in ipairs(live:judge("test", rows):totable()) do
    local row = rows[i]
    if i > 1 then figure:add { kind = "paragraph", text = "", detail = true } end
    figure:add(verdict(chance, run.knobs.threshold, unseen.classes[row]))
    figure:add { kind = "paragraph", text = "A: " .. unseen.pairs[row][1] }
    figure:add { kind = "paragraph", text = "B: " .. unseen.pairs[row][2] }
  end
  return figure
end

---@param run Run
---@return Figure
function views.learning(run)
  local live = run.live
  local always = live:always().accuracy
  local figure = frm.figure {
    title = "Learning", note = frm.text.count(#live.parts.train.pairs, "pair"), legend = "below",
    x = { label = "step", min = 0, max = Live.STEPS }, y = { label = "% right", min = 0, max = 100 },
  }
  figure:add(charts.level({ 0, Live.STEPS }, always, "always yes"))
  for _, curve in ipairs(CURVES) do
    local accuracies = frm.lists.map(live.steps, function(_, record)
      return live:score(curve.part, run.knobs.threshold, record).accuracy
    end)
    figure:add { kind = "line", x = live.steps, y = accuracies, color = curve.color, label = curve.label, ghost = true }
  end
  return figure
end

return views
