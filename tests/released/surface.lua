-- What a program can see of frmlab, as plain data. record.lua stores it for a release, and the tests compare.
local frm = require "frm"
local random = require "frm.tensor.random"
local reference = require "frm.explorer.reference"
local shell = require "support.shell"

local surface = {}

-- Every path through nested tables, with the type at its end. A list stands for its first entry.
function surface.keys(value, path, found)
  path = path or ""
  found = found or {}
  if type(value) ~= "table" then
    found[path] = type(value)
  elseif value[1] ~= nil then
    surface.keys(value[1], path .. "[]", found)
  else
    for key, inner in pairs(value) do surface.keys(inner, path .. "." .. key, found) end
  end
  return found
end

function surface.functions()
  local functions = {}
  for _, entry in ipairs(reference.entries()) do
    functions[entry.name] = { parameters = entry.parameters, example = entry.example }
  end
  return functions
end

surface.lookup = reference.lookup

-- What an example prints, or nil where that would depend on the machine.
function surface.run_example(name, example)
  local writes_files = example:find "save" ~= nil
  local code = example:gsub('save[( ]"', "%0" .. (writes_files and shell.folder() or "") .. "/")
  local environment = setmetatable({ frm = frm }, { __index = _G })
  local chunk = load("return " .. code, name, "t", environment) or assert(load(code, name, "t", environment))
  random.restart(1) -- so that it does not matter which examples ran before
  local value = chunk()
  assert(value ~= nil, "the example gives nothing")
  local printed = tostring(value)
  local is_local = writes_files or example:find "^%s*pcall" or printed:find "/" or printed:find "0x%x+"
  return not is_local and printed or nil
end

local ENGEL, SALES = frm.data.path "engel.csv", frm.data.path "sacramento.csv"
surface.FITS = {
  linear = { ENGEL, "--y", "foodexp" },
  categories = { SALES, "--y", "price", "--x", "sqft,type", "--cv", "3", "--repeats", "1" },
  formula = { ENGEL, "--y", "foodexp", "--model", "a * x ^ b", "--cv", "3", "--repeats", "1" },
}

function surface.fit_keys(name)
  return surface.keys(frm.json.decode((shell.succeed("fit", "--json", table.unpack(surface.FITS[name])))))
end

return surface
