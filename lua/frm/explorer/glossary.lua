-- The words of the two papers, for ?word at the prompt.
local check = require "frm.base.check"
local MEANINGS = require "frm.explorer.meanings"

local glossary = {}

---Other words that an entry explains.
local OTHER_WORDS = {
  batch = { "batches" },
  classifier = { "class", "classes", "decision region" },
  code = { "encoder", "decoder", "latent" },
  diverge = { "diverged" },
  filter = { "CNN", "convolution" },
  gradient = { "descent", "gradient descent" },
  ["hidden unit"] = { "unit", "layer" },
  hypothesis = { "hypotheses" },
  label = { "target", "labelled", "unlabelled", "unlabeled" },
  ["learning rate"] = { "rate" },
  loss = { "losses" },
  masking = { "masked" },
  MSE = { "RMSE", "squared error" },
  offset = { "intercept" },
  optimizer = { "SGD", "Adam" },
  parameter = { "parameter space" },
  ["pre-training"] = { "pre-trained" },
  regularizer = { "regularized", "regularization", "regulariser" },
  sweep = { "trial" },
  ["test error"] = { "training error" },
}

---@return string[] words in the order of the alphabet
function glossary.words()
  local words = check.sorted_keys(MEANINGS)
  table.sort(words, function(a, b) return a:lower() < b:lower() end)
  return words
end

---@param word string
---@return string
local function loosely(word)
  return (word:lower():gsub("[-%s]", ""):gsub("s$", ""))
end

---@param typed string in any letter case, and perhaps in the plural
---@return string? meaning
function glossary.meaning(typed)
  for word, meaning in pairs(MEANINGS) do
    for _, spelling in ipairs { word, table.unpack(OTHER_WORDS[word] or {}) } do
      if loosely(spelling) == loosely(typed) then return meaning end
    end
  end
end

return glossary
