-- On screen a later step is out of sight, but on paper its figure could answer a question or solve a task.
local check = require "frm.base.check"
local Presentation = require "frm.scene.presentation"

local secrets = {}

---@class Secret the picture that settles a step
---@field place integer
---@field values table<string, KnobValue> of every knob that makes a difference to it
---@field labels? string[] if the knobs stay as they are: the entries of the legends that the answer reveals

---@param session Session at a step that has not been answered
---@return Secret? secret nil if the step keeps nothing back
function secrets.of_step(session)
  local step = session.scene.lesson[session.place]
  local settling = step.ask and step.ask.knobs or step.task and step.task.solution
  if not settling then return nil end
  local secret = { place = session.place, values = {} }
  local turns_a_knob = false
  for _, knob in ipairs(session.scene.knobs) do
    if not knob.view then secret.values[knob.name] = session.values[knob.name] end
  end
  for name, value in pairs(settling) do
    secret.values[name] = value
    turns_a_knob = turns_a_knob or value ~= session.values[name]
  end
  if turns_a_knob then return secret end
  if not step.ask then return nil end
  secret.labels = {}
  for _, label in ipairs(step.hide) do
    if not check.index_of(step.ask.hide, label) then table.insert(secret.labels, label) end
  end
  return secret
end

---@param secret Secret
---@param session Session
---@param figures Figure[]
---@return boolean
local function is_shown(secret, session, figures)
  for name, value in pairs(secret.values) do
    if session.values[name] ~= value then return false end
  end
  if not secret.labels then return true end
  for _, label in ipairs(Presentation.labels(figures)) do
    if check.index_of(secret.labels, label) then return true end
  end
  return false
end

---@param kept Secret[]
---@param session Session at a later step
---@param figures Figure[] as that step shows them
---@return integer? place of the first step whose answer they show
function secrets.given_away(kept, session, figures)
  for _, secret in ipairs(kept) do
    if is_shown(secret, session, figures) then return secret.place end
  end
end

return secrets
