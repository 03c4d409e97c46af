-- Defining scenes, and finding the files that define them.
local check = require "frm.base.check"
local core = require "frm.core"
local knobs = require "frm.scene.knobs"
local lesson = require "frm.scene.lesson"
local modules = require "frm.scene.modules"

---@class frm.scenes
local M = {}

---@class scenes
---@field latest? Scene the one most recently defined
---@field words string[] the KNOB=VALUE words of the command line
local scene = { public = M, words = {} }

---@class Pane
---@field name string in the names of exported files
---@field draw fun(run: Run): Figure
---@field help? string one plain sentence that says what it shows
---@field shown? fun(run: Run): boolean whether it is on screen; it is exported regardless
---@field point? fun(run: Run, pointer: Pointer) the mouse

---@class Pointer
---@field action "press"|"drag"|"release"|"right-press"|"wheel-up"|"wheel-down"
---@field x number
---@field y number
---@field width number of a character cell, in the figure's units
---@field height number

---@class Key
---@field key string one or more, with spaces between
---@field help string
---@field hint? string a word for the bottom line
---@field action fun(run: Run, key: string)

---@class Claim
---@field name string
---@field paper any
---@field measured any
---@field interval? number[] the measured figure's, at 95%
---@field holds boolean

---@class Live
---@field step fun(self: any): boolean? one visible step; true when it was the last

---@class Scene
---@field name string
---@field title? string
---@field knobs? Knob[]
---@field setup? fun(run: Run) stores what the others need in `run`
---@field step? fun(run: Run): boolean? one visible step; true when it was the last
---@field live? fun(run: Run): Live in place of `step`: makes one run to watch, on which no result depends
---@field pace? number steps a second in the explorer; 25 by default
---@field work? fun(run: Run): boolean? a few milliseconds of unpaced work; true when none is left
---@field panes? Pane[]
---@field keys? Key[]
---@field caption? string|fun(run: Run): string
---@field notes? fun(run: Run): string[] shown under the knobs; the first is always on screen
---@field results? fun(run: Run): table for --json
---@field report? fun(run: Run): string what `frmlab run` prints; by default the results
---@field lesson? any[] each a LessonStep; in a definition, it may be just its text
---@field claims? fun(run: Run): Claim[]
local Scene = { __name = "scene" }

local RULES = {
  name = "string!", title = "string", knobs = "table", setup = "function", step = "function", pace = "positive",
  work = "function", panes = "table", keys = "table", caption = "any", notes = "function", results = "function",
  report = "function", claims = "function", lesson = "table", live = "function",
}
local PANE = { name = "string!", draw = "function!", help = "string", shown = "function", point = "function" }
local KEY = { key = "string!", help = "string!", hint = "string", action = "function!" }
local COMMANDS = { "run", "fit", "predict", "merge", "data", "repl", "list", "new", "reference", "doctor", "course" }

---@param field string
---@param entries? table[]
---@param rules table<string, Rule>
---@return table[] checked copies
local function check_each(field, entries, rules)
  local checked = {}
  for i, entry in ipairs(entries or {}) do
    checked[i] = check.options(("frm.scene: %s, number %d"):format(field, i), entry, rules)
  end
  return checked
end

---@param run Run
---@return boolean? finished
local function step_live(run)
  return run.live:step()
end

---Defines a scene: knobs, a `setup` and a `step` that work on a run, and panes that draw it. One
---file then serves the explorer, `frmlab run` and exports. docs/scenes.md lists the fields.
---
---    frm.scene { name = "wave", knobs = { { name = "speed", default = 1.0, min = 0, max = 5 } },
---      panes = { { name = "wave", draw = function(run)
---        local x = frm.linspace(0, 6, 99)
---        return frm.figure { { kind = "line", x = x, y = frm.sin(run.knobs.speed * x) } }
---      end } } }
---@param definition Scene
---@return Scene
function M.scene(definition)
  local self = check.options("frm.scene", definition, RULES)
  if self.live and self.step then check.fail "frm.scene: give either step or live, since a live run takes the steps" end
  if self.live then self.step = step_live end
  self.knobs = knobs.define("frm.scene", self.knobs or {})
  self.panes = check_each("panes", self.panes, PANE)
  self.keys = check_each("keys", self.keys, KEY)
  self.lesson = lesson.define(self)
  scene.latest = setmetatable(self, Scene)
  return self
end

---@return string
function Scene:__tostring()
  return "scene " .. self.name
end

---For a script that is not a scene: its knobs' values, from the command line's KNOB=VALUE words.
---
---    frm.knobs { { name = "rows", default = 100, min = 2 } }
---@param definitions Knob[]
---@return table<string, KnobValue>
function M.knobs(definitions)
  check.value("frm.knobs", "its argument", definitions, "table!")
  return knobs.from_words(knobs.define("frm.knobs", definitions), scene.words)
end

---@return string[] names of the scenes that come with frmlab
function scene.bundled()
  local names = {}
  for _, file in ipairs(core.list_folder(modules.BUNDLED_FOLDER)) do
    local name = file:match "^(.+)%.lua$"
    if name then table.insert(names, name) end
  end
  table.sort(names)
  return names
end

---@param target string a scene's name, or a Lua file
---@return string path
---@return boolean bundled
function scene.find(target)
  local names = scene.bundled()
  if check.index_of(names, target) then return modules.BUNDLED_FOLDER .. target .. ".lua", true end
  if target:find "%.[ct]sv$" then
    check.misuse("%s is a table; try: frmlab house file=%s x=COLUMN y=COLUMN", target, target)
  end
  local looks_like_a_file = target:find "%.lua$" or target:find "/"
  if not looks_like_a_file then
    local command = core.nearest(target, COMMANDS)
    if command then check.misuse("%s", check.unknown("command", target, { command })) end
    check.misuse("%s", check.unknown("scene", target, names))
  end
  if core.path_kind(target) ~= "file" then check.fail("cannot open %s: there is no such file", target) end
  return target, false
end

---Runs a file.
---@param path string
---@param words string[] become its `...` and `arg`
---@return Scene? scene the one it returned, or else the last it defined
---@return any result
function scene.load(path, words)
  local chunk = modules.compile(path)
  scene.latest = nil
  scene.words = words
  _G.arg = { [0] = path, table.unpack(words) }
  local result = chunk(table.unpack(words))
  if getmetatable(result) == Scene then return result, result end
  return scene.latest, result
end

---Loads a scene just to read about it, and leaves the current file's words as they were.
---@param name string of a bundled scene
---@return Scene
function scene.peek(name)
  local latest = scene.latest
  local words = scene.words
  local arguments = _G.arg
  local defined = scene.load((scene.find(name)), {})
  scene.latest = latest
  scene.words = words
  _G.arg = arguments
  return assert(defined)
end

return scene
