-- Handouts as HTML and Markdown, with and without the answers.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

-- Each picture's title says its slope, and its legend what is revealed. An SVG holds both as text.
local SCENE = [[
local frm = require "frm"
return frm.scene {
  name = "quiz", title = "</title><script>alert(1)</script>?",
  knobs = { { name = "slope", default = 1 } },
  panes = { { name = "line", help = 'A "line" & <b>more</b>.', draw = function(run)
    return frm.figure { title = 'slope' .. run.knobs.slope .. ' " onerror="x',
      { kind = "line", x = { 0, 1 }, y = { 0, 0 }, label = "ground" },
      { kind = "line", x = { 0, 1 }, y = { 0, run.knobs.slope }, label = "ramp", color = "frm" } }
  end } },
  lesson = {
    { text = "Does it rise?", formula = "a < b", hide = { "ramp" },
      ask = { choices = { "<i>Yes</i>", "No" }, answer = 1, because = "The slope is positive." } },
    "The same picture, revealed.",
    { text = "And at minus two?", knobs = { slope = 3 }, ask = { choices = { "Up", "Down" }, knobs = { slope = -2 },
      answer = function(run) return run.knobs.slope > 0 and 1 or 2 end } },
    { text = "Reach seven.", knobs = { slope = 4 }, task = { hint = "Turn it up.", solution = { slope = 7 },
      done = function(run) return run.knobs.slope == 7 end, because = function() return "That is seven." end } },
    { text = "The solved picture.", knobs = { slope = 7 } },
    { text = "Something false.", knobs = { slope = 5 }, holds = function() return false end },
  },
}]]
local ANSWERS = { "The slope is positive.", "Set slope to 7.", "That is seven." }

local function write(...)
  local folder = shell.folder()
  shell.succeed("run", shell.write("quiz.lua", SCENE), "--handout", "--format", "svg", "--out", folder, ...)
  return folder
end

-- Each picture's slope, with a plus if the ramp is in it. coreutils decodes them.
local function pictures_in(page)
  local found = {}
  for digits in page:gmatch 'src="data:image/svg%+xml;base64,([^"]*)"' do
    local status, svg = shell.run(digits, "base64", "--decode")
    t.equal(status, 0)
    t.contains(svg, "</svg>")
    table.insert(found, svg:match "slope(%-?%d)" .. (svg:find "ramp" and "+" or ""))
  end
  return table.concat(found, " ")
end

t.case("the students' page is one file, whose figures give no answer away, and whose text stays text", function()
  local folder = write "--html"
  t.equal(table.concat(frm.files.list(folder), " "), "quiz-lesson.html")
  local page = shell.read(folder .. "/quiz-lesson.html")
  t.equal(pictures_in(page), "1 3+ 4+ 5+")
  t.contains(page, "answer to step 1.", "answer to step 4.", "(b) Down", "Turn it up.", "the picture differs")
  for _, answer in ipairs { "slope=7", "Answer.", table.unpack(ANSWERS) } do t.lacks(page, answer) end
  t.contains(page, "&lt;script&gt;", "(a) &lt;i&gt;Yes", "a &lt; b", "&quot;line&quot; &amp; &lt;b&gt;")
  for _, markup in ipairs { "<script", "<i>", "<b>", 'onerror="', "http:", "https:" } do t.lacks(page, markup) end
end)

t.case("the teacher's page has each answer, as the run settles it, and its picture", function()
  local page = shell.read(write("--html", "--answers") .. "/quiz-lesson-answers.html")
  t.equal(pictures_in(page), "1 1+ 1+ 3+ -2+ 4+ 7+ 7+ 5+")
  t.contains(page, "<strong>Answer.</strong> (b) Down", table.unpack(ANSWERS))
end)

t.case("Markdown is the default, and has the questions and tasks", function()
  local folder = write()
  local page = shell.read(folder .. "/quiz-lesson.md")
  t.contains(page, "**Question.** Does it rise?", "- (a) \\<i\\>Yes\\</i\\>\n- (b) No", "**Task.** Reach seven.")
  t.lacks(page, ANSWERS[1])
  t.equal(#frm.files.list(folder), 5)
  t.lacks(shell.read(folder .. "/quiz-lesson-step1.svg"), "ramp")
end)

t.case("flags that make no sense together are refused", function()
  t.contains(select(3, shell.call("run", "house", "--html")), "--html is for a handout")
  t.contains(select(3, shell.call("run", "house", "--answers")), "needs --handout")
  t.contains(select(3, shell.call("run", "house", "--handout", "--html", "--format", "pdf")), "png or svg")
end)

t.finish()
