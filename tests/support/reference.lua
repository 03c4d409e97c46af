-- Checks `frmlab fit --json` against linear.json, which holds an independent implementation's values.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

-- `locate` gives a case's file, or nil to pass it over.
return function(locate)
  for _, case in ipairs(frm.json.decode(shell.read "tests/lua/linear.json")) do
    local path = locate(case.file)
    if path then
      t.case(("%s: %s from %.30s"):format(case.file, case.y, case.x), function()
        local result =
          frm.json.decode((shell.succeed("fit", path, "--y", case.y, "--x", case.x, "--cv", "0", "--json")))
        t.equal(result.rows, case.rows)
        for _, risk in ipairs { "erm", "frm" } do
          local named = result.methods[risk].coefficients
          local values = { named["(intercept)"] }
          for name in case.x:gmatch "[^,]+" do values[#values + 1] = named[name] end
          t.close(values, case[risk], 1e-8, 0)
        end
        local noise = result.methods.adaptive.noise
        t.close({ noise.offset, noise["function"], noise.slope }, case.noise, 0.01)
      end)
    end
  end
end
