-- Appendix D.2 of the regularization paper: predicting a hidden input takes the same features as predicting y.
local quadratic_scene = require "frm.scene.quadratic_scene"

return quadratic_scene {
  name = "masked", title = "predicting a hidden input saves labels (appendix D.2)",
  caption = "To guess the hidden first input, h must find the 30 directions that y also depends on.",
  lesson = { [[
    The first input is the sum of the squares of 30 hidden components, and y is a weighted sum of the same squares.
    Learning to predict that input from the others needs no labels, and finds the directions that y needs.]] },
  rates = {
    end_to_end = {
      base = 0.03, labels100 = 0.03, labels1000 = 0.1, labels3000 = 0.1, labels10000 = 0.1, r10 = 0.1, r20 = 0.1,
      r40 = 0.03, d70 = 0.03, d150 = 0.03, d200 = 0.03,
    },
    regularized = {
      base = 0.01, labels100 = 0.01, labels1000 = 0.03, labels3000 = 0.03, labels10000 = 0.03, r10 = 0.01, r20 = 0.03,
      r40 = 0.01, d70 = 0.01, d150 = 0.01, d200 = 0.03,
    },
  },
}
