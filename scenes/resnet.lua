-- The case that the FRM paper calls too costly: a ResNet, with every parameter adapted.
local comparison = require "resnet.comparison"
local frm = require "frm"
local lesson = require "resnet.lesson"
local Live = require "resnet.live"
local task = require "resnet.task"
local views = require "resnet.views"

local PICTURES = 1000 -- that the live run draws from

---@param run Run
local function setup(run)
  local no_network = frm.resnet.missing(run.knobs.network)
  if no_network and run.knobs.network ~= task.NETWORK then frm.fail("%s", no_network) end
  run.source = frm.panes.image_source "cifar10"
  run.pictures = run:keep("pictures", { run.source.name }, function() return run.source.read("train", PICTURES) end)
  run.has_network = not no_network
  run.missing = no_network or run.source.advice
  if not run.missing then comparison.setup(run) end
end

---@param run Run
---@return boolean
local function is_watching(run)
  return not run.knobs.comparison
end

---@param run Run
---@return string
local function caption(run)
  if not run.has_network then
    return "ResNet-18 has not been downloaded, so a tiny untrained network stands in. Press d to see how to get it."
  end
  if run.missing then return run.missing end
  if run.knobs.comparison then
    return "Each run learns from 320 pictures, and is tested on 1,000 others. Press d to go back to the short run."
  end
  return "A ResNet that knows ImageNet learns ten new classes, once by ERM and once by FRM. Press d to compare many "
    .. "seeds."
end

---@param run Run
---@return string[]
local function notes(run)
  if not is_watching(run) or not run.live then
    return run.tuning and { run.tuning:progress(), run.tuning:method() } or {}
  end
  if #run.live.steps == 0 then return { "The network is loading." } end
  local scores = ("ERM %.0f%%, FRM %.0f%%"):format(run.live:accuracy "erm", run.live:accuracy "frm")
  return { (run.has_network and "Right: " or "Tiny stand-in: ") .. scores }
end

return frm.scene {
  name = "resnet",
  title = "Does FRM help a real network?",
  caption = caption,
  lesson = lesson,
  pace = 10,
  knobs = {
    { name = "rate", default = task.RATES.erm, min = 0.00001, max = 0.01, log = true, live = true,
      help = "This is the learning rate of both methods in the live run." },
    { name = "page", default = 1, min = 1, max = Live.LABELS // (2 * views.SHOWN), view = true,
      help = "Later pages show pictures that lie nearer to the middle of FRM's ranking." },
    { name = "comparison", default = false, view = true,
      help = "This shows the comparison over several seeds in place of the live run." },
    { name = "size", default = "small", choices = { "small", "paper" },
      help = "The small comparison has 3 seeds at learning rates found earlier; paper searches for them and has 10." },
    { name = "network", default = task.NETWORK, shown = false,
      help = "This is the ResNet to start from: a folder, or a name in the Hugging Face client's cache." },
  },
  keys = {
    { key = "d", hint = "compare", help = "show the comparison over several seeds, or the live run",
      action = function(run) run:set("comparison", not run.knobs.comparison) end },
  },
  setup = setup,
  live = Live.new,
  work = function(run) return not run.tuning or run.tuning:advance() end,
  notes = notes,
  results = comparison.results,
  report = comparison.report,
  claims = comparison.claims,
  panes = {
    { name = "trusted", draw = views.trusted, shown = is_watching,
      help = "Small changes of the network hardly move its answers for these pictures, so they get the most weight." },
    { name = "doubted", draw = views.doubted, shown = is_watching,
      help = "A small change of the network moves its answers for these pictures far, so they get the least weight." },
    { name = "learning", draw = views.learning, shown = is_watching,
      help = "Each curve is the share of 100 new pictures that the network names rightly as it trains." },
    { name = "accuracy", draw = comparison.draw, shown = function(run) return run.knobs.comparison end,
      help = "These are the mean accuracies on test pictures over several seeds, with their 95% intervals." },
  },
}
