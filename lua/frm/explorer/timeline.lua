-- Going back and forth through a run. Pictures of its steps are kept, so that looking back costs nothing however slow
-- the steps are. The run itself is taken to that step, from its seed, only when something needs more than the picture.
local core = require "frm.core"

---@class TimelineFrame
---@field step integer
---@field drawing Drawing

---@class Timeline
---@field furthest integer the last step that the run has reached
---@field looking? TimelineFrame what is on screen in place of the run's own step
---@field private frames TimelineFrame[] by rising step
---@field private spacing integer the least number of steps between frames
---@field private elements integer in the frames' tensors, each counted once
---@field private counted table<Tensor, boolean>
---@field private session? Session
---@field private changes? integer the session's, when the frames were made
---@field private view_changes? integer likewise
local Timeline = {}
Timeline.__index = Timeline

local MOST_FRAMES = 200
local MOST_ELEMENTS = 2 ^ 20

---@return Timeline
function Timeline.new()
  local self = setmetatable({ furthest = 0 }, Timeline)
  self:forget_pictures()
  return self
end

---For when the same steps would now be drawn differently.
function Timeline:forget_pictures()
  self.frames = {}
  self.spacing = 1
  self.elements = 0
  self.counted = {}
end

---Starts afresh if the session has another run by now.
---@param session? Session
function Timeline:follow(session)
  local view_changes = session and session.view_changes
  if self.view_changes ~= view_changes then self:forget_pictures() end
  self.view_changes = view_changes

  local changes = session and session.changes
  if self.session == session and self.changes == changes then return end
  self.session = session
  self.changes = changes
  self.furthest = 0
  self.looking = nil
  self:forget_pictures()
end

---@private
---@param frame TimelineFrame
function Timeline:keep(frame)
  table.insert(self.frames, frame)
  for _, figure in ipairs(frame.drawing.figures) do
    for _, layer in ipairs(figure) do
      for _, value in pairs(layer) do
        if core.is_tensor(value) and not self.counted[value] then
          self.counted[value] = true
          self.elements = self.elements + value:size()
        end
      end
    end
  end
end

---@private
function Timeline:keep_every_other_frame()
  local frames = self.frames
  local spacing = 2 * self.spacing
  self:forget_pictures()
  self.spacing = spacing
  for i = 1, #frames, 2 do self:keep(frames[i]) end
end

---@param step integer
---@param drawing Drawing of the run at that step
function Timeline:record(step, drawing)
  self.furthest = math.max(self.furthest, step)
  local last = self.frames[#self.frames]
  if last and step < last.step + self.spacing then return end
  self:keep { step = step, drawing = drawing }
  if #self.frames > MOST_FRAMES or self.elements > MOST_ELEMENTS then self:keep_every_other_frame() end
end

---@return integer step the one on screen, or on its way there
function Timeline:step()
  if self.looking then return self.looking.step end
  if not (self.session and self.session.run) then return 0 end
  return math.floor(math.min(self.session:wanted_step(), self.furthest))
end

---@private
---@param step integer
---@param tolerance number
---@return TimelineFrame? nearest
function Timeline:frame_near(step, tolerance)
  local nearest ---@type TimelineFrame?
  for _, frame in ipairs(self.frames) do
    local distance = math.abs(frame.step - step)
    if distance <= tolerance then
      nearest = frame
      tolerance = distance
    end
  end
  return nearest
end

---@private
---@param step integer
function Timeline:take_run_to(step)
  local session = assert(self.session)
  self.looking = nil
  session:seek(step)
  self.changes = session.changes -- it is the same run again
end

---@param step integer
---@param tolerance number by how many steps a kept picture may miss it
function Timeline:go_to(step, tolerance)
  step = math.max(0, math.min(step, self.furthest))
  local is_the_runs_own = step == self.session:wanted_step()
  local is_an_end = step == 0 or step == self.furthest
  self.looking = not is_the_runs_own and self:frame_near(step, is_an_end and 0 or tolerance) or nil
  if not (self.looking or is_the_runs_own) then self:take_run_to(step) end
end

---Takes the run to the step on screen.
function Timeline:settle()
  if self.looking then self:take_run_to(self.looking.step) end
end

return Timeline
