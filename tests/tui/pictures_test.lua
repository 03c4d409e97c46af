-- Pictures in the panes, by decoding what is sent in each protocol.
local Pixels = require "tui.pixels"
local shell = require "support.shell"
local t = require "support.test"

local TARGET, COUNTER = Pixels.path "tests/tui/target.lua", Pixels.path "tests/tui/counter.lua"
local WIDTH, HEIGHT = Pixels.CELL_WIDTH, Pixels.CELL_HEIGHT
local ERM_ON_DARK, ERM_ON_LIGHT, NAVY, WHITE = 0xF5862E, 0xD55E00, 0x000033, 0xFFFFFF

-- Sixel gives each channel in whole percent.
local function bytes_of(screen, rgb)
  return (string.pack(">I3", rgb):gsub(".", function(byte)
    if screen.has == "kitty" then return byte end
    return string.char(((byte:byte() * 100 + 127) // 255 * 255 + 50) // 100)
  end))
end

-- How many pixels have exactly that colour, and their middle, in cells from 1.
local function find_color(screen, rgb)
  local wanted, count, x, y = bytes_of(screen, rgb), 0, 0, 0
  for key, pixels in pairs(screen:photograph()) do
    for pixel = 0, pixels:find(wanted, 1, true) and WIDTH * HEIGHT - 1 or -1 do
      if pixels:sub(3 * pixel + 1, 3 * pixel + 3) == wanted then
        count = count + 1
        x = x + key % 1000 + (pixel % WIDTH + 0.5) / WIDTH
        y = y + key // 1000 + (pixel // WIDTH + 0.5) / HEIGHT
      end
    end
  end
  return count, x / count, y / count
end

local function fills_all(screen)
  return screen:fills("Square", "Image", "Line")
end

local function same(first, second)
  for key, pixels in pairs(first) do
    if second[key] ~= pixels then return false end
  end
  for key in pairs(second) do
    if not first[key] then return false end
  end
  return true
end

local function returns_to(screen, photograph)
  return screen:await_pixels("the earlier pictures", function() return same(screen:photograph(), photograph) end)
end

for _, has in ipairs(Pixels.KINDS) do
  local function case(name, options, body)
    options.has, options.columns, options.rows = has, options.columns or 80, 24
    Pixels.case(has .. ": " .. name, options, body)
  end

  case("panes hold the exact colours, and the mouse and the cursor read the right place", { TARGET }, function(screen)
    fills_all(screen)
    t.between(find_color(screen, NAVY) / (screen:cell_count() * WIDTH * HEIGHT), 0.5, 0.95)
    for _, rgb in ipairs { 0xFF0000, 0x00FF00, 0x0000FF } do t.between(find_color(screen, rgb), 5000, 15000) end
    local count, x, y = find_color(screen, ERM_ON_DARK)
    t.between(count, 25, 150)
    local function pointed(column, row)
      local before = screen:matches "pointed at ([^;]*);"
      screen:click(column, row):hides("pointed at " .. before)
      return screen:matches "pointed at (%S+)" + 0, screen:matches "pointed at %S+ (%S+);" + 0
    end
    local column, row = math.floor(x), math.floor(y)
    local next_x, next_y = pointed(column + 1, row + 1)
    local own_x, own_y = pointed(column, row)
    t.close(own_x + (x - column - 0.5) * (next_x - own_x), 3, 0.02)
    t.close(own_y + (y - row - 0.5) * (next_y - own_y), 7, 0.02)

    local plain = screen:photograph()
    screen:press("z"):click(column, row):shows(("x %.3g"):format(own_x):sub(1, 5))
    screen:await_pixels("the cursor on the square", function()
      return screen:photograph()[1000 * row + column]:find(bytes_of(screen, 0xE5E5E5):rep(WIDTH), 1, true)
    end)
    screen:press "+"
    screen:await_pixels("a closer look", function() return not same(screen:photograph(), plain) end)
    returns_to(screen:press("0", "z"), plain)
  end)

  case("only what changes is sent, and no cell is ever bare meanwhile", { TARGET }, function(screen)
    local cells, before = fills_all(screen):cell_count(), screen:photograph()
    local _, top = screen:locate "╭ Line"
    screen.rows_received, screen.received = {}, {}
    function screen.watcher() t.equal(screen:cell_count(), cells) end
    screen:press("b"):shows "height 2;"
    screen:await_pixels("the line to move", function() return not same(screen:photograph(), before) end)
    for _ = 1, 19 do screen:press("down"):receive(0.005) end -- which scrolls the knobs, beside the line
    returns_to(screen:shows("knob20"):type(("b"):rep(8)):shows "height 1;", before)
    for key in pairs(screen.rows_received) do t.between(key // 1000, top + 1, 24) end
    t.lacks(screen:bytes(), "\27[2J")
    screen.watcher = nil
  end)

  case("overlays, one pane, the prompt and resizing leave no ghost", { TARGET }, function(screen)
    local first = fills_all(screen):photograph()
    for key, sign in pairs { ["?"] = "Keys", ["/"] = "Commands", [":"] = "esc back" } do
      screen:press(key):shows(sign)
      screen:await_pixels("text with no picture on it", function() return screen:ghost_count() == 0 end)
      returns_to(screen:press("escape"):hides(sign), first)
    end
    screen:press("2"):hides("Square"):fills "Image"
    screen:press("4"):hides "Image"
    screen:await_pixels("the knobs alone", function() return screen:cell_count() == 0 end)
    returns_to(screen:press "4", first)
    screen:resize(160, 30):press "1"
    screen:await_pixels("a pane wider than a sixel may be", function() return screen:cell_count() > 158 * 20 end)
    screen:fills("Square")
    returns_to(screen:press("1"):resize(80, 24), first)
    screen:press("q"):exits(0)
    t.equal(screen:cell_count(), 0)
  end)

  case("a light background, and the theme for projectors", { TARGET, background = "ff/ff/ee" }, function(screen)
    t.between(find_color(fills_all(screen), ERM_ON_LIGHT), 25, 150)
    t.between(find_color(screen, 0xFFFFEE), 50000, math.huge)
    screen:press "T"
    screen:await_pixels("a white background", function() return find_color(screen, WHITE) > 50000 end)
  end)

  case("the shell and the editor get a clean terminal, and the pictures come back", {
    COUNTER, shell = '"$0" "$@"; echo "in the shell"; read line; echo "read <$line>"; read line; fg',
    env = { EDITOR = "sh " .. shell.write("editor", 'echo Well?; read word; echo "got <$word>"; read word') },
  }, function(screen)
    screen:fills("Total"):press("ctrl-z"):shows "in the shell"
    t.equal(screen:cell_count(), 0)
    screen:enter("one"):shows("read <one>"):press "enter"
    screen:fills("Total"):press("E"):shows "Well?"
    t.equal(screen:cell_count(), 0)
    screen:enter("two"):shows("got <two>"):press "enter"
    screen:fills("Total").pty:signal "KILL"
    screen:exits(137)
  end)

  case("a crash leaves no picture", { COUNTER }, function(screen)
    screen:fills("Total").pty:signal "ABRT"
    t.equal(screen:exits(134):cell_count(), 0)
    t.equal(screen.pty:modes().cooked, true)
  end)

  case("frames are dropped, not queued, while the terminal lags", { TARGET }, function(screen)
    local first = fills_all(screen):photograph()
    screen.mute, screen.rows_received = true, {}
    for press = 1, 9 do screen:press("b"):shows(("height %d;"):format(press % 9 + 1)) end
    returns_to(screen:unmute(), first)
    for _, times in pairs(screen.rows_received) do t.between(times, 1, 4) end
  end)

  case("frm.plot at the plain prompt draws pixels, and keeps what was typed ahead", { "repl" }, function(screen)
    screen:shows("lua> "):type 'figure = frm.figure { { kind = "points", x = { 1 }, y = { 2 }, color = "erm" } }\r'
    screen:type("_ = frm.plot(figure, { height = 10, width = 60 })\r'next' .. 'line'\r"):shows "nextline"
    t.equal(screen:cell_count(), 600)
    local count, _, y = find_color(screen, ERM_ON_DARK)
    t.between(count, 25, 150)
    t.between(y, select(2, screen:locate "frm.plot"), select(2, screen:locate "nextline"))
    screen:leave_plain_prompt()
  end)
end

Pixels.case("a terminal without pixels gets tints that suit its background",
  { "house", "seeds=20", has = "neither", background = "ffff/ffff/ffff" }, function(screen)
  local PALE_BLUE, NAVY_BLUE = "\27[48;5;189m", "\27[48;5;17m"
  screen:await("FRM's band", function() return screen:bytes():find(PALE_BLUE, 1, true) end)
  screen:shows "20 draws"
  screen.received = {}
  screen:press "ctrl-l"
  screen:await("the band again", function() return screen:bytes():find(PALE_BLUE, 1, true) end)
  t.lacks(screen:bytes(), NAVY_BLUE)
end)

if Pixels.WITHOUT_SIXEL then return t.finish() end

Pixels.case("sixels that xterm has forgotten come back with the focus", { TARGET, has = "sixel" }, function(screen)
  local first = fills_all(screen):photograph()
  screen.sixels = {}
  returns_to(screen:type "\27[O\27[I", first)
  screen:press("q"):exits(0)
  t.equal(screen:bytes():match ".*\27%[%?1004(%a)", "l")
end)

t.case("sixel's palette keeps the house scene close to its true colours", function()
  local function house(has)
    local screen = Pixels.open { "house", "seeds=20", "--paused", has = has }:shows "20 draws"
    return screen:fills("Data", "Parameter space", "Training")
  end
  local exact, screen = house("kitty"):photograph(), house "sixel"
  local total, worst, count = 0, 0, 0
  for key, pixels in pairs(screen:photograph()) do
    for i = 1, #pixels do
      local difference = math.abs(pixels:byte(i) - exact[key]:byte(i))
      total, worst, count = total + difference, math.max(worst, difference), count + 1
    end
  end
  t.between(total / count, 0, 2)
  t.between(worst, 1, 18 + 36 + 2) -- half a step of the colour cube, a shared register, and whole percents
end)

t.finish()
