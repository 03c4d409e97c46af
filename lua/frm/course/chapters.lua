-- The chapters of `frmlab course`, in order. Each is the lesson of a bundled scene.

---@class Chapter
---@field scene string
---@field title string
---@field about string a sentence that says what it teaches, and gives away none of its answers
---@field part? string the heading that it stands under
---@field core? boolean it is on the short path
---@field images? string the image set that it uses, which `frmlab data` fetches
---@field download? string what else it needs for its full experiment, as a sentence

---@type Chapter[]
local FUNCTIONAL_RISK = {
  { scene = "losses", core = true, title = "What is a loss?",
    about = "To fit a model, you must say what each miss costs. That choice is also an assumption about the noise." },
  { scene = "house", core = true, title = "Every house has its own line",
    about = "Least squares blames every miss on noise in the price. FRM lets each house have a line of its own." },
  { scene = "linear", core = true, title = "Where does the noise live?",
    about = "Move the noise from a line's offset to its slope, and see over many data sets which method gains." },
  { scene = "neighbourhoods", core = true, title = "Real houses, in neighbourhoods",
    about = "Rows often come in groups. On real sales, see how far to trust a line that rests on only a few of them." },
  { scene = "curve", title = "From lines to curves",
    about = "The same idea works for any formula with parameters, including one that you type." },
  { scene = "adaptations", title = "The smallest change that fits a point",
    about = "FRM asks how far a model must change to fit each point. Here you can look at those changes." },
  { scene = "playground", core = true, title = "Networks, side by side",
    about = "Train a small neural network by ERM and by FRM, on data and noise that you choose." },
  { scene = "universal", title = "Noise in the weights",
    about = "See which shapes of noise can come out of a network when only its weights are random." },
  { scene = "projection", title = "FRM's approximation",
    about = "FRM replaces a hard integral by an easy one. Compare the two on a problem where both can be computed." },
  { scene = "classify", title = "Classes in place of numbers",
    about = "When the output is a class, FRM asks how likely a small change of the model is to flip each answer." },
  { scene = "edges", images = "cifar10", title = "Which changes of a picture are small?",
    about = "Two pictures can differ in every pixel and still be close, if a small change of a network links them." },
  { scene = "cnn", images = "cifar10", title = "A network with eight labelled pictures",
    about = "The paper reports a large gain for a small convolutional network. This chapter repeats that experiment." },
  { scene = "resnet", images = "cifar10", title = "A real network, and the pictures that it trusts",
    about = "A network with eleven million weights learns new classes by each method. See which pictures FRM trusts.",
    download = "It is made for the trained network ResNet-18, and says how to download that." },
  { scene = "mountain-car", title = "A car on a hill",
    about = "ERM and FRM each learn how good every position and speed is for a car that must climb out of a valley." },
  { scene = "vae", images = "mnist", title = "What should a code remember?",
    about = "A network squeezes each picture into a few numbers. The loss decides what those numbers keep." },
}

---@type Chapter[]
local REGULARIZATION = {
  { scene = "pruning", core = true, title = "What can points without labels tell you?",
    about = "The second paper is about data without labels, which is cheap. It can rule out models before any label "
      .. "is seen." },
  { scene = "autoencoder", core = true, title = "Learning to rebuild the inputs",
    about = "A model first learns to squeeze and rebuild its inputs, which takes no labels, and then to predict." },
  { scene = "masked", title = "Learning to fill in a blank",
    about = "Hiding one input and predicting it from the others is another way to learn without labels." },
  { scene = "regularizers", title = "Many regularizers, one idea",
    about = "Many well-known methods are losses on unlabelled data. Try them on one small task." },
  { scene = "fashion", images = "fashion", title = "Real pictures of clothes",
    about = "A network learns to remove noise from pictures before it learns to name them." },
  { scene = "paraphrase", title = "Do two sentences mean the same?",
    about = "A small language model learns from plain text first, and from labelled pairs of sentences afterwards.",
    download = "Its full experiment needs the Microsoft Research Paraphrase Corpus, which you download yourself." },
  { scene = "combined", title = "Both ideas together",
    about = "Neither paper tries FRM together with a regularizer. This chapter does." },
  { scene = "bounds", core = true, title = "How many labels are enough?",
    about = "The paper's theorems say how many labels are sure to be enough, with a regularizer and without one." },
}

---@type Chapter[]
local CONCLUSION = {
  { scene = "summary", core = true, title = "When does FRM beat ERM?",
    about = "Check what you have learned with a few last predictions." },
}

local chapters = {} ---@type Chapter[]

---@param part string
---@param members Chapter[]
local function add_part(part, members)
  for _, chapter in ipairs(members) do
    chapter.part = part
    table.insert(chapters, chapter)
  end
end

add_part("Part 1: Functional risk minimization", FUNCTIONAL_RISK)
add_part("Part 2: Learning from data without labels", REGULARIZATION)
add_part("Conclusion", CONCLUSION)

return chapters
