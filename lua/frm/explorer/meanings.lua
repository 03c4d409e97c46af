-- What the words on the screens mean, by each word as it is usually written. Lines fit 80 columns.
---@type table<string, string>
return {
  accuracy = [[
Accuracy is the share of rows to which a classifier gives the right class.]],
  activation = [[
An activation is the bend, such as tanh or ReLU, that a network applies after
each hidden layer. Without one, the whole network would be linear.]],
  adaptation = [[
A row's adaptation is the smallest change of the parameters that makes the model
fit that row exactly. See ?metric for how the size of a change is measured.]],
  adaptive = [[
Adaptive FRM does not assume where the noise is. It estimates from the rows how
much of it is the same everywhere, as ERM assumes, how much follows FRM's
spread, and how much grows with the inputs. It then weighs the rows by that mix.]],
  anchor = [[
Anchors are the inputs at which FRM compares two functions, to say how far apart
they are. They need no labels, and by default they are the training inputs.]],
  ["auto-encoder"] = [[
An auto-encoder squeezes an input into a short code, and then rebuilds the
input from that code. It needs no labels, so it can serve as a regularizer.]],
  batch = [[
A batch is the group of rows from which one training step is computed.]],
  BERT = [[
BERT is a network that reads text. It is pre-trained by guessing words that
have been hidden from it.]],
  bound = [[
A bound is a guarantee from theory, such as a number of labels that is enough
to reach a given error. In practice far fewer may do.]],
  classifier = [[
A classifier is a model that predicts which of several classes a row belongs
to. Its decision regions are the inputs that it gives to each class.]],
  code = [[
A code is the list of numbers into which a representation turns one input. The
network that makes it is an encoder, and a decoder turns it back.]],
  contour = [[
A contour joins the points at which the risk is the same, as on a map of
hills. The best parameters lie inside the innermost one.]],
  ["cross-entropy"] = [[
Cross-entropy is the usual loss of a classifier. It is minus the logarithm of
the probability that the model gives to the right class.]],
  damping = [[
Damping is a small cost that FRM adds to every change of the parameters. Without
it, a change that moves no prediction at the anchors would be free.]],
  delta = [[
Delta is the chance that a bound's promise fails, because the rows that were
drawn happen to be unlucky. Its knob is called chance to fail.]],
  diverge = [[
Training diverges when its error grows without limit, usually because the
learning rate is too large. Such a trial has no result, and is counted apart.]],
  draw = [[
A draw is one random sample of the data. Either method can win a single draw
by luck, so the scenes compare them over many.]],
  ["end to end"] = [[
Training end to end fits the whole model to the labelled rows at once, with no
regularizer. It is the baseline that a regularizer has to beat.]],
  ERM = [[
Empirical risk minimization (ERM) chooses the parameters with the lowest
average loss on the training rows. With squared error it is least squares.
It assumes that one function made every row, and that noise was then added.]],
  F1 = [[
The F1 score judges a classifier of two classes. It is high only if the model
finds most of the positive rows, and most of those that it finds are positive.]],
  filter = [[
A filter is a small grid of weights that a convolutional network (CNN) slides
over a picture, to find one pattern wherever it occurs.]],
  FRM = [[
Functional risk minimization (FRM) assumes that every row comes from a function
of its own. It chooses the central function that needs the smallest changes to
fit each row exactly. So it trusts a row less if a small change of the function
would move the prediction there a long way. See also ?spread and ?adaptive.]],
  frozen = [[
A part of a model is frozen if training leaves its parameters as they are.]],
  gradient = [[
The gradient says how fast the risk changes with each parameter. Gradient
descent lowers the risk by taking small steps in the opposite direction.]],
  grouped = [[
Grouped FRM gives each group of rows, such as a neighbourhood, a function of its
own, and assumes that these vary around a shared one. See also ?shrinking.]],
  ["hidden unit"] = [[
A hidden unit computes one number inside a network: a weighted sum of its
inputs, passed through an activation. A layer is a row of such units.]],
  hypothesis = [[
A hypothesis is one function that the learner might choose, such as one line.
The more hypotheses there are, the more labels it takes to find a good one.]],
  interval = [[
A 95% interval shows how uncertain a measured number is. Intervals that are
made in this way contain the true value about 95 times in 100.]],
  knob = [[
A knob is one setting of a scene. Choose it with the up and down arrows, turn
it with left and right, and press I to read what it does.]],
  label = [[
A label, or target, is the right answer for a row, such as a price or a class.
Unlabelled rows have only inputs, and are usually far cheaper to get.]],
  ["learning rate"] = [[
The learning rate sets the size of each training step. If it is too small,
training is slow. If it is too large, training diverges.]],
  ["least squares"] = [[
Least squares chooses the parameters with the lowest sum of squared errors. It
is ERM with the squared loss.]],
  leverage = [[
A row's leverage says how unusual its inputs are: it is the share of its own
target that least squares copies into its prediction. For a linear model, FRM's
spread is the leverage times the number of rows.]],
  loss = [[
A loss is a number that says how wrong one prediction is, such as the square of
its error. See ?risk for the number that judges a model on all the rows.]],
  masking = [[
Masking hides a part of each input, and asks the model to fill it in. It needs
no labels, so it can serve as a regularizer.]],
  metric = [[
FRM's metric measures a change of the parameters by how much it changes the
predictions at the anchors. A change that alters the function little is small,
however large the numbers in it are.]],
  MSE = [[
The mean squared error (MSE) is the average of the squared differences between
the predictions and the targets. RMSE is its square root.]],
  noise = [[
Noise is the part of the data that the inputs do not explain. ERM assumes that
it is added to the output. FRM assumes that it is in the function itself.]],
  offset = [[
The offset, or intercept, of a line is its height where the input is 0.]],
  optimizer = [[
An optimizer is the rule by which training changes the parameters at each
step, such as plain gradient descent (SGD) or Adam.]],
  overfitting = [[
A model overfits when it follows the noise in its training rows. Its training
error is then low, but its test error is high.]],
  parameter = [[
A parameter is a number in the model that training chooses, such as a line's
slope. Each point of parameter space stands for one whole function.]],
  ["pre-training"] = [[
Pre-training fits a representation to unlabelled rows, by a regularizer's loss,
before any label is used.]],
  pruning = [[
Pruning rules out the hypotheses that do badly on unlabelled rows, before any
label is used to choose among the others.]],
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
  shrinking = [[
Shrinking moves a group's own fit towards the one that all groups share. The
fewer rows the group has, the more of its fit is luck, and the further it moves.]],
  spread = [[
A row's spread says how far its prediction moves when the function changes by a
typical small amount. FRM divides the row's squared error by its spread, so a
row with a large spread has little weight.
In a map of runs, the spread says how much their predictions differ instead.]],
  sweep = [[
A sweep repeats an experiment over many seeds and settings. Each single run of
the experiment is called a trial.]],
  ["t-SNE"] = [[
t-SNE draws long lists of numbers as points in a plane, so that similar lists
lie near each other. Its axes have no meaning.]],
  tau = [[
Tau is the most that a regularizer's loss may be. Representations with a higher
loss are ruled out, so a lower tau leaves fewer for the labels to choose from.]],
  Taylor = [[
The Taylor approximation treats a model as linear in its parameters, near
their present values. It makes FRM's risk cheap to compute.]],
  ["test error"] = [[
The test error is measured on rows that training never saw, so it says how
well the model predicts. The training error, on the rows that it saw, is too
kind.]],
  VAE = [[
A variational auto-encoder (VAE) is an auto-encoder whose codes are random,
and are kept near a standard bell curve. So new codes can be drawn and
decoded.]],
  validation = [[
Validation rows are kept out of training, and are used to choose settings such
as the learning rate. The test rows then still give a fair final score.]],
  value = [[
In the mountain car, a state's value says how good that position and speed
are, judged by how soon the car can reach its goal from there.]],
  weight = [[
A row's weight says how much it counts in a fit. ERM gives every row the same,
and FRM gives each one over its spread. A network's parameters are also called
weights.]],
}
