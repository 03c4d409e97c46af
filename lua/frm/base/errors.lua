-- Errors have a kind, so that no code has to read their English. An error stays a plain string, as Lua's own do.
-- The engine remembers the kind of the latest one, which is the only one that can be on its way up.
local core = require "frm.core"

---@class frm.errors
local M = {}

local errors = { public = M }

---@alias ErrorKind "diverged"|"singular"|"not_finite"|"memory"|"cancelled"|string

---@class Failure an error that has been caught
---@field message any as it was raised, with the user's line
---@field kind? ErrorKind
---@field item? integer the row or the matrix at fault, or for "diverged" the step
---@field text? string the message without the user's line, if it has a kind

---Fails at the user's line, with an error of the given kind.
---@param kind ErrorKind
---@param format string
---@param ... any
function errors.raise(kind, format, ...)
  core.fail(format:format(...), kind)
end

---@param message any
---@return Failure
local function describe(message)
  local kind, item, text = core.failure(message)
  return { message = message, kind = kind, item = item, text = text }
end

---@param fine boolean
---@param ... any
---@return boolean fine
---@return any ...
local function outcome(fine, ...)
  if fine then return true, ... end
  return false, describe((...))
end

---As pcall, but the second result after an error is a Failure.
---@param fn function
---@param ... any
---@return boolean fine
---@return any ...
function errors.try(fn, ...)
  return outcome(xpcall(fn, core.locate, ...))
end

---@param failure Failure that has a kind
---@return string place what stands before its text, which is the user's line
function errors.place(failure)
  return failure.message:sub(1, -#failure.text - 1)
end

---Passes a caught error on, with its kind.
---@param failure Failure
---@param message? string in place of its own, place and all
function errors.rethrow(failure, message)
  message = message or failure.message
  if failure.kind then core.remember_failure(message, failure.kind, failure.item, failure.text) end
  error(message, 0)
end

---@param fine boolean
---@param ... any
---@return boolean fine
---@return any ...
local function unless_fatal(fine, ...)
  core.heed_interrupt()
  if not fine and core.failure((...)) == "memory" then error((...), 0) end
  return fine, ...
end

---As pcall, where a failure is an answer. Ctrl-C and a lack of memory are none, and go on up.
---@param fn function
---@param ... any
---@return boolean fine
---@return any ...
function errors.attempt(fn, ...)
  return unless_fatal(pcall(fn, ...))
end

---The kind of the error that pcall has just caught: "diverged" when training blew up, "singular" when a matrix had no
---inverse, "not_finite" when a solver met NaN or infinity, "memory", or "cancelled" after Ctrl-C. Others give nil.
---
---    frm.error_kind(select(2, pcall(frm.cholesky, { { 0 } })))
---@param message any
---@return ErrorKind?
function M.error_kind(message)
  return (core.failure(message))
end

return errors
