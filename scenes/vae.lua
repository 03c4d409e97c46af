-- Figure 9 of the FRM paper: how well a digit can be read from the code of a variational auto-encoder,
-- when digits also vary in colour and position.
local comparison = require "vae.comparison"
local frm = require "frm"
local lesson = require "vae.lesson"
local Live = require "vae.live"
local live_panes = require "vae.live_panes"

---@param run Run
---@return boolean
local function is_watching(run)
  return not run.knobs.comparison
end

---@param run Run
---@return string[]
local function notes(run)
  local live = run.live
  local lines = { run.source.is_drawn and "The comparison needs real images." or run.tuning:progress() }
  if live and is_watching(run) then
    local scores = ("Same digit: ERM %.0f%%, FRM %.0f%%"):format(live:score("erm", "digit"), live:score("frm", "digit"))
    table.insert(lines, 1, scores)
  else
    table.insert(lines, run.tuning:method())
  end
  table.insert(lines, run.source.advice)
  return lines
end

---@param run Run
---@return string
local function caption(run)
  if run.source.advice then return run.source.advice end
  if run.knobs.comparison then
    return "After longer training, a small classifier reads the digit from each code. Press d for the live run."
  end
  return ("Two networks learn to squeeze each image into a code of %d numbers, and to copy it from that. "
    .. "Press d to compare."):format(run.knobs.latent)
end

local panes = {
  { name = "digits", draw = live_panes.digits, shown = is_watching,
    help = "The top row has test images, and below each are the copies that the two networks make from its code." },
  { name = "codes", draw = live_panes.codes, shown = is_watching,
    help = "Each dot is one test image's code, seen in the plane in which that network's codes vary most." },
  { name = "training", draw = live_panes.scores, shown = is_watching,
    help = "The curves show how often the test image with the nearest code has the same digit, or the same colour." },
}
for _, variation in ipairs(comparison.VARIATIONS) do
  table.insert(panes, {
    name = variation,
    draw = function(run) return comparison.draw_accuracy(run, variation) end,
    shown = function(run) return run.knobs.comparison and run.knobs.variation == variation end,
    help = "The curves show how often a small classifier reads the right digit from the code, for each size of code.",
  })
end
table.insert(panes, {
  name = "reconstructions", draw = comparison.draw_reconstructions,
  shown = function(run) return run.knobs.comparison end,
  help = "These are test images and their copies after the comparison's longer training, or until then the live run's.",
})

return frm.scene {
  name = "vae",
  title = "Can a code drop a digit's colour?",
  caption = caption,
  lesson = lesson,
  knobs = {
    { name = "variation", default = "both", choices = comparison.VARIATIONS, live = true,
      help = "The digits are plain, or each is given a random colour, a random shift of up to 2 pixels, or both." },
    { name = "latent", label = "code size", default = 4, choices = comparison.LATENTS, live = true,
      help = "Each image is squeezed into this many numbers." },
    { name = "paint", default = "colour", choices = { "colour", "digit" }, view = true,
      help = "The dots of the codes are painted in their images' colours, or by digit for five of the digits." },
    { name = "adapted", default = false, view = true,
      help = "This shows FRM's copies after its last layer has adapted to each image, as it may in training." },
    { name = "steps", default = 800, choices = { 400, 800, 1500 }, live = true,
      help = "The networks of the live run take this many training steps, each on 32 images." },
    { name = "comparison", default = false, view = true,
      help = "This shows the comparison over all sizes of code in place of the live run." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small comparison has one seed of 800 steps; paper searches for learning rates and has 5 of 1,500." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over all sizes of code, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = comparison.setup,
  live = Live.new,
  pace = 20,
  work = function(run) return run.source.is_drawn or run.tuning:advance() end,
  notes = notes,
  results = comparison.results,
  report = comparison.report,
  claims = comparison.claims,
  panes = panes,
}
