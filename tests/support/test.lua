-- The harness: t.case runs a case at once, and a file ends with t.finish().
local core = require "frm.core"
local frm = require "frm"

local t = {}

local passed, failures, cleanups = 0, 0, {}

function t.case(name, body)
  local started = core.clock()
  local fine, problem = xpcall(body, debug.traceback)
  while #cleanups > 0 do table.remove(cleanups)() end
  if fine then passed = passed + 1 else failures = failures + 1 end
  print(("%-4s %5.1f s  %s"):format(fine and "ok" or "FAIL", core.clock() - started, name))
  if not fine then print(problem) end
end

function t.after(cleanup)
  cleanups[#cleanups + 1] = cleanup
end

function t.finish()
  print(("%d passed, %d failed"):format(passed, failures))
  if failures > 0 or passed == 0 then error("the tests failed", 0) end
end

-- The folder of a published model, if it has been downloaded into FRMLAB_MODELS.
function t.published(name)
  local folder = ("%s/%s"):format(os.getenv "FRMLAB_MODELS" or "/nonexistent", name)
  local weights <close> = io.open(folder .. "/model.safetensors")
  return weights and folder
end

-- The folder that FRMLAB_DATA names holds data that the project may not ship.
function t.data_or_skip(path)
  local folder = os.getenv "FRMLAB_DATA"
  local file = folder and io.open(folder .. "/" .. path)
  if file then return file:close() and folder .. "/" .. path end
  print(("skipped: FRMLAB_DATA does not name a folder that holds %s"):format(path))
  os.exit(77)
end

function t.equal(actual, expected)
  if actual ~= expected then error(("expected %s\ngot %s"):format(tostring(expected), tostring(actual)), 2) end
end

-- Numbers, lists or tensors of one shape, each element within tolerance * max(|expected|, floor).
function t.close(actual, expected, tolerance, floor)
  actual, expected = frm.tensor(actual, "f64"), frm.tensor(expected, "f64")
  local got, wanted = table.concat(actual:shape(), "x"), table.concat(expected:shape(), "x")
  if got ~= wanted then error(("expected shape [%s], got [%s]"):format(wanted, got), 2) end
  local targets = expected:flatten():totable()
  for i, value in ipairs(actual:flatten():totable()) do
    local near = math.abs(value - targets[i]) <= (tolerance or 1e-12) * math.max(math.abs(targets[i]), floor or 1)
    if not near then error(("element %d: expected %.17g, got %.17g"):format(i, targets[i], value), 2) end
  end
end

function t.between(value, low, high)
  if value >= low and value <= high then return end
  error(("expected %s to %s, got %s"):format(low, high, value), 2)
end

function t.contains(text, ...)
  for _, part in ipairs { ... } do
    if not tostring(text):find(part, 1, true) then error(("expected to find %q in\n%s"):format(part, text), 2) end
  end
end

function t.lacks(text, part)
  if text:find(part, 1, true) then error(("did not expect %q in\n%s"):format(part, text), 2) end
end

function t.fails(body, ...)
  local fine, message = pcall(body)
  if fine then error("expected an error", 2) end
  t.contains(message, ...)
  return tostring(message)
end

-- Whether Lua itself raised the error inside the library, where a check should have come first.
function t.is_unexplained(message)
  return (message:find "attempt to %a" or message:find "bad argument #"
    or message:find "lua/frm/[%w_/]+%.lua:%d+:") ~= nil
end

return t
