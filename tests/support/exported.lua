-- Exported PNG and GIF files, read back as pixels.
local shell = require "support.shell"

local exported = {}

local Picture = {}
Picture.__index = Picture

-- As 0xRRGGBB, from (0, 0) at the top left.
function Picture:at(x, y)
  return self.pixels[y * self.width + x + 1]
end

local function is_near(rgb, wanted)
  for shift = 0, 16, 8 do
    if math.abs((rgb >> shift & 255) - (wanted >> shift & 255)) > 48 then return false end
  end
  return true
end

-- The box around all pixels of about that colour, and their number; nil if there is none.
function Picture:find(wanted)
  local box = { left = math.huge, right = -1, top = math.huge, bottom = -1, count = 0 }
  for i, rgb in ipairs(self.pixels) do
    if is_near(rgb, wanted) then
      local x, y = (i - 1) % self.width, (i - 1) // self.width
      box.left, box.right = math.min(box.left, x), math.max(box.right, x)
      box.top, box.bottom = math.min(box.top, y), math.max(box.bottom, y)
      box.count = box.count + 1
    end
  end
  return box.count > 0 and box or nil
end

-- The lengths of the pieces of a level line of that colour.
function Picture:dashes(wanted)
  local box = assert(self:find(wanted))
  local lengths, was_inked = {}, false
  for x = box.left, box.right do
    local inked = is_near(self:at(x, (box.top + box.bottom) // 2), wanted)
    if inked and not was_inked then lengths[#lengths + 1] = 0 end
    if inked then lengths[#lengths] = lengths[#lengths] + 1 end
    was_inked = inked
  end
  return lengths
end

-- Python's zlib inflates it, and checks each chunk's CRC on the way.
local INFLATE = [[
import struct, sys, zlib
png, at, packed = open(sys.argv[1], "rb").read(), 8, b""
while at < len(png):
    end = at + 8 + struct.unpack_from(">I", png, at)[0]
    assert zlib.crc32(png[at + 4:end]) == struct.unpack_from(">I", png, end)[0]
    packed += png[at + 8:end] if png[at + 4:at + 8] == b"IDAT" else b""
    at = end + 4
sys.stdout.buffer.write(zlib.decompress(packed))
]]

local function predicted(filter, left, up, corner)
  if filter < 4 then return filter == 1 and left or filter == 2 and up or filter == 3 and (left + up) // 2 or 0 end
  local to_left, to_up, to_corner = math.abs(up - corner), math.abs(left - corner), math.abs(left + up - 2 * corner)
  if to_left <= to_up and to_left <= to_corner then return left end
  return to_up <= to_corner and up or corner
end

function exported.png(path)
  local width, height, _, kind = (">I4I4BB"):unpack(shell.read(path), 17)
  local status, bytes, errors = shell.run(INFLATE, "python3", "-", path)
  assert(status == 0, errors)
  local channels = kind == 6 and 4 or 3
  local pixels, above = {}, {}
  for y = 0, height - 1 do
    local start = y * (width * channels + 1) + 1
    local filter, row = bytes:byte(start), {}
    for i = 1, width * channels do
      local guess = predicted(filter, row[i - channels] or 0, above[i] or 0, above[i - channels] or 0)
      row[i] = (bytes:byte(start + i) + guess) & 255
    end
    for i = 1, #row, channels do pixels[#pixels + 1] = row[i] << 16 | row[i + 1] << 8 | row[i + 2] end
    above = row
  end
  return setmetatable({ width = width, height = height, pixels = pixels }, Picture)
end

local function read_blocks(bytes, at)
  local blocks = {}
  repeat
    blocks[#blocks + 1], at = ("s1"):unpack(bytes, at)
  until blocks[#blocks] == ""
  return table.concat(blocks), at
end

local function lzw_decoded(bytes, least_bits)
  local clear = 1 << least_bits
  local pieces, words, bits, previous = {}, {}, least_bits + 1, nil
  local position, next_code = 0, 0
  bytes = bytes .. "\0\0\0"
  while true do
    local code = ("<I3"):unpack(bytes, position // 8 + 1) >> position % 8 & (1 << bits) - 1
    position = position + bits
    if code == clear + 1 then return table.concat(pieces) end
    if code == clear then
      words, bits, next_code, previous = {}, least_bits + 1, clear + 2, nil
    else
      local word = code < clear and string.char(code) or words[code] or previous .. previous:sub(1, 1)
      if previous then words[next_code], next_code = previous .. word:sub(1, 1), next_code + 1 end
      if next_code == 1 << bits and bits < 12 then bits = bits + 1 end
      pieces[#pieces + 1], previous = word, word
    end
  end
end

-- Each frame as it is seen, with its `delay`. Frames must be whole, and have their own palettes.
function exported.gif(path)
  local bytes = shell.read(path)
  local width, height = ("<I2I2"):unpack(bytes, 7)
  local frames, at = {}, 14
  local delay, transparent
  while bytes:byte(at) ~= 0x3B do
    local kind = bytes:sub(at, at + 1)
    local data
    if kind:byte() == 0x21 then
      data, at = read_blocks(bytes, at + 2)
      if kind == "\x21\xF9" then delay, transparent = ("<xI2B"):unpack(data) end
    else
      local palette = at + 10
      at = palette + 3 * (2 << (bytes:byte(at + 9) & 7))
      local least_bits = bytes:byte(at)
      data, at = read_blocks(bytes, at + 1)
      local indices, pixels = lzw_decoded(data, least_bits), {}
      for i = 1, width * height do
        local index = indices:byte(i)
        pixels[i] = index == transparent and frames[#frames].pixels[i] or (">I3"):unpack(bytes, palette + 3 * index)
      end
      table.insert(frames, setmetatable({ width = width, height = height, pixels = pixels, delay = delay }, Picture))
    end
  end
  return frames
end

return exported
