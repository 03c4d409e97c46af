-- frmlab in a pseudo-terminal. Tests wait for what the screen shows, never for time to pass.
local core = require "frm.core"
local pty = require "pty"
local shell = require "support.shell"
local t = require "support.test"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE_SECONDS = tonumber(os.getenv "FRMLAB_PATIENCE") or 60
local KEYS = {
  enter = "\r", tab = "\t", escape = "\27", space = " ", up = "\27[A", down = "\27[B", right = "\27[C",
  left = "\27[D", ["shift-right"] = "\27[1;2C", pageup = "\27[5~", pagedown = "\27[6~", delete = "\27[3~",
  home = "\27[H", ["end"] = "\27[F",
}
local MOUSE = {
  press = "0;%d;%dM", drag = "32;%d;%dM", release = "0;%d;%dm", ["right-press"] = "2;%d;%dM",
  ["wheel-up"] = "64;%d;%dM",
}

-- A file of the project, for a program that runs in another folder.
function Terminal.path(relative)
  return select(2, shell.run("", "pwd")):gsub("\n$", "") .. "/" .. relative
end

-- `options` lists frmlab's arguments, and may give columns, rows, env, folder (the home and current one) and
-- shell (a script with job control, to which frmlab is $0).
function Terminal.open(options)
  local folder = options.folder or shell.folder()
  -- Not xterm, whose code for repeating a character libvterm 0.1 gets wrong near the margin.
  -- The explorer diverts standard error, so the sanitizers report to files. GCC's UBSan cannot,
  -- beside ASan: its findings show only as exit status 1.
  local log = "log_path=" .. folder .. "/sanitizer"
  local env = {
    PATH = os.getenv "PATH", HOME = folder, XDG_STATE_HOME = folder .. "/state", TERM = "screen-256color",
    LANG = "C.UTF-8", INPUTRC = folder .. "/inputrc", ASAN_OPTIONS = log, UBSAN_OPTIONS = log,
    TSAN_OPTIONS = "halt_on_error=1 " .. log, LSAN_OPTIONS = os.getenv "LSAN_OPTIONS",
  }
  -- The last digits depend on these, and tests compare the explorer's with those of other runs.
  for _, name in ipairs { "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS" } do
    env[name] = os.getenv(name)
  end
  for name, value in pairs(options.env or {}) do env[name] = value end
  local words = { "sh", "-c", 'ulimit -c 0; cd "$0" && exec env -i "$@"', folder }
  for name, value in pairs(env) do words[#words + 1] = name .. "=" .. value end
  if options.shell then table.move({ "sh", "-mc", options.shell }, 1, 3, #words + 1, words) end
  words[#words + 1] = shell.frmlab
  table.move(options, 1, #options, #words + 1, words)
  local self = setmetatable({ folder = folder, received = {}, unshown = "", started = core.clock() }, Terminal)
  self.pty = pty.spawn(options.columns or 120, options.rows or 36, table.unpack(words))
  t.after(function() self.pty:close() end)
  return self
end

-- A case in one terminal. The program must last through it and then end cleanly, or end as the case expects.
function Terminal.case(name, options, body, open)
  t.case(name, function()
    local self = (open or Terminal.open)(type(options) == "function" and options() or options)
    body(self)
    if self.ended then return end
    self.pty:signal "TERM"
    self:exits(143)
  end)
end

-- Returns whether anything came.
function Terminal:receive(seconds)
  local bytes = self.pty:read(seconds)
  self.received[#self.received + 1] = bytes
  -- libvterm 0.1 garbles a character whose bytes arrive apart, so the last one waits until it is whole.
  local pending = self.unshown .. bytes
  local last = pending:find "[\xC2-\xF4][\x80-\xBF]*$"
  local cut = last and not utf8.len(pending, last) and last or #pending + 1
  self.pty:show(pending:sub(1, cut - 1))
  self.unshown = pending:sub(cut)
  return bytes ~= ""
end

function Terminal:text()
  return (self.pty:text())
end

-- Every byte that the program has sent.
function Terminal:bytes()
  return table.concat(self.received)
end

function Terminal:fail(problem)
  local parts = { problem, self:text() }
  for _, name in ipairs(core.list_folder(self.folder)) do
    if name:find "^sanitizer" then parts[#parts + 1] = shell.read(self.folder .. "/" .. name) end
  end
  error(table.concat(parts, "\n"), 0)
end

-- Returns the first true value that `condition` gives for the screen's text.
function Terminal:await(description, condition)
  local deadline = core.clock() + PATIENCE_SECONDS
  while true do
    local status = self.pty:status()
    local came = self:receive(0)
    local found = condition(self:text())
    if found then return found end
    if status and not came then self:fail(("exit status %d while waiting for %s"):format(status, description)) end
    if core.clock() > deadline then self:fail("gave up waiting for " .. description) end
    if not came then self:receive(0.02) end
  end
end

-- Waits until all the parts are on screen together.
function Terminal:shows(...)
  local parts = { ... }
  self:await(table.concat(parts, " and "), function(text)
    for _, part in ipairs(parts) do
      if not text:find(part, 1, true) then return false end
    end
    return true
  end)
  return self
end

function Terminal:hides(part)
  self:await(part .. " to go", function(text) return not text:find(part, 1, true) end)
  return self
end

-- Waits for a Lua pattern, and returns its first capture.
function Terminal:matches(pattern)
  return self:await(pattern, function(text) return text:match(pattern) end)
end

function Terminal:exits(expected)
  local status = self:await("the exit", function() return self.pty:status() end)
  repeat until not self:receive(0)
  self.ended = true
  if status ~= expected then self:fail(("expected exit status %d, got %d"):format(expected, status)) end
  return self
end

function Terminal:type(text)
  self.pty:write(text)
  return self
end

-- After "escape", wait for its effect: with another key close behind, it reads as Meta.
function Terminal:press(...)
  for _, key in ipairs { ... } do
    local letter = key:match "^ctrl%-(%l)$"
    self:type(letter and string.char(letter:byte() - 96) or KEYS[key] or key)
  end
  return self
end

function Terminal:enter(line)
  return self:type(line .. "\r")
end

function Terminal:paste(text)
  return self:type("\27[200~" .. text .. "\27[201~")
end

function Terminal:mouse(action, column, row)
  return self:type("\27[<" .. MOUSE[action]:format(column, row))
end

function Terminal:click(column, row)
  return self:mouse("press", column, row):mouse("release", column, row)
end

-- The column and row, from 1, at which the text first appears.
function Terminal:locate(part)
  local before = self:await(part, function(text)
    local at = text:find(part, 1, true)
    return at and text:sub(1, at - 1)
  end)
  return utf8.len(before:match "[^\n]*$") + 1, select(2, before:gsub("\n", "")) + 1
end

function Terminal:resize(columns, rows)
  self.pty:resize(columns, rows)
  return self
end

function Terminal:open_prompt()
  return self:shows("q quit"):press(":"):shows "esc back"
end

-- The old hints must be gone first: in a half-drawn frame they would pass for the new ones.
function Terminal:close_prompt()
  return self:hides("q quit"):press("escape"):shows "q quit"
end

-- While a line runs, the terminal edits the input itself, and a Ctrl-D typed then never reaches Readline.
function Terminal:leave_plain_prompt()
  self:await("the next prompt", function() return not self.pty:modes().cooked end)
  return self:press("ctrl-d"):exits(0)
end

-- The value of a Lua expression as text, asked at the prompt from the panes.
function Terminal:value_of(expression)
  self.questions = (self.questions or 0) + 1
  self:open_prompt():enter(("'answer' .. %d .. '=' .. tostring(%s) .. ';'"):format(self.questions, expression))
  local answer = self:matches("answer" .. self.questions .. "=([^\n;]*);")
  self:close_prompt()
  return answer
end

-- The next three are for benchmarks.
function Terminal:watch(seconds)
  local deadline = core.clock() + seconds
  while core.clock() < deadline do self:receive(math.max(deadline - core.clock(), 0.001)) end
  return self
end

function Terminal:peak_megabytes()
  return tonumber(shell.read(("/proc/%d/status"):format(self.pty:pid())):match "VmHWM:%s*(%d+)") * 1024 / 1e6
end

-- In all, and for each thread in the order of their ids.
function Terminal:cpu_milliseconds()
  local tasks, ids = ("/proc/%d/task/"):format(self.pty:pid()), {}
  for _, task in ipairs(core.list_folder(tasks)) do ids[#ids + 1] = tonumber(task) end
  table.sort(ids)
  local total, threads = 0, {}
  for i, id in ipairs(ids) do
    threads[i] = tonumber(shell.read(tasks .. id .. "/schedstat"):match "%d+") / 1e6
    total = total + threads[i]
  end
  return total, threads
end

return Terminal
