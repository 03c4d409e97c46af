-- Made-up pairs of sentences, which stand in for MRPC in the live run where that is missing.
local methods = require "paraphrase.methods"

local SAME_SHARE = 0.6
local ROOMS = 999

local PEOPLE = { "the mayor", "a farmer", "the teacher", "my neighbour", "the captain", "a student", "the doctor" }
local VERBS = { { "bought", "purchased" }, { "mended", "repaired" }, { "found", "discovered" }, { "hid", "concealed" } }
local THINGS = { "a boat", "the clock", "an old map", "the piano", "a red bicycle", "the ladder", "a radio" }
local DAYS = { "Monday", "Tuesday", "Wednesday", "Thursday", "Friday" }
local SLOTS = { PEOPLE, VERBS, THINGS, DAYS }

---@param rng Rng
---@param most integer
---@return integer
local function pick(rng, most)
  return math.floor(rng:integers({ 1 }, 1, most):item())
end

---@param rng Rng
---@param is_same boolean if not, the second sentence differs in one fact
---@return string[] pair
local function make_pair(rng, is_same)
  local changed_slot = not is_same and pick(rng, #SLOTS)
  local first = {}
  local second = {}
  for slot, words in ipairs(SLOTS) do
    local place = pick(rng, #words)
    first[slot] = words[place]
    second[slot] = slot == changed_slot and words[place % #words + 1] or words[place]
  end
  local room = pick(rng, ROOMS) -- a rare word, such as real sentences have
  return {
    ("On %s, %s %s %s in room %d."):format(first[4], first[1], first[2][1], first[3], room),
    ("In room %d, %s %s %s on %s."):format(room, second[1], second[2][2], second[3], second[4]),
  }
end

---@param count integer
---@param rng Rng
---@return PairPart
return function(count, rng)
  local part = { pairs = {}, classes = {} }
  for i = 1, count do
    local is_same = rng:uniform():item() < SAME_SHARE
    part.pairs[i] = make_pair(rng, is_same)
    part.classes[i] = is_same and methods.PARAPHRASE or 1
  end
  return part
end
