-- The class of lines, and the scenes pruning and bounds that stand on it, against plain loops.
local experiment = require "support.experiment"
local frm = require "frm"
local t = require "support.test"

-- For one line: whether it gets each point wrong, with class 1 on the side of its normal, and how many lie near it.
local function by_hand(lines, line)
  local angle, offset = lines.angles[line]:item(), lines.offsets[line]:item()
  local classes = lines.classes:totable()
  local wrong, near = {}, 0
  for i, point in ipairs(lines.x:totable()) do
    local height = point[1] * math.cos(angle) + point[2] * math.sin(angle) - offset
    wrong[i] = (height > 0) ~= (classes[i] == 1)
    if math.abs(height) < 0.1 then near = near + 1 end
  end
  return wrong, near
end

local function first_mistake(wrong, points, is_flipped)
  for place, point in ipairs(points) do
    if wrong[point] ~= is_flipped then return place end
  end
  return 0
end

local function share_wrong(wrong)
  return frm.mean(frm.lists.map(wrong, function(is_wrong) return is_wrong and 1 or 0 end)):item()
end

t.case("losses, errors and first mistakes are those of each line", function()
  local lines = frm.panes.line_class(4)
  local points = { 17, 900, 3, 512, 44, 71 }
  local mistakes = lines:first_mistakes(points):totable()
  for _, line in ipairs { 1, 333, lines.truth, lines.truth + 3, 1500, 1968 } do
    local wrong, near = by_hand(lines, line)
    t.close(lines.losses[line], near / 1000, 1e-9)
    t.close(lines.errors[1][line], share_wrong(wrong), 1e-5)
    t.equal(mistakes[1][line], first_mistake(wrong, points, false))
    t.equal(mistakes[2][line], first_mistake(wrong, points, true))
  end
  t.equal(lines.errors[1][lines.truth]:item() + lines.losses[lines.truth]:item(), 0)
end)

t.case("one bad line survives for as many labels as a geometric law says", function()
  local lines = frm.panes.line_class(4)
  local line = math.floor((lines.errors[1] - 0.2):abs():argmin():item())
  local kept = frm.range(1968):eq(line):astype("f32"):unsqueeze(1)
  local needed = {}
  for draw = 1, 300 do needed[draw] = lines:labels_needed(kept, 0.15, frm.rng(draw))[1] end
  -- The first label catches the line on one side, and the other side survives with chance p or 1 - p.
  local p = lines.errors[1][line]:item()
  t.close(frm.mean(needed), 1 / p + 1 / (1 - p) - 1, 0.15)
end)

t.case("bounds: the worst line fits every label, and the promise is Theorem 1", function()
  local session = experiment.open("bounds", "labels=20", "eps1=0.2")
  session:play()
  local learner = session.run.live
  local points = learner.points:slice(1, 1, 20):totable()
  local worst, line = learner:worst_after("unpruned", 20)
  local wrong = by_hand(learner.lines, line)
  local is_flipped = first_mistake(wrong, points, false) > 0
  t.equal(first_mistake(wrong, points, is_flipped), 0)
  t.close(worst, is_flipped and 1 - share_wrong(wrong) or share_wrong(wrong), 1e-5)
  t.equal(learner.worst.unpruned[#learner.counts], worst)
  t.between(learner:worst_after("pruned", 20), 0, worst)
  t.close(learner:promised "unpruned", math.log(2 * 1968 * 2 / 0.05) / 0.2, 1e-9)
end)

t.case("pruning: a click chooses a line, and the caption judges it", function()
  local session = experiment.open "pruning"
  session:seek(30)
  local function click(degrees, offset)
    session.scene.panes[2].point(session.run, { action = "press", x = degrees, y = offset, width = 3, height = 0.2 })
    return session.scene.caption(session.run)
  end
  t.contains(click(26, 0.01), "near 0.0% of the points, so it is kept", "gets 0.0% of them wrong")
  t.contains(click(26, 1), "so it is ruled out")
end)

t.finish()
