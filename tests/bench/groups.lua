-- Grouped FRM against lme4's random slopes, on King County's house sales by zipcode. It needs Rscript with lme4:
--   FRMLAB_DATA=FOLDER OPENBLAS_NUM_THREADS=1 build/frmlab run tests/bench/groups.lua [ROWS [ROUNDS]]
-- FOLDER holds tables/king_county_houses.csv. Each round draws ROWS sales (1,500 by default), on which each program
-- makes one fit, and tests both on all the other sales. Times are CPU time, without reading the table or starting up.
local frm = require "frm"

local INPUTS = { "sqft_living", "bathrooms", "grade", "view", "yr_built" }
local GOAL = 50
local PEERS = { "lme4", "lme4, unchecked" }

local folder = os.getenv "FRMLAB_DATA" or frm.fail "FRMLAB_DATA must name the folder that holds tables/"
local sales = frm.data.csv(folder .. "/tables/king_county_houses.csv", { x = INPUTS, y = "price", group = "zipcode" })
local rows = tonumber(arg[1] or 1500) or frm.fail "the number of rows must be a number"
local rounds = math.tointeger(arg[2] or 5) or frm.fail "the number of rounds must be a whole number"

-- lme4 asks for inputs on similar scales. Grouped FRM gives the same predictions on any.
local centred = sales.x - sales.x:mean(1)
local scaled = frm.dataset { x = centred / centred:square():mean(1):sqrt(), y = sales.y, group = sales.group }

local function write_table(data)
  local path = os.tmpname()
  local file = assert(io.open(path, "w"))
  file:write("y,group,", table.concat(INPUTS, ","), "\n")
  local y, group = data.y:flatten():totable(), data.group:totable()
  for row, x in ipairs(data.x:totable()) do
    file:write(y[row], ",", group[row], ",", table.concat(x, ","), "\n")
  end
  file:close()
  return path
end

local function race_peers(train, test)
  local train_path, test_path = write_table(train), write_table(test)
  local pipe = assert(io.popen(("Rscript tests/bench/lme4_slopes.R %s %s"):format(train_path, test_path)))
  local found = {}
  for seconds, error in pipe:read "a":gmatch "(%S+) (%S+)" do
    table.insert(found, { seconds = tonumber(seconds), error = tonumber(error) })
  end
  pipe:close()
  os.remove(train_path)
  os.remove(test_path)
  return #found == #PEERS and found or frm.fail "Rscript gave no result; it needs the package lme4"
end

local function race_ours(train, test)
  collectgarbage()
  local started = os.clock()
  local fit = frm.fit(frm.linear(#INPUTS), train, { risk = "grouped", quiet = true })
  return { seconds = os.clock() - started, error = fit:evaluate(test) }
end

local report = { { "round", "fit", "CPU, ms", "over ours", "held-out RMSE" } }
local ratios = frm.lists.map(PEERS, function() return {} end)
for round = 1, rounds do
  local train, test = scaled:split(rows / #scaled, round)
  local ours = race_ours(train, test)
  local function add_row(name, result)
    table.insert(report, {
      tostring(round), name, ("%.1f"):format(1000 * result.seconds), ("%.0f"):format(result.seconds / ours.seconds),
      ("%.0f"):format(math.sqrt(result.error)),
    })
  end
  add_row("grouped FRM", ours)
  for i, peer in ipairs(race_peers(train, test)) do
    add_row(PEERS[i], peer)
    table.insert(ratios[i], peer.seconds / ours.seconds)
  end
end

print(frm.text.table(report, "rlrrr"))
for i, name in ipairs(PEERS) do
  table.sort(ratios[i])
  print(("Grouped FRM is %.0f times as fast as %s (the median; %.0f to %.0f). The goal is %d."):format(
    ratios[i][(rounds + 1) // 2], name, ratios[i][1], ratios[i][rounds], GOAL))
end
