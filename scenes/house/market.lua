-- The line, the houses that are generated from it, and where descent starts.
local frm = require "frm"

local market = {
  TRUTH = { slope = 3, offset = 50 },
  START = { slope = 1.2, offset = -120 },
  MOST_COLOURED = 120, -- of more houses, none gets a colour of its own
}

market.line = frm.model {
  params = { slope = 0, offset = 0 },
  forward = function(p, x) return p.slope * x + p.offset end,
}

---@type table<string, fun(rng: Rng, n: integer): Tensor>
local AREAS = {
  villas = function(rng, n) -- every twentieth house, starting with the first
    local villa = ((frm.range(n) - 1) % 20):eq(0)
    return frm.where(villa, rng:uniform({ n }, 400, 500), rng:uniform({ n }, 30, 150))
  end,
  uniform = function(rng, n) return rng:uniform({ n }, 30, 150) end,
  ["log-normal"] = function(rng, n) return frm.exp(rng:normal({ n }, 4.6, 0.6)) end,
}

---@param knobs table
---@return Generator
function market.generator(knobs)
  return frm.data.fgm {
    model = market.line,
    rows = knobs.houses,
    inputs = AREAS[knobs.areas],
    mean = market.TRUTH,
    params = function(rng, n)
      return {
        slope = rng:normal({ n }, market.TRUTH.slope, knobs.slope_noise),
        offset = rng:normal({ n }, market.TRUTH.offset, knobs.offset_noise),
      }
    end,
  }
end

---@class Surroundings a table's least-squares line, and how far from it other lines are still plausible
---@field slope number
---@field height number at the mean x
---@field across number a change of slope as large as the noise
---@field up number a change of height as large as the noise

---@param data Dataset
---@return Surroundings
function market.surroundings(data)
  local plain = frm.fit(market.line, data, { quiet = true })
  local height = data.y:mean():item()
  -- Rows that lie exactly on a line need a window too.
  local least_noise = math.max(1e-3 * data.y:std():item(), 1e-9 * math.abs(height), 1e-100)
  local noise = math.max(math.sqrt(plain.error), least_noise)
  return { slope = plain.params.slope:item(), height = height, across = noise / data.x:std():item(), up = noise }
end

---@param around Surroundings
---@param mean_x number
---@return { slope: number, offset: number } start towards the window's lower left corner
function market.start_near(around, mean_x)
  local slope = around.slope - 0.9 * around.across
  local height = around.height - 0.8 * around.up
  return { slope = slope, offset = height - slope * mean_x }
end

return market
