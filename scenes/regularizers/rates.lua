-- The learning rates on the labelled pictures, as size=paper found them.

---@type table<string, table<string, table<string, number>>> by the pictures, the regularizer and the arm
return {
  strokes = {
    autoencoder = { end_to_end = 0.01, regularized = 0.01 },
    denoising = { end_to_end = 0.01, regularized = 0.001 },
    sparse = { end_to_end = 0.01, regularized = 0.01 },
    masked = { end_to_end = 0.01, regularized = 1e-4 },
    variational = { end_to_end = 0.01, regularized = 1e-4 },
    triplet = { end_to_end = 0.01, regularized = 0.001 },
    dictionary = { end_to_end = 0.01, regularized = 0.001 },
    two_dictionaries = { end_to_end = 0.01, regularized = 1e-5 },
    lp = { end_to_end = 0.01, regularized = 0.01 },
    rbm = { end_to_end = 0.01, regularized = 1e-5 },
  },
  suited = {
    autoencoder = { end_to_end = 0.1, regularized = 1e-5 },
    denoising = { end_to_end = 0.01, regularized = 1e-4 },
    sparse = { end_to_end = 0.01, regularized = 1e-5 },
    masked = { end_to_end = 0.1, regularized = 1e-5 },
    variational = { end_to_end = 0.03, regularized = 1e-4 },
    triplet = { end_to_end = 0.1, regularized = 1e-5 },
    dictionary = { end_to_end = 0.01, regularized = 1e-5 },
    two_dictionaries = { end_to_end = 0.01, regularized = 1e-5 },
    lp = { end_to_end = 0.1, regularized = 0.01 },
    rbm = { end_to_end = 0.03, regularized = 1e-4 },
  },
}
