-- Temporary files, and frmlab as a separate process.
local core = require "frm.core"
local t = require "support.test"

local shell = { frmlab = assert(os.getenv "FRMLAB", "FRMLAB must name the program") }

-- Returns the exit status, standard output and standard error.
function shell.run(input, ...)
  local process = assert(core.spawn(input, ...))
  local status, output, errors
  repeat status, output, errors = process:poll(1) until status
  return status, output, errors
end

function shell.call(...)
  return shell.run("", shell.frmlab, ...)
end

-- Standard output and standard error of a call that must succeed.
function shell.succeed(...)
  local status, output, errors = shell.call(...)
  if status ~= 0 then error(("exit status %d\n%s"):format(status, errors), 2) end
  return output, errors
end

-- Removed when the case ends.
function shell.folder()
  local path = select(2, shell.run("", "mktemp", "-d")):gsub("\n$", "")
  t.after(function() shell.run("", "rm", "-rf", path) end)
  return path
end

function shell.write(name, bytes)
  local path = shell.folder() .. "/" .. name
  local file <close> = assert(io.open(path, "wb"))
  file:write(bytes)
  return path
end

function shell.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

return shell
