-- A terminal with pixels. libvterm keeps the text; this answers questions and keeps the pictures. As in real
-- terminals, text erases the sixels in its cells, while kitty's images stay until they are deleted.
local core = require "frm.core"
local decode = require "decode"
local t = require "support.test"
local Terminal = require "tui.terminal"

local Pixels = setmetatable({ CELL_WIDTH = 8, CELL_HEIGHT = 17 }, { __index = Terminal })
Pixels.__index = Pixels

local TERM = os.getenv "CONDA_PREFIX" and "rxvt-256color" or "rxvt-unicode-256color" -- one that ncurses knows
local LARGEST_SIXEL, LARGEST_CHUNK = 1000, 4096

local function cell_key(column, row)
  return 1000 * row + column
end

local function cover(cells, place)
  for row = place.row, place.row + place.rows - 1 do
    for column = place.column, place.column + place.columns - 1 do cells[cell_key(column, row)] = place end
  end
end

-- Besides Terminal's options: `has` ("kitty", "sixel" or "neither"), `background` as the terminal spells it,
-- `registers`, `mute` (answers wait in `unsent`) and `bytes_a_second`.
function Pixels.open(options)
  options.env = options.env or {}
  options.env.TERM = options.env.TERM or TERM
  local self = setmetatable(Terminal.open(options), Pixels)
  self.has, self.mute, self.bytes_a_second = options.has, options.mute, options.bytes_a_second
  self.background, self.registers = options.background or "0000/0000/3333", options.registers or 256
  self.unparsed, self.unsent, self.busy_until = "", "", 0
  self.images, self.sixels, self.pictures_received, self.rows_received = {}, {}, 0, {}
  return self
end

Pixels.WITHOUT_SIXEL = os.getenv "FRMLAB_WITHOUT_SIXEL" ~= nil
Pixels.KINDS = Pixels.WITHOUT_SIXEL and { "kitty" } or { "kitty", "sixel" }

function Pixels.case(name, options, body)
  Terminal.case(name, options, body, Pixels.open)
end

function Pixels:answer(text)
  if self.mute then self.unsent = self.unsent .. text else self:type(text) end
end

function Pixels:unmute()
  self:type(self.unsent)
  self.mute, self.unsent = false, ""
  return self
end

function Pixels:place(image, first, columns)
  local column, row = self.pty:cursor()
  local rows = image.height // self.CELL_HEIGHT
  return { image = image, column = column, row = row, first = first, columns = columns, rows = rows }
end

function Pixels:count_picture(place)
  self.pictures_received = self.pictures_received + 1
  local key = cell_key(place.column, place.row)
  self.rows_received[key] = (self.rows_received[key] or 0) + 1
end

function Pixels:take_sixel(body)
  local width, height, data = body:match '^0;1q"1;1;(%d+);(%d+)(.*)'
  local image = { width = tonumber(width), height = tonumber(height), sixel = data }
  assert(image.width <= LARGEST_SIXEL and image.height <= LARGEST_SIXEL, "xterm would cut this picture")
  assert(image.width % self.CELL_WIDTH == 0 and image.height % self.CELL_HEIGHT == 0, "a picture must fill whole cells")
  local place = self:place(image, 0, image.width // self.CELL_WIDTH)
  cover(self.sixels, place)
  if self.new_size then self:clip_sixels() end
  self:count_picture(place)
end

function Pixels:finish_upload()
  local keys = self.upload.keys
  local image = { width = tonumber(keys.s), height = tonumber(keys.v), kitty = table.concat(self.upload) }
  t.equal(keys.f .. keys.o .. keys.C, "24z1")
  t.equal(image.width .. "x" .. image.height, keys.c * self.CELL_WIDTH .. "x" .. keys.r * self.CELL_HEIGHT)
  assert(not self.images[keys.i], "an image that is replaced in place flickers")
  image.places = { self:place(image, 0, tonumber(keys.c)) }
  self.images[keys.i == "0" and image or keys.i] = image
  self.upload = nil
  self:count_picture(image.places[1])
end

function Pixels:take_kitty(body)
  local control, payload = body:match "^G([^;]*);?(.*)"
  local keys = {}
  for key, value in control:gmatch "(%a)=([^,]*)" do keys[key] = value end
  if keys.a == "q" then return self:answer(("\27_Gi=%s;OK\27\\"):format(keys.i)) end
  assert(keys.q == "2" and #payload <= LARGEST_CHUNK, "kitty would answer this command")
  local image = self.images[keys.i]
  if keys.a == "T" or not keys.a then
    self.upload = keys.a and { keys = keys } or self.upload
    table.insert(self.upload, payload)
    if keys.m == "0" then self:finish_upload() end
  elseif keys.a == "p" then
    table.insert(image.places, self:place(image, keys.x // self.CELL_WIDTH, tonumber(keys.c)))
  elseif keys.d == "A" then
    self.images = {}
  elseif keys.d == "i" then
    image.places = {}
  else
    t.equal(keys.d, "I")
    self.images[keys.i] = nil
  end
end

function Pixels:take_text(text)
  local damage = self.pty:show(text)
  for i = 1, #damage, 4 do
    local left, top, right, bottom = table.unpack(damage, i, i + 3)
    for row = top, bottom do
      for column = left, right do self.sixels[cell_key(column, row)] = nil end
    end
  end
  for question in text:gmatch "\27%[([?%d;]*[cSt])" do
    if question == "c" then self:answer(self.has == "sixel" and "\27[?63;1;4;22c" or "\27[?62;22c") end
    if question == "16t" then self:answer(("\27[6;%d;%dt"):format(self.CELL_HEIGHT, self.CELL_WIDTH)) end
    if question == "?1;1;0S" and self.has == "sixel" then self:answer(("\27[?1;0;%dS"):format(self.registers)) end
  end
end

function Pixels:take_string(kind, body)
  if kind == "_" and self.has == "kitty" then self:take_kitty(body) end
  if kind == "P" and self.has == "sixel" then self:take_sixel(body) end
  if kind == "]" and body == "11;?" then self:answer(("\27]11;rgb:%s\7"):format(self.background)) end
  if self.watcher then self.watcher() end
end

-- Where the last sequence or character starts, if it has not all come.
local function unfinished_tail(text)
  local last = text:find "[\xC2-\xF4][\x80-\xBF]*$"
  return text:find "\27%[?[?%d;]*$" or last and not utf8.len(text, last) and last or #text + 1
end

function Pixels:read(seconds)
  if not self.bytes_a_second then return self.pty:read(seconds) end
  repeat until core.clock() >= self.busy_until
  local bytes = self.pty:read(seconds, 256)
  self.busy_until = core.clock() + #bytes / self.bytes_a_second
  return bytes
end

function Pixels:receive(seconds)
  local bytes = self:read(seconds)
  self.received[#self.received + 1] = bytes
  local pending, at = self.unparsed .. bytes, 1
  while true do
    local start, _, kind = pending:find("\27([_P%]])", at)
    local stop = start or at - 1 + unfinished_tail(pending:sub(at))
    self:take_text(pending:sub(at, stop - 1))
    at = stop
    local ending = start and pending:find(kind == "]" and "[\7\\]" or "\27\\", start, kind ~= "]")
    if not ending then break end
    self:take_string(kind, (pending:sub(start + 2, ending - 1):gsub("\27$", "")))
    at = ending + (kind == "]" and 1 or 2)
  end
  self.unparsed = pending:sub(at)
  return bytes ~= ""
end

-- A terminal that has shrunk keeps nothing beyond its edges, not even of a picture that was already on its way.
function Pixels:clip_sixels()
  for key in pairs(self.sixels) do
    if key % 1000 > self.new_size.columns or key // 1000 > self.new_size.rows then self.sixels[key] = nil end
  end
end

function Pixels:resize(columns, rows)
  self.new_size = { columns = columns, rows = rows }
  self:clip_sixels()
  return Terminal.resize(self, columns, rows)
end

-- The place of the picture in each cell that has one.
function Pixels:cells()
  if self.has == "sixel" then return self.sixels end
  local cells = {}
  for _, image in pairs(self.images) do
    for _, place in ipairs(image.places) do cover(cells, place) end
  end
  return cells
end

function Pixels:cell_count()
  local count = 0
  for _ in pairs(self:cells()) do count = count + 1 end
  return count
end

function Pixels:cell_pixels(key, place)
  local image = place.image
  image.rgb = image.rgb or image.sixel and decode.sixel(image.sixel, image.width, image.height)
    or decode.kitty(image.kitty, 3 * image.width * image.height)
  local left = (key % 1000 - place.column + place.first) * self.CELL_WIDTH
  local top = (key // 1000 - place.row) * self.CELL_HEIGHT
  local lines = {}
  for y = top, top + self.CELL_HEIGHT - 1 do
    local start = 3 * (y * image.width + left)
    lines[#lines + 1] = image.rgb:sub(start + 1, start + 3 * self.CELL_WIDTH)
  end
  return table.concat(lines)
end

-- For each cell with a picture, its red, green and blue bytes, row by row. The key is 1000 * row + column.
function Pixels:photograph()
  local photograph = {}
  for key, place in pairs(self:cells()) do photograph[key] = self:cell_pixels(key, place) end
  return photograph
end

-- The cells in which a picture hides a character, or lies outside every pane.
function Pixels:ghost_count()
  local cells, count, row = self:cells(), self:cell_count(), 0
  for line in self:text():gmatch "[^\n]*" do
    row = row + 1
    local column, enclosed = 0, line:find "^│" or line:find "^┃"
    for _, code in utf8.codes(line) do
      column = column + 1
      if enclosed and code == 32 and cells[cell_key(column, row)] then count = count - 1 end
    end
  end
  return count
end

function Pixels:await_pixels(description, condition)
  self:await(description, function() return not self:receive(0.01) and condition() end)
  return self
end

-- The blank cells inside the named panes, as their borders show them.
function Pixels:inside_count(...)
  local lines, count = {}, 0
  for line in self:text():gmatch "[^\n]*" do lines[#lines + 1] = { utf8.codepoint(line, 1, -1) } end
  for _, name in ipairs { ... } do
    local column, top = self:locate("╭ " .. name)
    local right, bottom = column, top
    repeat right = right + 1 until not lines[top][right] or lines[top][right] == utf8.codepoint "╮"
    repeat bottom = bottom + 1 until not lines[bottom] or lines[bottom][column] ~= utf8.codepoint "│"
    count = count + (right - column - 1) * (bottom - top - 1)
  end
  return count
end

function Pixels:fills(...)
  local names = { ... }
  self:shows("q quit", ...)
  return self:await_pixels("pictures in " .. table.concat(names, ", "), function()
    local cells = self:inside_count(table.unpack(names))
    return cells > 0 and cells == self:cell_count() and self:ghost_count() == 0
  end)
end

return Pixels
