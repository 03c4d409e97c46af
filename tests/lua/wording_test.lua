-- Every bundled scene asks a question, and explains its panes and its knobs.
local core = require "frm.core"
local scene = require "frm.scene"
local t = require "support.test"

local WIDEST_TITLE = 51 -- what the top line has room for at 80 columns
local FEWEST_WORDS = 4

local function is_sentence(help)
  if not help then return false end
  local _, words = help:gsub("%S+", "")
  return words >= FEWEST_WORDS and help:find "^[^%l]" and help:find '%.[")]?$'
end

local function faults_of(defined)
  local faults = {}
  local title = defined.title or ""
  if not title:find "%?$" then table.insert(faults, "the title is no question") end
  if core.width(title) > WIDEST_TITLE then table.insert(faults, "the title is too long for 80 columns") end
  local opening = defined.lesson[1] and defined.lesson[1].text
  if type(opening) ~= "string" then table.insert(faults, "no opening text for the list of scenes") end
  for _, pane in ipairs(defined.panes) do
    if not is_sentence(pane.help) then table.insert(faults, "pane " .. pane.name) end
  end
  for _, knob in ipairs(defined.knobs) do
    if knob.shown ~= false and not is_sentence(knob.help) then table.insert(faults, "knob " .. knob.name) end
  end
  return table.concat(faults, ", ")
end

for _, name in ipairs(scene.bundled()) do
  t.case(name .. " has a question for its title, and a sentence for each pane and knob", function()
    t.equal(faults_of(scene.peek(name)), "")
  end)
end

t.case("a scene that does not is found out", function()
  local clipped = {
    title = "a line", lesson = {}, panes = { { name = "data" } },
    knobs = { { name = "rows", help = "how many have a label" }, { name = "edits", shown = false } },
  }
  t.equal(faults_of(clipped), "the title is no question, no opening text for the list of scenes, pane data, knob rows")
end)

t.finish()
