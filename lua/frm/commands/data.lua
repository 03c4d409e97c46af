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

---@param ... string a program and its arguments
---@return string? output
---@return string? problem
local function call(...)
  local process, problem = core.spawn("", ...)
  if not process then return nil, problem .. "; install it, and try again" end
  local status, output, errors
  repeat status, output, errors = process:poll(0.2) until status
  if status ~= 0 then return nil, errors:match "([^\n]*)%s*$" end
  return output
end

---Only a file that has passed its check gets its real name.
---@param download { name: string, sha256: string, archive?: boolean }
---@param url string
---@param folder string
local function fetch_file(download, url, folder)
  local path = folder .. "/" .. download.name
  local draft <close> = setmetatable({ path = path .. ".part" }, { __close = function(own) os.remove(own.path) end })
  local function must(output, problem)
    return output or check.fail("cannot fetch %s: %s", url, problem)
  end
  notice.say("fetching " .. url)
  must(call("curl", "--fail", "--silent", "--show-error", "--location", "--output", draft.path, "--url", url))
  local script = download.archive and 'sha256sum < "$1"' or 'gzip -dc < "$1" | sha256sum'
  local sum = must(call("sh", "-c", script, "sh", draft.path)):match "%x+"
  if sum ~= download.sha256 then must(nil, ("its SHA-256 is %s, not %s"):format(sum, download.sha256)) end
  if not download.archive then return must(os.rename(draft.path, path)) end
  files.replace_together(folder, function(aside)
    must(call("tar", "--extract", "--gzip", "--strip-components=1", "--directory", aside, "--file", draft.path))
  end)
end

---@param name string
---@param mirror? string
function data.fetch(name, mirror)
  local set, folder = catalogue.SETS[name], catalogue.destination(name)
  core.make_folder(folder)
  for _, download in ipairs(set.downloads) do
    if not core.path_kind(folder .. "/" .. download.name) then
      fetch_file(download, (mirror or set.url):gsub("/$", "") .. "/" .. download.name, folder)
    end
  end
end

---@param ... string
function data.main(...)
  local request, names = parse_request(...), check.sorted_keys(catalogue.SETS)
  for _, name in ipairs(request.operands) do
    if not catalogue.SETS[name] then check.misuse("%s", check.unknown("image set", name, names)) end
  end
  for _, name in ipairs(request.operands) do
    if not catalogue.locate(name) then data.fetch(name, request.mirror) end
  end
  print(text.table(tree.map(#request.operands > 0 and request.operands or names, function(name)
    local found = catalogue.locate(name)
    return { name, catalogue.SETS[name].title, found and found.folder or ("missing; " .. catalogue.advice(name)) }
  end), "lll"))
end

return data
