-- Appendix D.2 of the regularization paper: predicting a hidden input takes the same features as predicting y.
-- masked/task.lua has the models and the regularizer.
local frm = require "frm"
local task = require "masked.task"

return frm.panes.quadratic_scene(frm.lists.merge(task, {
  name = "masked",
  title = "Can hiding an input save labels?",
  caption = "To guess the hidden first input, h must find the few directions that y also depends on.",
  lesson = require "masked.lesson",
}))
