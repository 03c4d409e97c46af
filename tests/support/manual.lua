-- The examples of a Markdown page. A block fenced as `output` shows what the block before it prints.
local shell = require "support.shell"

local manual = {}

local SEPARATOR = "\f"
local NUMBER = "%-?%d+%.?%d*"
local TOLERANCE = 1e-4 -- the last digits depend on the processor

-- A list of { code, output } for the blocks in one language.
function manual.examples(page, language)
  local examples, previous = {}, nil
  for fence, content in shell.read(page):gmatch "```(%w*)\n(.-)```" do
    if fence == "output" then assert(previous, page .. " has output that follows no example").output = content end
    previous = (fence == "lua" or fence == "sh") and { code = content } or nil
    if fence == language then table.insert(examples, previous) end
  end
  return examples
end

-- Runs the examples as one script, and returns what each printed. With `apart`, they share no local variables.
function manual.run_lua(examples, apart)
  local parts = {}
  for _, example in ipairs(examples) do table.insert(parts, example.code) end
  local between = ("%s;io.write(%q)\n%s"):format(apart and "end" or "", SEPARATOR, apart and "do\n" or "")
  local script = shell.write("page.lua", "do\n" .. table.concat(parts, between) .. "end")
  local status, output, errors = shell.run("", "env", "-C", shell.folder(), shell.frmlab, "run", script)
  assert(status == 0, errors)
  local printed = {}
  for part in (output .. SEPARATOR):gmatch("(.-)" .. SEPARATOR) do table.insert(printed, part) end
  return printed
end

-- Runs shell commands in a folder, and returns what they printed.
function manual.run_shell(code, folder)
  local script = 'frmlab() { "$0" "$@"; }\n' .. code
  local status, output, errors = shell.run("", "env", "-C", folder, "sh", "-ec", script, shell.frmlab)
  assert(status == 0, errors)
  return output
end

-- Rounding decides how many steps a solver takes to converge, and the widths of numbers decide the spacing.
local function normalized(text)
  local without_steps = text:gsub("(Marquardt in )%d+", "%1some"):gsub("(Newton in )%d+", "%1some")
  return (without_steps:gsub("[ \t]+", " "):gsub(" ?\n ?", "\n"):match "^%s*(.-)%s*$")
end

local function is_near(shown, printed)
  local decimals = shown:match "%.(%d+)"
  local last_digit = decimals and 10 ^ -#decimals or 0
  local allowed = math.max(1.5 * last_digit, TOLERANCE * math.abs(tonumber(shown)))
  return math.abs(tonumber(shown) - tonumber(printed)) <= allowed
end

-- Whether two texts have the same words, and the same numbers but for rounding.
function manual.agrees(shown, printed)
  shown, printed = normalized(shown), normalized(printed)
  if shown:gsub(NUMBER, "0") ~= printed:gsub(NUMBER, "0") then return false end
  local next_printed = printed:gmatch(NUMBER)
  for number in shown:gmatch(NUMBER) do
    if not is_near(number, next_printed()) then return false end
  end
  return true
end

return manual
