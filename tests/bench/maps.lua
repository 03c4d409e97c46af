-- PYTHON=python taskset -c 0 frmlab run tests/bench/maps.lua
-- t-SNE and Isomap of 2,000 vectors of 1,000, in turn with scikit-learn's: the best of three rounds.
local core = require "frm.core"
local frm = require "frm"

local rng = frm.rng(1)
local centres = rng:normal({ 10, 12 }, 0, 2):take(rng:integers({ 2000 }, 1, 10))
local vectors = (centres + rng:normal { 2000, 12 }):matmul(rng:normal({ 12, 1000 }, 0, 0.2)):tanh()
  + rng:normal({ 2000, 1000 }, 0, 0.1)

local path = os.tmpname()
local file = assert(io.open(path, "w"))
for _, row in ipairs(vectors:totable()) do file:write(table.concat(row, " "), "\n") end
file:close()

local best, peer, ours = {}, nil, nil
for _ = 1, 3 do
  local pipe = assert(io.popen(("%s tests/bench/sklearn_maps.py %s"):format(os.getenv "PYTHON" or "python3", path)))
  peer = frm.json.decode(pipe:read "a")
  pipe:close()
  local start = core.clock()
  local _, geodesics = frm.space.isomap(vectors, { neighbours = 10 })
  local middle = core.clock()
  local points = frm.space.tsne(vectors)
  ours = { isomap = middle - start, tsne = core.clock() - middle, geodesic = geodesics:mean():item() }
  ours.trust = frm.space.trustworthiness(vectors, points)
  for _, name in ipairs { "isomap", "tsne" } do
    local so_far = best[name] or { math.huge, math.huge }
    best[name] = { math.min(so_far[1], peer[name]), math.min(so_far[2], ours[name]) }
  end
end
os.remove(path)

for _, name in ipairs { "isomap", "tsne" } do
  local theirs, own = table.unpack(best[name])
  print(("%-7s peer %.2f s, ours %.2f s, ratio %.1f"):format(name, theirs, own, theirs / own))
end
print(("mean geodesic: peer %.9f, ours %.9f"):format(peer.geodesic, ours.geodesic))
print(("t-SNE's trustworthiness: peer %.4f, ours %.4f"):format(peer.trust, ours.trust))
