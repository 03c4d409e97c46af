-- Why a fit ended at no minimum, in words. Each completes "it had not converged after 40 steps: ...".
local probes = require "frm.optimize.probes"
local text = require "frm.base.text"

local endings = {
  SADDLE = "it stopped on a hump or a saddle, where the slope is 0 but the error is lower nearby",
  OUT_OF_STEPS = "it reached the limit on steps while the error was still falling",
  UNSETTLED = "the weights of the rows and the parameters kept changing each other, and did not settle",
  WILD_WEIGHTS = "the parameters hardly move the predictions of some rows, so those rows' weights grew without bound",
  NO_CURVATURE = "the risk has no finite second derivatives where it stopped",
  BLURRED = "an input lies so far from 0, for its range, that rounding swamps its powers; subtract a round number near "
    .. "its values from that input",
  STALLED = "no step lowered the error, though its slope is not 0; it may have a corner or a jump there, or rounding "
    .. "may hide the way down",
}

local FAR = 100 -- times a parameter's first size
local INVOLVED = 0.1 -- of the largest share in a direction
local MOST_NAMED = 4

---@param problem Problem
---@param theta Tensor
---@param flags Tensor
---@return string values such as "a = 2 and b = 5"
---@return integer count
local function name_values(problem, theta, flags)
  local named = {}
  for position, flag in ipairs(flags:totable()) do
    if flag ~= 0 then table.insert(named, problem:label(position) .. " = " .. text.number(theta[position]:item())) end
  end
  local count = #named
  if count > MOST_NAMED then
    named = table.move(named, 1, MOST_NAMED - 1, 1, {})
    table.insert(named, text.count(count - #named, "other parameter"))
  end
  return text.list(named), count
end

---@param problem Problem
---@param theta Tensor
---@param direction Tensor
---@return Tensor involved 1 for each parameter that the direction changes much
function endings.involved(problem, theta, direction)
  local shares = direction:abs() / probes.sizes(problem, theta)
  return shares:ge(shares:max() * INVOLVED)
end

---@param problem Problem
---@param theta Tensor
---@param flags Tensor the parameters that move
---@return string
function endings.runaway(problem, theta, flags)
  return ("the error keeps falling as the parameters run away (they reached %s), so it may have no minimum"):format(
    (name_values(problem, theta, flags)))
end

---@param problem Problem
---@param theta Tensor
---@param suspects Tensor 1 for each parameter that has not come to rest
---@return string? ending if any of them has grown far beyond its start
function endings.if_far(problem, theta, suspects)
  local first_sizes = probes.sizes(problem, problem.flatten(problem.start))
  local far = theta:abs():gt(first_sizes * FAR) * suspects
  if far:max():item() > 0 then return endings.runaway(problem, theta, far) end
end

---@param problem Problem
---@param theta Tensor
---@param flags Tensor the parameters without effect
---@return string
function endings.flat(problem, theta, flags)
  local values, count = name_values(problem, theta, flags)
  local has_moved = ((theta - problem.flatten(problem.start)) * flags):abs():max():item() > 0
  return ("%s %s, where the error is flat: a small change of %s has no effect"):format(
    has_moved and "it ran off to" or "it started at", values, count == 1 and "that parameter" or "those parameters")
end

---@param problem Problem
---@param theta Tensor
---@param flags Tensor the parameters that stand in for each other
---@return string
function endings.merged(problem, theta, flags)
  return ("at %s the parameters can stand in for each other, as they cannot elsewhere; the model may have more terms "
    .. "than the rows need"):format((name_values(problem, theta, flags)))
end

---@param problem Problem
---@param theta Tensor
---@param flags Tensor
---@return string
function endings.edge(problem, theta, flags)
  return ("it stopped at %s, an edge beyond which the model is not defined"):format(
    (name_values(problem, theta, flags)))
end

return endings
