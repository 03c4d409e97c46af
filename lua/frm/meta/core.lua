---@meta frm.core
-- The types of what src/script/ provides. Never loaded. Scripts use `frm`, not this.

---@alias Shape integer[]
---@alias Dtype "f64"|"f32"
---@alias Array Tensor|number|table a tensor, or the number or nested lists that would make one
---@alias Unary fun(x: Array): Tensor
---@alias Binary fun(a: Array, b: Array): Tensor

---@class Tensor: frm.inspect, frm.math, frm.reshaping, frm.reduce, frm.linalg
---@field [integer] Tensor
---@operator add(Array): Tensor
---@operator sub(Array): Tensor
---@operator mul(Array): Tensor
---@operator div(Array): Tensor
---@operator pow(Array): Tensor
---@operator mod(Array): Tensor
---@operator idiv(Array): Tensor
---@operator unm: Tensor
---@operator len: integer

---@class core.Program
---@field run fun(self: core.Program, inputs: Tensor[], step?: integer): Tensor[]
---@field size fun(self: core.Program): integer, integer kernel calls, and bytes

---@class core.Producer how a traced value was made
---@field id integer unique within the trace
---@field op string
---@field inputs Tensor[]
---@field attributes table as core.op takes them
---@field value? Tensor a constant's

---@class core.Trainer
---@field run fun(self: core.Trainer, rates: Array): Tensor the loss at each step
---@field parameters fun(self: core.Trainer): Tensor[]
---@field steps fun(self: core.Trainer): integer
---@field replace_feed fun(self: core.Trainer, index: integer, rows: Tensor)

---@class core.Stream
---@field child fun(self: core.Stream, name: string|integer): core.Stream
---@field uniform fun(self: core.Stream, shape: Shape, dtype?: Dtype): Tensor
---@field normal fun(self: core.Stream, shape: Shape, dtype?: Dtype): Tensor
---@field permutation fun(self: core.Stream, count: integer): Tensor

---@class core.Process
---@field poll fun(self: core.Process, seconds: number): integer?, string, string status, output, errors

---@class core.Column
---@field name string
---@field values Tensor [rows, 1]; NaN where there is no number
---@field numbers integer
---@field text? string the first cell that is neither a number nor missing
---@field text_line? integer

---@class core.Regression
---@field coefficients Tensor the intercept first
---@field root Tensor T, with T T' the inverse of X'WX; zeros for a dropped column
---@field lengths Tensor of the weighted columns, less what the intercept explains
---@field rank number
---@field rows number those with a spread above 0
---@field residual_length number
---@field target_length number
---@field deviance number
---@field shares Tensor offset, function and slope, if `function_part` and `slope_part` were given
---@field spreads Tensor likewise
---@field residuals Tensor this and the next two only if asked for
---@field reach Tensor |x T|^2 for each row
---@field standard_errors Tensor


---@class frm.core
---@field root string the folder that holds lua/ and scenes/
---@field version string
---@field op table<string, fun(...): Tensor> each takes its inputs, then a table of attributes
---@field tensor_methods table<string, function>
---@field tensor_metatable table<string, any>
---@field colors string[]
---@field markers string[]
---@field fail fun(message: string) raises it at the user's line
---@field locate fun(message: any): any a message handler that adds the user's line
---@field entry fun(fn: function): function keeps the caller's frame through a tail call
---@field tensor fun(value: Array, dtype?: Dtype): Tensor
---@field is_tensor fun(value: any): boolean
---@field is_traced fun(value: any): boolean
---@field shape fun(x: Array): Shape
---@field rank fun(x: Array): integer
---@field size fun(x: Array): integer
---@field dtype fun(x: Array): Dtype
---@field signature fun(x: Array): string
---@field item fun(x: Array): number
---@field totable fun(x: Array): any
---@field find_nonfinite fun(x: Array): integer?
---@field lstsq fun(design: Array, target: Array): Tensor, integer[]
---@field regress fun(x: Tensor, y: Tensor, options: table): core.Regression
---@field slope_part fun(x: Tensor): Tensor, Tensor each row's, and the columns' scales
---@field eigh fun(matrix: Array): Tensor, Tensor
---@field stream fun(seed: integer): core.Stream
---@field trace fun(fn: function): ... calls it with a fresh graph
---@field tracing fun(): boolean
---@field input fun(shape: Shape, dtype: Dtype): Tensor
---@field gradients fun(output: Tensor, cotangent: Tensor, variables: Tensor[]): (Tensor|false)[]
---@field depends fun(value: Tensor, sources: Tensor[]): boolean
---@field producer fun(value: Tensor): core.Producer
---@field map_rows fun(outputs: Tensor[], placeholders: Tensor[], values: Tensor[]): Tensor[]
---@field compile fun(inputs: Tensor[], outputs: Tensor[]): core.Program
---@field trainer fun(objective: core.Program, projection: core.Program?, ...): core.Trainer
---@field open_table fun(path: string, encoding?: string): core.TableReader
---@field read_cell fun(field: string): string, core.CellKind
---@field read_tensors fun(path: string): Tensor|table<string, Tensor>
---@field write_npy fun(path: string, tensor: Tensor)
---@field write_safetensors fun(path: string, names: string[], tensors: Tensor[])
---@field json_encode fun(value: any, digits?: integer): string
---@field json_decode fun(text: string): any
---@field gnuplot_script fun(figures: Figure[], title: string?, format: string, output?: string): string
---@field publish fun(view: table)
---@field complain fun(text: string)
---@field heed_interrupt fun() raises if Ctrl-C has been pressed
---@field clock fun(): number
---@field memory fun(): integer, integer the engine's bytes in use, and its allocations so far
---@field stderr_is_terminal fun(): boolean
---@field path_kind fun(path: string): "file"|"folder"|nil
---@field list_folder fun(path: string): string[]
---@field make_folder fun(path: string)
---@field write_file fun(path: string, bytes: string)
---@field spawn fun(input: string, program: string, ...: string): core.Process?, string?
---@field printable fun(text: string, keep_layout?: boolean): string
---@field width fun(text: string): integer
---@field nearest fun(typed: string, names: string[]): string?
local core = {}

return core
