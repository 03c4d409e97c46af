-- Asking the terminal about pictures: answers that come late, in pieces or never.
local Pixels = require "tui.pixels"
local shell = require "support.shell"
local t = require "support.test"

local TARGET = Pixels.path "tests/tui/target.lua"
local BRAILLE = "\xE2[\xA0-\xA3]"
local THEN_READ = '"$0" "$@"; echo "in the shell"; read line; echo "read <$line>"'

local function shows_pictures(screen)
  screen:await("pictures", function(text) return screen:cell_count() > 0 and not text:find(BRAILLE) end)
  return screen
end

local function is_asked(screen)
  screen:await("the questions", function() return screen.unsent:find "c$" end)
  return screen
end

-- By the time that a key has been answered twice, pictures would have been ordered.
local function keeps_characters(screen)
  screen:shows("height 1;"):press("b"):shows("height 2;"):press("b"):shows("height 3;"):matches(BRAILLE)
  screen:press("q"):exits(0)
  t.lacks(screen:bytes(), "a=T")
  t.lacks(screen:bytes(), "\27P")
  return screen
end

for _, has in ipairs(Pixels.KINDS) do
  Pixels.case(has .. ": the first frame does not wait, and an answer in pieces is no keys", {
    TARGET, has = has, mute = true,
  }, function(screen)
    is_asked(screen):matches(BRAILLE)
    screen:open_prompt():type("left"):shows "lua> left"
    -- Longer than a lone Escape is waited for, after the start of each answer and in its middle.
    for piece in screen.unsent:gmatch "[^\27;]*[\27;]?" do
      screen:type(piece)
      repeat until not screen:receive(0.035)
    end
    screen.unsent = ""
    shows_pictures(screen:unmute()):type("right"):shows "lua> leftright "
  end)
end

Pixels.case("an answer after a quick quit does not reach the shell", {
  TARGET, has = "kitty", mute = true, shell = THEN_READ,
}, function(screen)
  is_asked(screen):shows("q quit"):press "q"
  repeat until not screen:receive(0.2)
  screen:unmute():shows("in the shell"):enter("mine"):shows("read <mine>"):exits(0)
end)

Pixels.case("without any answer there are characters, and Escape and quitting work", {
  TARGET, has = "kitty", mute = true,
}, function(screen)
  screen:open_prompt():close_prompt():open_prompt():press "escape"
  screen:await("Escape to be read", function() return not screen.pty:has_unread() end)
  repeat until not screen:receive(0.15) -- less than Escape is held back for
  keeps_characters(screen:press("3"):shows("q quit", "height 1;"):hides "Image")
end)

Pixels.case("--graphics draws what it is told to, even without an answer, and warns", {
  TARGET, "--graphics", "kitty", has = "kitty", mute = true, env = { TMUX = "yes" },
}, function(screen)
  screen.CELL_WIDTH, screen.CELL_HEIGHT = 10, 20
  shows_pictures(screen):shows "--graphics text"
end)

Pixels.case("a new font is followed, and panes too large for pictures go back to characters", {
  TARGET, has = "kitty", columns = 80, rows = 24,
}, function(screen)
  local function change_font(width, height, columns)
    screen:fills("Square", "Image", "Line")
    screen.CELL_WIDTH, screen.CELL_HEIGHT, screen.pictures_received = width, height, 0
    screen:resize(columns, 24)
  end
  change_font(12, 25, 81)
  screen:await("pictures of the new size", function() return screen.pictures_received > 0 end)
  change_font(250, 250, 82)
  screen:shows("the panes are drawn in characters:", "8192"):matches(BRAILLE)
  t.equal(screen:cell_count(), 0)
end)

Pixels.case("Ctrl-C neither clears the screen nor cuts an answer in two", {
  TARGET, has = "kitty", mute = true,
}, function(screen)
  is_asked(screen):open_prompt():type("dropped"):shows "lua> dropped"
  local head, tail = screen.unsent:match "^(.-;)(.*)"
  screen.received, screen.unsent = {}, tail
  screen:type(head):press("ctrl-c"):hides "dropped"
  shows_pictures(screen:unmute()):type("kept"):shows "lua> kept "
  t.lacks(screen:bytes(), "\27[2J")
end)

Pixels.case("a terminal without pixels keeps its characters", { TARGET, has = "neither" }, keeps_characters)
Pixels.case("so does one with too few colours", { TARGET, has = "sixel", registers = 16 }, keeps_characters)

for name, options in pairs {
  ["--graphics text"] = { TARGET, "--graphics=text" },
  tmux = { TARGET, env = { TMUX = "yes" } },
  screen = { TARGET, env = { TERM = "screen-256color" } },
  NO_COLOR = { TARGET, env = { NO_COLOR = "1" } },
} do
  options.has = "kitty"
  Pixels.case("with " .. name .. " the terminal is not asked", options, function(screen)
    t.lacks(keeps_characters(screen):bytes(), "\27[c")
  end)
end

Pixels.case("the plain prompt gives up on an answer, and takes a late one for no keys", {
  "repl", has = "kitty", mute = true,
}, function(screen)
  screen:shows("lua> "):enter("_ = frm.plot({ 1, 3, 2 }, { height = 8 })"):matches(BRAILLE .. ".*lua> ")
  screen:unmute():enter("6 * 7 .. '!'"):shows("lua> 6 * 7", "42!"):leave_plain_prompt()
end)

t.case("doctor says what the terminal answered", function()
  for has, expected in pairs {
    kitty = "kitty's protocol, cells of 8x17 pixels, background #000033",
    sixel = Pixels.WITHOUT_SIXEL and "characters, because the terminal has sixel, but this frmlab was built without"
      or "sixel, cells of 8x17 pixels, background #000033",
    neither = "characters, because the terminal has neither kitty's protocol nor sixel",
  } do
    local screen = Pixels.open { "doctor", has = has }:exits(0):shows("pictures   " .. expected)
    t.equal(screen.pty:modes().cooked, true)
  end
  t.contains(shell.succeed "doctor", "characters, because there is no terminal to ask")
end)

t.case("--graphics refuses other words", function()
  Pixels.open { "--graphics", "png" }:exits(2):shows "--graphics is auto, kitty, sixel or text, not 'png'"
end)

t.finish()
