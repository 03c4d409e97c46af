-- Last rows that are not observations: totals, means and their kin, and remarks.
-- A row is one if its numbers are a statistic of the rows above, beyond what chance explains. Evidence is counted
-- in powers of ten: a match that one ordinary row in a thousand would show counts 3.
local names = require "frm.data.table.names"
local statistics = require "frm.data.table.statistics"
local tail = require "frm.data.table.tail"
local text = require "frm.base.text"

local footer = {}

footer.MOST_ROWS = 20

local MOST_COLUMNS_JUDGED = 16
local MOST_DOUBTFUL = 3 -- rows of a footer with statistics that are not known here
local FEWEST_OBSERVATIONS = 4 -- among fewer rows, one is often the sum or the mean of the others
local SLACK_IF_NAMED = 1e-2
local SLACK_OF_ROUNDED_SUMS = 1e-3

local ENOUGH = 3
local WORTH_A_NOTE = 1
local CERTAIN = 10
local COST_OF_A_ROW = 1 -- since it is tried against many statistics
local COST_OF_A_MISMATCH = 1
local FOR_ITS_NAME = 4
local FOR_STANDING_OUT = 2
local MOST_IF_LIKE_DATA = 2.5
local FOR_A_HINT = 0.1 -- enough to join a footer, but never to make one

---@class FooterRow
---@field line integer
---@field evidence number below 0 if the row may well be an observation
---@field is_doubtful? boolean nothing speaks for it but its place
---@field is_announced? boolean it matches a statistic, and its label bears that out
---@field description string

---@class Figure a row's number in one column
---@field value number
---@field rounding number
---@field column TailColumn

---A row's number that merely goes on counting is its name, and no figure.
---@param row TailRow
---@param columns TailColumn[] the numeric ones
---@return Figure[]
local function figures_of(row, columns)
  local figures = {}
  for _, column in ipairs(columns) do
    local cells = column.cells
    local value = cells[row.position]
    local counts_on = type(cells[1]) == "number" and value == cells[1] + row.position - 1
    if type(value) == "number" and not counts_on then
      table.insert(figures, { value = value, rounding = statistics.rounding(value), column = column })
    end
  end
  return figures
end

---@param figure Figure
---@param statistic Statistic
---@param is_named boolean
---@return number
local function tolerance_for(figure, statistic, is_named)
  local size = math.abs(figure.value)
  if is_named then return math.max(figure.rounding, SLACK_IF_NAMED * size) end
  if statistic ~= statistics.SUM then return figure.rounding end
  return figure.column.is_fractional and SLACK_OF_ROUNDED_SUMS * size or 0
end

---@param figures Figure[]
---@param statistic Statistic
---@param is_named boolean
---@return Figure[]? matches nil unless they are most of the figures
local function matching(figures, statistic, is_named)
  local matches = {}
  for i, figure in ipairs(figures) do
    local series = figure.column.series --[[@as Series]]
    local distance = series.count > 1 and math.abs(statistic.of(series) - figure.value) or math.huge
    if distance <= tolerance_for(figure, statistic, is_named) then table.insert(matches, figure) end
    if 2 * (i - #matches) >= #figures then return nil end
  end
  return matches[1] and matches
end

---The evidence of a row whose label tells nothing. It is limited if the row could pass for an observation.
---@param figures Figure[]
---@param surprise number
---@param observations integer
---@return number
local function unmarked_evidence(figures, surprise, observations)
  local lies_among_the_others = true
  for _, figure in ipairs(figures) do
    if figure.column.series:is_finer(figure.value) then return surprise + FOR_STANDING_OUT end
    if not figure.column.series:spans(figure.value) then lies_among_the_others = false end
  end
  if not lies_among_the_others then return surprise end
  local twins = 0
  for position = 1, observations do
    local is_twin = true
    for _, figure in ipairs(figures) do is_twin = is_twin and figure.column.cells[position] == figure.value end
    if is_twin then twins = twins + 1 end
  end
  return math.min(surprise, MOST_IF_LIKE_DATA, math.log(observations / twins, 10))
end

---@param row TailRow
---@param figures Figure[]
---@param statistic Statistic
---@param observations integer
---@param stands_out boolean
---@return number? evidence nil if the row is not this statistic
local function evidence_for(row, figures, statistic, observations, stands_out)
  local is_named = row.named[statistic] or false
  local is_marked = is_named or stands_out
  local matches = matching(figures, statistic, is_named)
  if not matches or not (is_marked or observations >= FEWEST_OBSERVATIONS) then return nil end
  local surprise = COST_OF_A_MISMATCH * (#matches - #figures)
  local beyond_the_others = 0
  for _, figure in ipairs(matches) do
    local width = math.max(figure.rounding, tolerance_for(figure, statistic, is_named))
    surprise = surprise + figure.column.series:surprise(figure.value, width)
    if not figure.column.series:spans(figure.value) then beyond_the_others = beyond_the_others + 1 end
  end
  local adds_up = statistic == statistics.SUM and beyond_the_others > 1 and observations >= FEWEST_OBSERVATIONS
  if adds_up then return CERTAIN end
  if is_named then return math.max(surprise, 0) + FOR_ITS_NAME end
  if stands_out then return math.max(surprise, 0) + FOR_STANDING_OUT end
  if #matches == #figures then return unmarked_evidence(figures, surprise, observations) end
end

---@param row TailRow
---@param columns TailColumn[]
---@param judged TailColumn[] those with a series of the observations
---@param observations integer
---@return FooterRow
local function judge(row, columns, judged, observations)
  local label = row.label and ", " .. names.quote(row.label) or ""
  local among_numbers = tail.has_label_among_numbers(row)
  local has_name = next(row.named) ~= nil
  local verdict = { line = row.line, evidence = CERTAIN, description = "a row of totals" .. label }
  if row.is_total then return verdict end
  verdict.description = "a row of totals or statistics" .. label
  if has_name and among_numbers then return verdict end
  if among_numbers and row.filled == 1 and #columns > 1 then
    verdict.description = "a remark, " .. names.quote(row.label)
    return verdict
  end

  row.figures = row.figures or figures_of(row, judged)
  local stands_out = tail.stands_out(row, columns, observations)
  local best, best_evidence = nil, -1
  for _, statistic in ipairs(statistics.ALL) do
    local evidence = evidence_for(row, row.figures, statistic, observations, stands_out)
    if evidence and evidence > best_evidence then best, best_evidence = statistic, evidence end
  end
  if best then
    local found = ("the %s of the rows above"):format(best.name)
    verdict.description = row.label and ("%s: %s"):format(verdict.description, found) or found
    verdict.evidence = best_evidence - COST_OF_A_ROW
    verdict.is_announced = row.named[best] or stands_out
  elseif has_name or row.numbers == 0 then
    verdict.evidence = FOR_A_HINT
  else
    verdict.evidence = -COST_OF_A_ROW
    verdict.is_doubtful = true
  end
  return verdict
end

---Below a clear Mean, a row such as Skewness belongs to the footer, unless the labels return to those of the table.
---@param first FooterRow
---@param row TailRow
---@param last_observation integer
---@return boolean
local function continues(first, row, last_observation)
  local is_clear = first.is_announced and first.evidence >= ENOUGH
  if not is_clear or not row.label then return false end
  local above = tostring(row.label_column.cells[last_observation])
  return row.label:gsub("%d", "") ~= above:gsub("%d", "")
end

---@param rows TailRow[] a possible footer
---@param columns TailColumn[]
---@param judged TailColumn[]
---@return FooterRow[] verdicts
---@return number evidence none, unless most of the rows have some of their own
local function weigh(rows, columns, judged)
  local verdicts = {}
  local evidence = 0
  local doubtful = 0
  local observations = rows[1].position - 1
  for i, row in ipairs(rows) do
    verdicts[i] = judge(row, columns, judged, observations)
    evidence = evidence + verdicts[i].evidence
    if verdicts[i].is_doubtful and not continues(verdicts[1], row, observations) then doubtful = doubtful + 1 end
    if 2 * doubtful >= #rows or doubtful > MOST_DOUBTFUL then return {}, 0 end
  end
  return verdicts, evidence
end

---@param columns TailColumn[]
---@param lines integer[]
---@param cautious boolean
---@return TailRow[] rows the last ones, as far up as a footer could reach
local function candidates(columns, lines, cautious)
  local rows = {}
  for position = #lines, math.max(2, #lines - footer.MOST_ROWS + 1), -1 do
    local row = tail.row(columns, position, lines[position])
    if not row then break end
    local is_unusable = tail.has_label_among_numbers(row) and row.label_column.plan.use
    if cautious and not is_unusable then break end
    table.insert(rows, 1, row)
  end
  return rows
end

---Tries each place where the observations could end, and takes the one with the most evidence.
---@param reader core.TableReader after a scan of the whole table
---@param selection Selection
---@param cautious boolean leave alone every row that can be used as it is
---@return FooterRow[] rows
---@return number evidence
local function find(reader, selection, cautious)
  local columns = {}
  for i, column in ipairs(selection.survey.columns) do
    columns[i] = tail.column(reader, i, column, selection.plans[i])
  end
  local rows = candidates(columns, reader:tail_lines(), cautious)
  if #rows == 0 then return {}, 0 end
  local judged = {}
  for _, column in ipairs(columns) do
    if column.is_numeric and #judged < MOST_COLUMNS_JUDGED then
      column.series = statistics.series(column.before, column.cells, rows[1].position - 1)
      table.insert(judged, column)
    end
  end
  local best, best_evidence = {}, WORTH_A_NOTE
  for first, top in ipairs(rows) do
    local verdicts, evidence = weigh(table.move(rows, first, #rows, 1, {}), columns, judged)
    if evidence >= best_evidence then best, best_evidence = verdicts, evidence end
    for _, column in ipairs(judged) do column.series:extend(column.cells[top.position]) end
  end
  return best, best_evidence
end

---@param reader core.TableReader after a scan of the whole table
---@param selection Selection
---@param declared? integer the footer's rows, if the user gave them
---@param cautious boolean leave alone every row that can be used as it is
---@return integer? line where the footer starts
---@return string[] notes
function footer.locate(reader, selection, declared, cautious)
  if declared == 0 then return nil, {} end
  if declared then
    local lines = reader:tail_lines()
    local line = lines[math.max(1, #lines - declared + 1)]
    return line, { ("%s left out as asked, from line %d"):format(text.count(declared, "row"), line) }
  end
  local rows, evidence = find(reader, selection, cautious)
  if #rows == 0 then return nil, {} end
  if evidence < ENOUGH then
    local note = "line %d is used, but may be %s; --footer %d (option footer) ends the table before it"
    return nil, { note:format(rows[1].line, rows[1].description, #rows) }
  end
  local notes = {}
  local is_certain = true
  for i, row in ipairs(rows) do
    notes[i] = ("line %d was left out: it is %s"):format(row.line, row.description)
    is_certain = is_certain and row.evidence >= CERTAIN
  end
  if not is_certain then notes[#notes] = notes[#notes] .. "; --footer 0 (option footer) keeps such rows" end
  return rows[1].line, notes
end

---@param column core.Column
---@return core.Level? label one that marks subtotals among the rows
function footer.subtotal(column)
  for _, level in ipairs(column.levels) do
    if tail.names_total(level.text) or level.text:lower():find " s?u?b?total$" then return level end
  end
end

return footer
