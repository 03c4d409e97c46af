-- Every function, with wrong types, shapes and sizes.
local shell = require "support.shell"
local t = require "support.test"

-- Only the sanitizers see all that can go wrong, so without them a sample will do.
local THINNING = os.getenv "FRMLAB_SANITIZED" and 1 or 5

t.case("wrong arguments give errors that explain themselves, and never a crash", function()
  local status, unexplained, errors = shell.run("", "env", "-C", shell.folder(), shell.frmlab, "run",
    assert(package.searchpath("support.misuse", package.path)), tostring(THINNING), "--max-memory", "128M")
  assert(status == 0, errors)
  t.equal(unexplained, "")
  t.between(tonumber(errors:match "(%d+) calls"), 50000 / THINNING, math.huge)
end)

t.finish()
