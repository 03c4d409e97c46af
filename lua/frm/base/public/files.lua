-- frm.files: what a scene needs of the file system, and Lua's own `io` lacks.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"

---@class frm.files
local M = {}

---What is at a path: "file", "folder", or nil if there is nothing.
---
---    frm.files.kind "."
---@param path string
---@return string?
function M.kind(path)
  check.value("frm.files.kind", "the path", path, "string!")
  return core.path_kind(path)
end

---The names in a folder, in order. A missing folder has none.
---
---    frm.files.list "."
---@param folder string
---@return string[]
function M.list(folder)
  check.value("frm.files.list", "the folder", folder, "string!")
  local names = core.list_folder(folder)
  table.sort(names)
  return names
end

---The text of a UTF-8 file, without a byte-order mark, and with line feeds for line ends.
---
---    #frm.files.read(frm.data.path "engel.csv")
---@param path string
---@return string
function M.read(path)
  check.value("frm.files.read", "the path", path, "string!")
  return files.read(path)
end

---Makes a folder, and any above it that are missing. It returns the path.
---
---    frm.files.make_folder "."
---@param path string
---@return string path
function M.make_folder(path)
  check.value("frm.files.make_folder", "the path", path, "string!")
  core.make_folder(path)
  return path
end

---Writes a file whole or not at all. It returns the path.
---
---    frm.files.save("notes.txt", "The rate was 0.01.")
---@param path string
---@param content string
---@return string path
function M.save(path, content)
  check.value("frm.files.save", "the path", path, "string!")
  check.value("frm.files.save", "the content", content, "string!")
  core.write_file(path, content)
  return path
end

---A path in the user's cache, for something that is slow to make. It changes whenever one of `inputs` does.
---
---    frm.files.cache("encoder", { "steps=2000", "seed=1" })
---@param name string
---@param inputs string[]
---@return string path at which nothing is made
function M.cache(name, inputs)
  check.value("frm.files.cache", "the name", name, "string!")
  check.value("frm.files.cache", "the list of inputs", inputs, "table!")
  for i = 1, #inputs do check.value("frm.files.cache", "each input", inputs[i], "string!") end
  return ("%s/%s-%s"):format(files.folder "cache", name, core.hash(table.concat(inputs, "\0")))
end

return M
