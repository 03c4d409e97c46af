-- The modules that the scenes of 0.1.0 require, and where they are today. Users hold copies of those scenes.
local modules = require "frm.scene.modules"

local OLD_NAMES = {
  ["frm.check"] = "frm.base.check",
  ["frm.formula"] = "frm.model.formula",
  ["frm.lab.arms"] = "frm.experiment.arms",
  ["frm.lab.car"] = "mountain-car.car",
  ["frm.lab.claims"] = "frm.experiment.claims",
  ["frm.lab.curves"] = "frm.scene.panes.curves",
  ["frm.lab.descent"] = "house.descent",
  ["frm.lab.draws"] = "frm.scene.panes.draws",
  ["frm.lab.edges"] = "edges.detector",
  ["frm.lab.edits"] = "frm.scene.panes.edits",
  ["frm.lab.explore"] = "frm.scene.panes.explore",
  ["frm.lab.fits"] = "frm.scene.panes.fits",
  ["frm.lab.line_noise"] = "house.line_noise",
  ["frm.lab.line_space"] = "house.line_space",
  ["frm.lab.margins"] = "frm.scene.panes.margins",
  ["frm.lab.paraphrase.encoder"] = "paraphrase.encoder",
  ["frm.lab.paraphrase.methods"] = "paraphrase.methods",
  ["frm.lab.paraphrase.sources"] = "paraphrase.sources",
  ["frm.lab.pictures"] = "frm.scene.panes.pictures",
  ["frm.lab.plane"] = "frm.scene.panes.plane",
  ["frm.lab.profile"] = "frm.scene.panes.profile",
  ["frm.lab.tables"] = "frm.scene.panes.tables",
  ["frm.lab.tuning"] = "frm.experiment.tuning",
  ["frm.lab.vae"] = "vae.network",
  ["frm.learn.problem"] = "frm.risk.problem",
  ["frm.learn.setup"] = "frm.risk.setup",
  ["frm.lessons.autoencoder"] = "autoencoder.lesson",
  ["frm.lessons.house"] = "frm.old_lessons.house",
  ["frm.lessons.linear"] = "frm.old_lessons.linear",
  ["frm.lessons.losses"] = "frm.old_lessons.losses",
  ["frm.lessons.pruning"] = "frm.old_lessons.pruning",
  ["frm.student"] = "frm.tensor.student",
  ["frm.text"] = "frm.base.text",
  ["frm.tree"] = "frm.base.tree",
}

for old, current in pairs(OLD_NAMES) do
  package.preload[old] = function() return modules.require_bundled(current) end
end

---The scenes autoencoder and masked were once a single call, with their words and their rates.
---@param definition { name: string, title: string, caption: string, lesson: table, rates: table }
---@return Scene
local function quadratic_scene(definition)
  local frm = require "frm"
  local task = modules.require_bundled(definition.name .. ".task")
  return frm.panes.quadratic_scene(frm.lists.merge(task, definition))
end

package.preload["frm.lab.quadratic_scene"] = function() return quadratic_scene end

local OLD_STROKES_OPTIONS = {
  denoising = { noise = 0.5 }, variational = { deviation = 0.4 }, lp = { p = 1 }, sparse = { penalty = 0.5 },
  dictionary = { most = 2, penalty = 0.5 }, two_dictionaries = { most = 2, penalty = 0.5 }, rbm = { sample = true },
}
local OLD_STROKES_RATE = 0.03

---The strokes once came with their networks, whose settings had not been searched.
---@return table
local function old_strokes()
  local strokes = modules.require_bundled "regularizers.strokes"
  local task = modules.require_bundled "regularizers.task"
  local old = { NAMES = modules.require_bundled("regularizers.networks").NAMES }
  function old.sample(count, flips, rng)
    return (strokes.sample_with_clean(count, flips, rng))
  end
  function old.pose(name, count, flips, rng)
    local setting = { options = OLD_STROKES_OPTIONS[name] or {}, pretraining_rate = OLD_STROKES_RATE }
    return task.pose(strokes.task(setting, flips), { regularizer = name, arm = "regularized" }, rng, count)
  end
  return setmetatable(old, { __index = strokes })
end

package.preload["frm.lab.strokes"] = old_strokes
