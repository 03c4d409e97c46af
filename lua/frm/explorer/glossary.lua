-- The words of the two papers, for ?word at the prompt.
local check = require "frm.base.check"

local glossary = {}

---By the word as it is usually written.
local MEANINGS = {
  ERM = [[
Empirical risk minimization (ERM) chooses the parameters with the lowest
average loss on the training rows. With squared error it is least squares.
It assumes that one function made every row, and that noise was then added.]],
  FRM = [[
Functional risk minimization (FRM) assumes that every row comes from a function
of its own. It chooses the central function that needs the smallest changes to
fit each row exactly. So it trusts a row less if a small change of the function
would move the prediction there a long way. See also ?spread and ?adaptive.]],
  adaptive = [[
Adaptive FRM does not assume where the noise is. It estimates from the rows how
much of it is the same everywhere, as ERM assumes, how much follows FRM's
spread, and how much grows with the inputs. It then weighs the rows by that mix.]],
  adaptation = [[
A row's adaptation is the smallest change of the parameters that makes the model
fit that row exactly. See ?metric for how the size of a change is measured.]],
  anchor = [[
Anchors are the inputs at which FRM compares two functions, to say how far apart
they are. They need no labels, and by default they are the training inputs.]],
  damping = [[
Damping is a small cost that FRM adds to every change of the parameters. Without
it, a change that moves no prediction at the anchors would be free.]],
  leverage = [[
A row's leverage says how unusual its inputs are: it is the share of its own
target that least squares copies into its prediction. For a linear model, FRM's
spread is the leverage times the number of rows.]],
  loss = [[
A loss is a number that says how wrong one prediction is, such as the square of
its error. See ?risk for the number that judges a model on all the rows.]],
  metric = [[
FRM's metric measures a change of the parameters by how much it changes the
predictions at the anchors. A change that alters the function little is small,
however large the numbers in it are.]],
  ["pre-training"] = [[
Pre-training fits a representation to unlabelled rows, by a regularizer's loss,
before any label is used.]],
  regularizer = [[
A functional regularizer is a task that needs no labels, such as rebuilding an
input from its code. Representations that fail at it are ruled out, so fewer
labels are needed to choose among those that are left.]],
  representation = [[
A representation is the first part of a model, h, which turns an input into a
code. The second part, f, predicts the target from that code.]],
  residual = [[
A residual is the difference between a row's target and the model's prediction.]],
  risk = [[
A risk is the number that a fit makes as small as it can. ERM's is the average
loss. FRM's measures how far the function must change to fit each row.]],
  seed = [[
A seed is the number from which all random draws are made. The same seed gives
the same data and the same result, and another seed gives another draw.]],
  spread = [[
A row's spread says how far its prediction moves when the function changes by a
typical small amount. FRM divides the row's squared error by its spread, so a
row with a large spread has little weight.]],
}

---@return string[] words
function glossary.words()
  return check.sorted_keys(MEANINGS)
end

---@param word string
---@return string
local function loosely(word)
  return (word:lower():gsub("-", ""):gsub("s$", ""))
end

---@param typed string in any letter case, and perhaps in the plural
---@return string? meaning
function glossary.meaning(typed)
  for word, meaning in pairs(MEANINGS) do
    if loosely(word) == loosely(typed) then return meaning end
  end
end

return glossary
