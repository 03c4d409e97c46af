-- The lesson of the universal scene.
local theorem = require "universal.theorem"

local GOAL = 0.1 -- the share of misplaced points that the task asks for
local ALIKE = 0.05 -- two distributions of y that differ by less look the same
local ROUNDING = 1e-9

---@param counts Tensor [bins of y, bins of x]
---@return number total_variation between the distributions of y in the left half and in the right half
local function difference_of_halves(counts)
  local halves = counts:reshape({ #counts, 2, -1 }):sum(3)
  local shares = halves / halves:sum(1, true)
  return (shares:column(1) - shares:column(2)):abs():sum():item() / 2
end

---@param shares Tensor [bins]
---@return number count of the bins that are higher than both their neighbours
local function peaks(shares)
  local inner = shares:slice(1, 2, #shares - 1)
  local higher_neighbour = shares:slice(1, 1, #shares - 2):maximum(shares:slice(1, 3))
  return inner:gt(higher_neighbour + ROUNDING):sum():item()
end

---@type LessonStep[]
return {
  {
    pane = "target",
    text = [[
      ERM (empirical risk minimization) assumes noise in a model's output. FRM (functional risk minimization) puts it in
      the weights. What kinds of data can that describe? Here is a hard case: at each x, y lies near one of two values.
      No curve with bell-shaped noise added looks like this.]],
    holds = function() return peaks(theorem.TARGET:column(1):flatten()) == 2 end,
  },
  {
    pane = "functions", replay = true,
    text = [[
      Our network cuts x into cells, and has one weight for its height in each, so it draws a staircase. For every data
      point we draw new random weights, and read y off that staircase at one x, where the ring is. Nothing is added to y
      afterwards.]],
    holds = function(run)
      local point = run.live.latest:take { 1 }
      return math.abs(run.live:evaluate(1, point.x):item() - point.y:item()) < ROUNDING
    end,
  },
  {
    pane = "network",
    text = [[
      This picture counts the points from many such networks. Each cell's weight is drawn like the target's y in the
      middle of that cell. What will the picture show if the network has a width of 1, and so a single cell?]],
    ask = {
      choices = { "Level stripes", "Stripes that bend like the target's" },
      knobs = { width = 1 },
      answer = function(run) return difference_of_halves(run.live.counts) < ALIKE and 1 or 2 end,
      because = [[
        With one cell, every network is a level line, so y cannot depend on x. The random weight still gives two
        stripes, which bell-shaped noise could not.]],
    },
  },
  {
    pane = "network", knobs = { width = 1 },
    text = [[
      A point is misplaced if it would have to move for the picture to match the target. Turn width with the Right
      arrow key, until fewer than 10% of the points are misplaced once the counting has ended.]],
    task = {
      done = function(run) return run.live:distance() < GOAL end,
      hint = "Narrower cells follow the target's curves more closely. Try a width of 16 or more.",
      solution = { width = 16 },
      because = function(run)
        return ([[At width %d, %.0f%% are misplaced. Some of that is only chance, since even points drawn from the
          target itself never fill the bins exactly.]]):format(run.knobs.width, 100 * run.live:distance())
      end,
    },
  },
  {
    pane = "distance", knobs = { width = 16 },
    text = [[
      This pane measures every width. Theorem 1 of the FRM paper says that a wide enough network comes as near as you
      like, so noise in the weights is not a narrow assumption. It does not say that training finds these weights: we
      set them by hand, and FRM in practice assumes Gaussian ones.]],
  },
}
