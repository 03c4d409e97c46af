-- Users hold copies of the scenes of 0.1.0, which must keep running as they are.
local released = require "released.support"
local scenes = require "released.scenes"
local t = require "support.test"

local files = released.sorted_keys(released.record.scenes)

t.case("all twenty scenes are here, and the template of `frmlab new`", function() t.equal(#files, 21) end)

for _, file in ipairs(files) do
  t.case(file, function()
    local today, before = scenes.tour(released.FOLDER .. "/scenes/" .. file), released.record.scenes[file]
    released.keeps(today.results, before.results)
    released.keeps(today.claims, before.claims)
  end)
end

t.finish()
