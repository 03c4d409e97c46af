-- What `frmlab run` prints once a scene has finished: a report for people, or JSON for programs.
local check = require "frm.base.check"
local core = require "frm.core"
local grid = require "frm.experiment.sweep.grid"
local json = require "frm.base.json"
local show = require "frm.base.show"
local sweep = require "frm.experiment.sweep"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local outcome = {}

---@class Claim
---@field diverged? integer seeds on which either side diverged, so that it cannot hold
---@field trials? integer of how many
---@field note? string another reason why it does not hold

outcome.JSON_DIGITS = 15 -- so that a knob of 0.8 reads as 0.8

local CLAIM_KEYS = { "name", "paper", "measured", "holds" }
local OPTIONAL_CLAIM_KEYS = { "interval", "diverged", "trials", "note" }

---@param values table
---@param keys string[] in order
---@param optional_keys? string[] those that follow, unless their value is nil
---@return table object
local function ordered(values, keys, optional_keys)
  local entries = {}
  local count = 0
  local function add(key)
    entries[count + 1] = key
    entries[count + 2] = values[key]
    count = count + 2
  end
  for _, key in ipairs(keys) do add(key) end
  for _, key in ipairs(optional_keys or {}) do
    if values[key] ~= nil then add(key) end
  end
  return json.object(entries)
end

---@param values table
---@return table object which is one in JSON even if it is empty
local function as_object(values)
  return next(values) and values or json.object {}
end

---@param session Session
---@return Claim[]
---@return table results
local function measure(session)
  local defined = session.scene
  local claims = defined.claims and defined.claims(session.run) or {}
  local results = defined.results and defined.results(session.run) or {}
  return claims, results
end

---@param session Session
---@return string
function outcome.json(session)
  local claims, results = measure(session)
  local document = {
    scene = session.scene.name,
    seed = session.seed,
    knobs = ordered(session.values, tree.map(session.scene.knobs, function(knob) return knob.name end)),
    results = as_object(results),
    claims = tree.map(claims, function(claim) return ordered(claim, CLAIM_KEYS, OPTIONAL_CLAIM_KEYS) end),
  }
  local divergences = sweep.divergences()
  for _, divergence in ipairs(divergences) do divergence.point = as_object(divergence.point) end
  if #divergences > 0 then document.diverged = divergences end
  local keys = { "scene", "seed", "knobs", "results", "claims" }
  return json.encode(ordered(document, keys, { "diverged" }), outcome.JSON_DIGITS)
end

---@param claim Claim
---@return string
local function verdict(claim)
  if claim.holds then return "yes" end
  if claim.diverged then return ("NO: %s of %s diverged"):format(claim.diverged, claim.trials) end
  return claim.note and "NO: " .. claim.note or "NO"
end

---@param claims Claim[]
---@return string
local function claims_table(claims)
  local rows = { { "claim", "paper", "measured", "holds" } }
  for _, claim in ipairs(claims) do
    local measured = type(claim.measured) == "number" and text.number(claim.measured, 3) or tostring(claim.measured)
    if claim.interval then measured = text.with_interval(measured, table.unpack(claim.interval)) end
    table.insert(rows, { claim.name, grid.format(claim.paper), measured, verdict(claim) })
  end
  return text.table(rows, "llll")
end

---@return string? report of where this run's trials diverged; nil if none did
function outcome.divergences()
  local rows = tree.map(sweep.divergences(), function(found)
    local place = table.concat(grid.words(found.point, check.sorted_keys(found.point)), " ")
    return { ("%d of %d"):format(found.diverged, found.trials), found.sweep, place }
  end)
  if #rows == 0 then return nil end
  return "Some trials diverged. Means leave them out, and no claim that needs them holds.\n" .. text.table(rows, "rll")
end

---@param session Session
---@return string
function outcome.report(session)
  local claims, results = measure(session)
  local body = session.scene.report and session.scene.report(session.run)
  if not body and next(results) then body = show(results) end
  local sections = { ("%s (seed %d)"):format(session:title(), session.seed) }
  if body then table.insert(sections, body) end
  sections[#sections + 1] = outcome.divergences()
  if #claims > 0 then table.insert(sections, claims_table(claims)) end
  return core.printable(table.concat(sections, "\n\n"), true)
end

return outcome
