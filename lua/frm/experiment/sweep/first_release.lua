-- Journals of version 1, which frmlab 0.1.0 wrote. Their fingerprints mixed in the hashes of that release's own files,
-- so those hashes are needed to recognize them.
local first_release = {}

first_release.PROGRAM = "0.1.0"
first_release.LIBRARY = "1a6a802bf5b1f0bc"

---@type table<string?, string> those that keep journals
first_release.SCENES = {
  adaptations = "b52aa7bc62e8c53d",
  autoencoder = "62b5781c27274325",
  classify = "df3e33c76a8fd4ed",
  cnn = "5e2a93f4dc0bf094",
  combined = "3a7507d520905c92",
  edges = "6771783a66cc45f5",
  fashion = "b7960d1df0c6c731",
  linear = "33b65e9c674030ef",
  masked = "28923878bb6ed92e",
  ["mountain-car"] = "066fe968aad0ccd5",
  paraphrase = "00548bf844919539",
  projection = "459586ccaa0cafb5",
  regularizers = "50af7286b3293fe6",
  universal = "9b2bc4338b6e025e",
  vae = "99360e1413e3224e",
}

---@param result table
---@return table result as today's journals hold it. An empty one stood for a trial that diverged.
function first_release.migrate(result)
  return next(result) == nil and { diverged = true } or result
end

return first_release
