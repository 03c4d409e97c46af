-- The draws of a comparison: fresh datasets from a generator, or random splits of one table.
local sources = {}

local TRUTH_ROWS = 4000
local ROUNDING = 1e-24 -- of the targets' mean square

---@class Draws
---@field draw fun(number: integer): Dataset, Batch, Rng to fit, to score on, and for the fit's own draws
---@field held_out boolean errors are on held-out rows, not to the true function
---@field overlap number test rows over training rows, for splits of one table; else 0
---@field negligible number an error that is only rounding; known after the first draw

---@param generator Generator
---@param rng Rng
---@param on_targets boolean score on fresh rows, as the loss has no use for a mean function
---@return Draws
function sources.of_generator(generator, rng, on_targets)
  local self = { held_out = on_targets, overlap = 0 }
  local function make_truth()
    if on_targets then return generator:sample(rng:child "test", TRUTH_ROWS) end
    local x = generator:draw_inputs(rng:child "test", TRUTH_ROWS)
    return { x = x, y = generator:truth(x) }
  end
  local truth
  function self.draw(number)
    if not truth then -- not sooner, as a non-linear model's takes many draws
      truth = make_truth()
      self.negligible = truth.y:square():mean():item() * ROUNDING
    end
    local stream = rng:child(number)
    return generator:sample(stream), truth, stream
  end
  return self
end

---@param data Dataset
---@param rng Rng
---@param share number of the rows, to fit
---@return Draws
function sources.of_table(data, rng, share)
  local function draw(number)
    local stream = rng:child(number)
    local train, test = data:split(share, stream)
    return train, test, stream
  end
  local train, test = draw(1)
  local negligible = data.y:square():mean():item() * ROUNDING
  return { draw = draw, held_out = true, overlap = #test / #train, negligible = negligible }
end

return sources
