---@meta
-- The types of src/script/table.c, after those of include/frm/table.h. Never loaded.

---@alias core.CellKind "plain"|"marked"|"maybe_grouped"|"maybe_decimal"|"other_mark"|"infinite"|"missing"|"text"

---@class core.Record
---@field [integer] string
---@field line integer
---@field next_line integer
---@field quoted boolean whether any field was

---@class core.Tally how often something was met, and its first case
---@field count integer
---@field line integer
---@field text string

---@class core.Level: core.Tally
---@field complete integer its rows that have a value in every used column

---@class core.Column
---@field plain core.Tally 12
---@field marked core.Tally 12.5, if the decimal mark is a point
---@field maybe_grouped core.Tally 1.234
---@field maybe_decimal core.Tally 1,234
---@field other_mark core.Tally 12,5
---@field infinite core.Tally
---@field missing core.Tally
---@field text core.Tally
---@field unseen core.Tally
---@field zero_padded core.Tally
---@field dates core.Tally they count as plain numbers too
---@field with_unit core.Tally
---@field other_unit core.Tally
---@field unit? string
---@field least number
---@field greatest number
---@field steps_of_one integer
---@field fractional boolean
---@field levels core.Level[]
---@field too_many_levels boolean
---@field spellings core.Tally[] the usual words for a missing value, as they were met

---@class core.Moments
---@field count integer
---@field origin number the first number
---@field sum number of the distances from the origin
---@field squares number of those distances
---@field least number
---@field greatest number

---@alias core.Cell number|string "" if it is missing

---@class core.Survey
---@field columns core.Column[]
---@field encoding string
---@field rows integer
---@field unusable integer
---@field unusable_lines integer[] the first few
---@field footnote core.Tally
---@field overlong core.Tally
---@field weightless core.Tally rows of weight 0, which count nowhere else but in the tail
---@field negative_weights core.Tally

---@class core.ColumnPlan
---@field use? "x"|"y"
---@field offset? integer its first column there, from 0
---@field levels? string[]
---@field labels? string[] spellings of a missing value that are labels in this column
---@field numbers_are_labels? boolean
---@field coded? boolean one column holds the level's number, from 0, in place of indicators
---@field grouping? boolean without `levels`: one column holds the place of the row's label in the survey, from 0
---@field dates? boolean an ISO date is a number: the days since the start of 1970
---@field is_needed? boolean Lua's own: it holds the weights or the time
---@field only_if_asked? boolean Lua's own: it is no input by default

---@class core.TablePlan
---@field columns core.ColumnPlan[]
---@field delimiter string
---@field first_line integer
---@field least_fields integer
---@field decimal string
---@field end_line? integer
---@field most_rows? integer
---@field missing? string[]
---@field keep_every_row? boolean
---@field weight_column? integer
---@field time_column? integer

---@class core.Sheet
---@field name string
---@field hidden boolean
---@field has_cells boolean a chart has none

---@class core.TableReader
---@field sheets fun(self: core.TableReader): core.Sheet[]? nil if the file is no workbook
---@field choose_sheet fun(self: core.TableReader, position: integer): integer, integer its rows, and the hidden ones
---@field sample fun(self: core.TableReader, delimiter: string, line: integer, most: integer): core.Record[], string?
---@field scan fun(self: core.TableReader, plan: core.TablePlan): core.Survey
---@field tail_lines fun(self: core.TableReader): integer[] of the last scan's last rows: from 32 to 1,024 of them
---@field tail_cells fun(self: core.TableReader, column: integer): core.Cell[], core.Moments in those rows, and before
---@field tensors fun(self: core.TableReader): Tensor, Tensor, Tensor, Tensor, Tensor, Tensor of the last scan: x, y,
---lines, usable, weights and times
---@field texts fun(self: core.TableReader, column: integer): string[] its cells in the last scan's rows, untouched
