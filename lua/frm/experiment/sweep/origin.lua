-- Where the running code came from, so that a worker can run it again, and how its sweeps are to be run.

---@class Origin
---@field path string the scene or script
---@field words string[] its knobs, as KNOB=VALUE

---@class Order what a worker is to do
---@field name string of the sweep
---@field fingerprint string which the worker's sweep must have too
---@field build string likewise
---@field modules string[] the files that the fingerprint covers beside the script
---@field keys string[] the trials to run
---@field earlier table<string, table> the results of finished sweeps, by name
---@field words? string[] the knobs
---@field tracks_reads? boolean it is to report what it reads, for the cache

---@class origins
---@field current? Origin nil at the prompt, where sweeps run in this process and keep no journal
---@field jobs? integer
---@field journal? string the folder that the user named
---@field shard? integer[] K and N
---@field live? boolean in the explorer: trials always run in workers, and the cache takes the place of the journal
---@field caching? boolean in the explorer, unless the user has switched it off
---@field merging? boolean no trial may be run
---@field order? Order in a worker
local origin = {}

return origin
