-- frmlab data
local catalogue = require "frm.data.catalogue"
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"
local notice = require "frm.base.notice"
local parse_request = require "frm.commands.request"
local text = require "frm.base.text"
local tree = require "frm.base.tree"

local data = {}

local POLL_SECONDS = 0.2

---@param url string
---@param problem string?
local function fail_to_fetch(url, problem)
  check.fail("cannot fetch %s: %s", url, problem)
end

---@param url string for the message, if the program fails
---@param ... string a program and its arguments
---@return string output
local function call(url, ...)
  local process, problem = core.spawn("", ...)
  if not process then fail_to_fetch(url, problem .. "; install it, and try again") end
  ---@cast process core.Process
  while true do
    local status, output, complaints = process:poll(POLL_SECONDS)
    if status == 0 then return output end
    if status then fail_to_fetch(url, complaints:match "([^\n]*)%s*$") end
  end
end

---Only a file that has passed its check gets its real name.
---@param download { name: string, sha256: string, archive?: boolean }
---@param url string
---@param folder string
local function fetch_file(download, url, folder)
  local path = folder .. "/" .. download.name
  local draft = path .. ".part"
  local _ <close> = setmetatable({}, { __close = function() os.remove(draft) end })
  notice.say("fetching " .. url)
  call(url, "curl", "--fail", "--silent", "--show-error", "--location", "--output", draft, "--url", url)
  local summing = (download.archive and 'cat "$1" | ' or 'gzip -dc < "$1" | ') .. core.sha256_command
  local sum = call(url, "sh", "-c", summing, "sh", draft):match "%x+"
  if sum ~= download.sha256 then fail_to_fetch(url, ("its SHA-256 is %s, not %s"):format(sum, download.sha256)) end
  if download.archive then
    files.replace_together(folder, function(aside)
      call(url, "tar", "--extract", "--gzip", "--strip-components=1", "--directory", aside, "--file", draft)
    end)
  else
    local moved, problem = os.rename(draft, path)
    if not moved then fail_to_fetch(url, problem) end
  end
end

---@param name string
---@param mirror? string
function data.fetch(name, mirror)
  local set = catalogue.SETS[name]
  local folder = catalogue.destination(name)
  local address = (mirror or set.url):gsub("/$", "")
  core.make_folder(folder)
  for _, download in ipairs(set.downloads) do
    local is_missing = not core.path_kind(folder .. "/" .. download.name)
    if is_missing then fetch_file(download, address .. "/" .. download.name, folder) end
  end
end

---@param name string
---@return string[] row the set's name, its title and where it is
local function status_row(name)
  local found = catalogue.locate(name)
  local place = found and found.folder or "missing; " .. catalogue.advice(name)
  return { name, catalogue.SETS[name].title, place }
end

---@param ... string
function data.main(...)
  local request = parse_request(...)
  local wanted = request.operands
  local known = check.sorted_keys(catalogue.SETS)
  for _, name in ipairs(wanted) do
    if not catalogue.SETS[name] then check.misuse("%s", check.unknown("image set", name, known)) end
  end
  for _, name in ipairs(wanted) do
    if not catalogue.locate(name) then data.fetch(name, request.mirror) end
  end
  local listed = #wanted > 0 and wanted or known
  print(text.table(tree.map(listed, status_row), "lll"))
end

return data
