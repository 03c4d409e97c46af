-- Asking a tensor about itself.
local core = require "frm.core"

---@class frm.inspect
local M = {}

---The length of each axis, as a list.
---
---    frm.zeros({ 2, 3 }):shape()
---@type fun(x: Array): Shape
M.shape = core.shape

---The number of axes.
---
---    frm.zeros({ 2, 3 }):rank()
---@type fun(x: Array): integer
M.rank = core.rank

---The number of elements.
---
---    frm.zeros({ 2, 3 }):size()
---@type fun(x: Array): integer
M.size = core.size

---The element type: "f64" or "f32".
---
---    frm.zeros({ 2 }, "f32"):dtype()
---@type fun(x: Array): Dtype
M.dtype = core.dtype

---The only element, as a Lua number.
---
---    frm.sum({ 1, 2, 3 }):item()
---@type fun(x: Array): number
M.item = core.item

---The elements as nested Lua lists; a number for a tensor without axes.
---
---    frm.eye(2):totable()
---@type fun(x: Array): any
M.totable = core.totable

return M
