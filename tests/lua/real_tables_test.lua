local check_reference = require "support.reference"
local t = require "support.test"

check_reference(function(file) return file:find "^tables/" and t.data_or_skip(file) or nil end)

t.finish()
