-- frm.bounds: the sample sizes of Garg and Liang's theorems. docs/regularizers.md states them.
local check = require "frm.base.check"
local text = require "frm.base.text"

---@class frm.bounds
local M = {}

---@class Bound sample sizes that suffice, not rounded
---@field name string
---@field unlabelled number
---@field labelled number
---@field end_to_end? number labelled rows for the same guarantee with no regularizer
---@field saving? number the difference
---@field constant? number C, where the theorem leaves it open
local Bound = { __name = "bound" }

---@return string
function Bound:__tostring()
  local function rows(count) return count < 1e15 and text.count(math.ceil(count)) or text.number(count) end
  local name = self.name
  if self.constant then name = ("%s, up to a constant (C = %s)"):format(name, text.number(self.constant)) end
  local line =
    ("%s: %s unlabelled and %s labelled rows suffice"):format(name, rows(self.unlabelled), rows(self.labelled))
  if not self.end_to_end then return line end
  return ("%s; %s labelled with no regularizer"):format(line, rows(self.end_to_end))
end

---@alias Size number|fun(radius: number): number a class's log covering number, or that as a function of the radius

---@class BoundOptions
---@field eps0 number how closely the unlabelled rows must fix the regularizer's loss; between 0 and 1/2
---@field eps1 number the excess error; between 0 and 1/2
---@field delta number the chance of failure
---@field constant? number C; 1 by default

---@class ClassSizes: BoundOptions
---@field f Size
---@field g Size
---@field h Size
---@field pruned Size the part of h's class that the regularizer leaves
---@field lipschitz? number L; 1 by default

local SHARED = { eps0 = "number!", eps1 = "number!", delta = "number!" }
local FINITE = check.merge(SHARED, { f = "nonnegative!", g = "nonnegative!", h = "nonnegative!",
  pruned = "nonnegative!" })
local COVERED = check.merge(SHARED,
  { f = "any!", g = "any!", h = "any!", pruned = "any!", lipschitz = "positive", constant = "positive" })
local DIMENSIONS = check.merge(SHARED,
  { gh = "nonnegative!", pruned = "nonnegative!", fh = "nonnegative", constant = "positive" })

---@param where string
---@param options table
---@param rules table
---@return table
local function checked(where, options, rules)
  options = check.options(where, options, rules)
  for _, limit in ipairs { { "eps0", 0.5 }, { "eps1", 0.5 }, { "delta", 1 } } do
    local name, most = limit[1], limit[2]
    if options[name] <= 0 or options[name] >= most then
      check.fail("%s: %s must be above 0 and below %s, not %s", where, name, most, options[name])
    end
  end
  return options
end

---@param where string
---@param fields table
---@return Bound
local function bound(where, fields)
  fields.saving = fields.end_to_end and fields.end_to_end - fields.labelled
  if (fields.saving or 0) < 0 then
    check.fail("%s: pruned is a part of the whole class, so it cannot be the larger", where)
  end
  return setmetatable(fields, Bound)
end

---Theorem 1: finite classes, in which some f, g and h have no loss. f, g, h and pruned are the logarithms
---of the classes' sizes, and pruned counts the h whose loss can be at most eps0.
---
---    frm.bounds.theorem1 { f = 5, g = 5, h = 40, pruned = 8, eps0 = 0.05, eps1 = 0.1, delta = 0.05 }
---@param options ClassSizes
---@return Bound
function M.theorem1(options)
  local given = checked("frm.bounds.theorem1", options, FINITE)
  local confidence = math.log(2 / given.delta)
  return bound("frm.bounds.theorem1", {
    name = "Theorem 1", unlabelled = (given.g + given.h + confidence) / given.eps0,
    labelled = (given.f + given.pruned + confidence) / given.eps1,
    end_to_end = (given.f + given.h + confidence) / given.eps1,
  })
end

---@param number integer
---@param options ClassSizes
---@param power integer of 1 / eps1
---@return Bound
local function by_covering(number, options, power)
  local where = "frm.bounds.theorem" .. number
  local given = checked(where, options, COVERED)
  local function size(name, eps)
    local value = given[name]
    if type(value) == "function" then value = value(eps / (4 * (given.lipschitz or 1))) end
    check.value(where, name, value, "nonnegative!")
    return value
  end
  local factor = (given.constant or 1) * math.log(1 / given.delta)
  local function labelled(name)
    return factor / given.eps1 ^ power * (size("f", given.eps1) + size(name, given.eps1))
  end
  return bound(where, {
    name = "Theorem " .. number,
    unlabelled = factor / given.eps0 ^ 2 * (size("g", given.eps0) + size("h", given.eps0)),
    labelled = labelled "pruned", end_to_end = labelled "h", constant = given.constant or 1,
  })
end

---Theorem 2, up to a constant: infinite classes, and no loss need reach 0. f, g, h and pruned are log covering
---numbers or functions from frm.bounds.ball; pruned covers the h whose loss is within 2 eps0 of the best's.
---
---    frm.bounds.theorem2 { f = 5, g = 40, h = frm.bounds.ball(9), pruned = 8, eps0 = 0.1, eps1 = 0.1, delta = 0.05 }
---@param options ClassSizes
---@return Bound
function M.theorem2(options)
  return by_covering(2, options, 2)
end

---Theorem 3, up to a constant: Theorem 2 with unlabelled rows from another domain, on which `pruned` is judged.
---
---    frm.bounds.theorem3 { f = 5, g = 40, h = 40, pruned = 20, eps0 = 0.1, eps1 = 0.1, delta = 0.05 }
---@param options ClassSizes
---@return Bound
function M.theorem3(options)
  return by_covering(3, options, 2)
end

---Theorem 4, up to a constant: as Theorem 2, where some f and h make no error. Labels then grow as 1 / eps1.
---
---    frm.bounds.theorem4 { f = 5, g = 40, h = 40, pruned = 8, eps0 = 0.1, eps1 = 0.1, delta = 0.05 }
---@param options ClassSizes
---@return Bound
function M.theorem4(options)
  return by_covering(4, options, 1)
end

---@class ClassDimensions: BoundOptions
---@field gh number the VC dimension of g after h
---@field pruned number that of f after the h that the regularizer leaves
---@field fh? number that of f after any h

---Theorem 5, up to a constant: by the VC dimensions of g after h (gh), of f after the pruned h (pruned) and,
---for comparison, of f after any h (fh).
---
---    frm.bounds.theorem5 { gh = 300, pruned = 30, fh = 200, eps0 = 0.1, eps1 = 0.1, delta = 0.05 }
---@param options ClassDimensions
---@return Bound
function M.theorem5(options)
  local given = checked("frm.bounds.theorem5", options, DIMENSIONS)
  local function rows(dimension, eps)
    return (given.constant or 1) / eps ^ 2 * (dimension * math.log(1 / eps) + math.log(1 / given.delta))
  end
  return bound("frm.bounds.theorem5", {
    name = "Theorem 5", unlabelled = rows(given.gh, given.eps0), labelled = rows(given.pruned, given.eps1),
    end_to_end = given.fh and rows(given.fh, given.eps1), constant = given.constant or 1,
  })
end

---The log covering number of parameters that lie in a ball, as a function of the covering's radius.
---
---    frm.bounds.ball(30, 1)(0.025)
---@param parameters integer
---@param radius? number the ball's; 1 by default
---@return fun(radius: number): number
function M.ball(parameters, radius)
  check.value("frm.bounds.ball", "the number of parameters", parameters, "count!")
  check.value("frm.bounds.ball", "the radius", radius, "positive")
  return function(eps)
    check.value("frm.bounds.ball", "the covering's radius", eps, "positive!")
    return parameters * math.log(1 + 2 * (radius or 1) / eps)
  end
end

---@class Saving
---@field name string
---@field log_ratio number pruning lowers the log covering number of h's class by at least this
---@field saving number labelled rows: C / eps^2 times that
---@field constant number
local Saving = { __name = "saving" }

---@return string
function Saving:__tostring()
  return ("%s: the log covering number falls by at least %s, which saves %s labelled rows, up to a constant (C = %s)")
    :format(self.name, text.number(self.log_ratio, 4), text.number(self.saving, 4), text.number(self.constant))
end

---@alias LemmaOptions { d: integer, r: integer, eps: number, lipschitz?: number, constant?: number }

local LEMMA = { d = "count!", r = "count!", eps = "positive!", lipschitz = "positive", constant = "positive" }
local MOST_FEATURES = 10000000

---@param number integer
---@param options LemmaOptions
---@param hidden integer inputs that h does not read
---@return Saving
local function lemma(number, options, hidden)
  local where = "frm.bounds.lemma" .. number
  local given = check.options(where, options, LEMMA)
  local radius = given.eps / (4 * (given.lipschitz or 1))
  if radius >= 0.5 then check.fail("%s: eps / (4 lipschitz) must be below 1/2", where) end
  if given.r > MOST_FEATURES then check.fail("%s: r must be at most %s", where, text.count(MOST_FEATURES)) end
  if 2 * given.r >= given.d - hidden then
    check.fail("%s: r must be below %s = %s, not %d", where, hidden == 0 and "d / 2" or "(d - 1) / 2",
      text.number((given.d - hidden) / 2), given.r)
  end
  local constant = given.constant or 1
  local total = 0
  for i = 1, given.r do total = total + math.log((given.d - hidden - 2 * given.r + i) / i) end
  return setmetatable({
    name = "Lemma " .. number, log_ratio = total, saving = constant / given.eps ^ 2 * total, constant = constant,
  }, Saving)
end

---Lemma 6: what a linear auto-encoder from d inputs to r features prunes, ln binom(d - r, r).
---
---    frm.bounds.lemma6 { d = 100, r = 30, eps = 0.1 }
---@param options LemmaOptions
---@return Saving
function M.lemma6(options)
  return lemma(6, options, 0)
end

---Lemma 7: what predicting a masked input from r features prunes, ln binom(d - 1 - r, r).
---
---    frm.bounds.lemma7 { d = 100, r = 30, eps = 0.1 }
---@param options LemmaOptions
---@return Saving
function M.lemma7(options)
  return lemma(7, options, 1)
end

return M
