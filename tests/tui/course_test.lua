-- frmlab course: its path, its memory, and what it does with a progress file that it cannot use.
local chapters = require "frm.course.chapters"
local core = require "frm.core"
local frm = require "frm"
local scene = require "frm.scene"
local shell = require "support.shell"
local t = require "support.test"
local Terminal = require "tui.terminal"

local SAMPLE = shell.read "tests/formats/course-1.json"

local function progress_path(folder)
  return folder .. "/state/frmlab/course.json"
end

local function home_with(content)
  local folder = shell.folder()
  core.make_folder(folder .. "/state/frmlab")
  core.write_file(progress_path(folder), content)
  return folder
end

-- Returns the exit status, the output and the errors.
local function without_terminal(folder, ...)
  return shell.run("", "env", "XDG_STATE_HOME=" .. folder .. "/state", shell.frmlab, "course", ...)
end

local function open(folder, ...)
  return Terminal.open { "course", "--speed", "16", folder = folder, columns = 80, rows = 24, ... }
end

t.case("every bundled scene is one chapter", function()
  local names = frm.lists.map(chapters, function(chapter) return chapter.scene end)
  table.sort(names)
  t.equal(table.concat(names, " "), table.concat(scene.bundled(), " "))
end)

t.case("a student goes from the welcome to the ending, and comes back to the same step", function()
  local folder = shell.folder()
  local screen = open(folder)
  screen:shows("Welcome.", "Chapter 1: What is a loss?"):press("n"):shows("1. losses", " 1/")
  screen:press("N"):shows("Chapter 1:"):press("s", "s", "s", "s"):shows("Chapter 5:", "This chapter is optional.")
  screen:press("S"):shows "This is a core chapter."
  screen:press("C"):shows("╭ Course", "▸ [>]"):enter("summary"):shows("Conclusion"):press "n"
  screen:shows("[b] FRM"):press("a"):shows "Not quite."
  screen:press("n"):shows("2/4"):press("N"):shows("[b] FRM"):press("b"):shows "You are right"
  screen:press("n"):shows("2/4", "a-c answer"):press("a"):shows("You are right"):press("q"):exits(0)

  screen = open(folder)
  screen:shows("2/4", "You are right: [a] ERM"):press("escape"):shows("n back to the course"):press("n"):shows "2/4"
  screen:shows("You are right"):press("n", "n"):shows("The answer is [c]"):press("n"):shows "not done yet"
  screen:press("right", "right"):shows("The task is done.", "n next chapter"):press "n"
  screen:shows("The end: when FRM beats ERM", "finished 1 of the", "1 of 2 predictions", "1 task.")
  screen:press("q"):exits(0)
  local saved = frm.json.decode(shell.read(progress_path(folder))).chapters.summary
  t.equal(("%s %s %d"):format(saved.finished, saved.steps["1"].right, saved.steps["3"].choice), "true false 0")
  open(folder):shows("The end:"):press("q"):exits(0)
end)

t.case("format 1 of the progress is listed and opens; a chapter can be named", function()
  local folder = home_with(SAMPLE)
  local _, listed = without_terminal(folder, "--list")
  t.contains(listed:gsub(" +", " "), "[ ] 1 losses", "[x] 2 house", "2 of 3 predictions", "1 task.", "at step 2 of")
  t.contains(select(3, without_terminal(folder)), "frmlab course --list")
  t.contains(select(3, without_terminal(folder, "huose")), "did you mean 'house'")
  t.contains(select(3, without_terminal(folder, "99")), "the chapters are 1 to")
  t.contains(select(3, without_terminal(home_with(SAMPLE:gsub("summary", "later")), "--list")), "chapter 'later'")
  t.equal(shell.read(progress_path(folder)), SAMPLE)
  open(folder):shows("2/4", "You are right"):press("q"):exits(0)
  open(folder, "2"):shows("Chapter 2:"):press("q"):exits(0)
end)

t.case("a damaged or newer file is named and kept, and --restart sets it aside", function()
  for content, cause in pairs {
    [SAMPLE:sub(1, 90)] = "line 6", [SAMPLE:gsub(": 1,", ": 2,", 1)] = "newer frmlab", ["{}"] = "frmlab_course",
    [SAMPLE:gsub('"right": false', '"right": "no"')] = "chapter house, step 2: right must be a boolean",
  } do
    local folder = home_with(content)
    local status, _, errors = without_terminal(folder)
    t.equal(status, 1)
    t.contains(errors, progress_path(folder), cause, "frmlab course --restart")
    t.equal(shell.read(progress_path(folder)), content)
    t.contains(select(2, without_terminal(folder, "--restart", "--list")), "course-old-1.json", "finished 0 of")
    core.write_file(progress_path(folder), SAMPLE)
    t.contains(select(2, without_terminal(folder, "--restart")), "course-old-2.json")
    t.equal(shell.read(folder .. "/state/frmlab/course-old-1.json"), content)
  end
end)

t.case("the course goes on when its file cannot be used, and keeps what another terminal has done", function()
  local folder = shell.folder()
  local screen = open(folder):shows "Chapter 1:"
  core.write_file(progress_path(folder), "{ broken")
  screen:press("s"):shows("Chapter 2:", "your progress is not being saved")
  t.equal(shell.read(progress_path(folder)), "{ broken")
  core.write_file(progress_path(folder), SAMPLE)
  screen:press("s"):shows("Chapter 3:", "2 of 3 predictions"):press("q"):exits(0)
end)

t.case("a scene called course.lua opens as ever, and g leads from it to the course", function()
  local path = shell.write("course.lua", 'return require("frm").scene { name = "my own course" }')
  local screen = Terminal.open { "course.lua", folder = path:match "(.*)/" }
  screen:shows("my own course"):press("g"):shows("all the lessons in order"):enter("lessons in order left")
  screen:shows("Welcome."):press("g"):shows("a program in this folder"):enter "course.lua"
  screen:shows("my own course"):hides("Welcome."):press("q"):exits(0)
end)

t.finish()
