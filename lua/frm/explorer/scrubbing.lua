-- The explorer's commands that move along the timeline.
local state = require "frm.explorer.state"

local commands = {}

local JUMPS = 20 -- from the start of a run to its end

---@param choose fun(timeline: Timeline, argument: number): integer, number the step, and by how much it may be missed
---@return fun(argument: string)
local function move(choose)
  return function(argument)
    local session = state.session
    if not (session and session.run) then return print "there is no run to move through" end
    local timeline = state.timeline
    timeline:follow(session)
    state.paused = true
    state.failure = nil
    state.changed = true
    state.guarded(function() timeline:go_to(choose(timeline, tonumber(argument) or 0)) end)
  end
end

commands.step_by = move(function(timeline, steps) return timeline:step() + math.floor(steps), 0 end)

commands.jump = move(function(timeline, direction)
  local stride = math.ceil(timeline.furthest / JUMPS)
  return timeline:step() + math.floor(direction) * stride, stride // 2
end)

commands.scrub = move(function(timeline, fraction)
  return math.floor(fraction * timeline.furthest + 0.5), timeline.furthest / JUMPS / 2
end)

return commands
