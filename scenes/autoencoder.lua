-- Appendix D.1 of the regularization paper: y depends on x's leading components, which an auto-encoder finds.
local quadratic_scene = require "frm.scene.quadratic_scene"

return quadratic_scene {
  name = "autoencoder", title = "an auto-encoder saves labels (appendix D.1)",
  caption = "Unlabelled rows show which 30 of 100 directions matter, so the labels need only say how.",
  lesson = require "autoencoder.lesson",
  rates = {
    end_to_end = {
      base = 0.03, labels100 = 0.03, labels1000 = 0.1, labels3000 = 0.1, labels10000 = 0.1, r10 = 0.1, r20 = 0.1,
      r40 = 0.03, d70 = 0.03, d150 = 0.03, d200 = 0.03,
    },
    regularized = {
      base = 0.01, labels100 = 0.01, labels1000 = 0.03, labels3000 = 0.03, labels10000 = 0.03, r10 = 0.03, r20 = 0.03,
      r40 = 0.003, d70 = 0.003, d150 = 0.01, d200 = 0.01,
    },
  },
}
