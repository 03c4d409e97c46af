-- Appendix D.1 of the regularization paper: y depends on x's leading components, which an auto-encoder finds.
-- autoencoder/task.lua has the models and the regularizer.
local frm = require "frm"
local task = require "autoencoder.task"

return frm.panes.quadratic_scene(frm.lists.merge(task, {
  name = "autoencoder",
  title = "Can an auto-encoder save labels?",
  caption = "The auto-encoder uses unlabelled rows to find the few directions that y depends on.",
  lesson = require "autoencoder.lesson",
}))
