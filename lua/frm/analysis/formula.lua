-- The formula of `frmlab fit --model`: which of its names are columns of the table, and which are parameters.
local check = require "frm.base.check"
local core = require "frm.core"
local csv = require "frm.data.csv"
local formula = require "frm.model.formula"
local names = require "frm.data.table.names"
local text = require "frm.base.text"

local LIKE_A_PARAMETER = "^[a-w]%d*$" -- such as a or b2

---@class Roles
---@field inputs string[] as the formula spells them
---@field columns string[] the table's for those
---@field notes string[] on names that the user may have meant otherwise

---@class Wording what the command line says of the formula
---@field source string
---@field start? table<string, number>
---@field listed string[] the columns of --x

---@param wording Wording
---@param columns string[] those known to be in the table
---@return Roles
local function assign_roles(wording, columns)
  local start = wording.start
  local listed = wording.listed
  local claimed = check.merge(start or {})
  for _, name in ipairs(listed) do claimed[name] = true end
  for _, name in ipairs(columns) do claimed[name] = true end
  local _, used, constants = formula.parse(wording.source, claimed)
  local x_is_a_column_too = check.index_of(columns, "x") and check.index_of(used, listed[1])
  local x_stands_for_listed = #listed == 1 and not x_is_a_column_too

  local roles = { inputs = {}, columns = {}, notes = {} }
  for _, name in ipairs(used) do
    local has_start = start and start[name]
    local looks_like_parameter = not start and name:find(LIKE_A_PARAMETER)
    if not has_start and (claimed[name] or not looks_like_parameter) then
      table.insert(roles.inputs, name)
      table.insert(roles.columns, name == "x" and x_stands_for_listed and listed[1] or name)
      if looks_like_parameter and not check.index_of(listed, name) then
        table.insert(roles.notes, ("%s in the formula is the column of that name; to fit it, list it in --start")
          :format(name))
      end
    end
  end
  for _, constant in ipairs(constants) do
    if constant.name == "e" and not constant.raised then
      table.insert(roles.notes, "e in the formula is Euler's number; to fit it, list it in --start")
      break
    end
  end
  return roles
end

---@param wording Wording
---@param roles Roles
local function require_inputs(wording, roles)
  if #roles.inputs == 0 then
    check.misuse("every name in '%s' was taken for a parameter; give its columns with --x, or use --start",
      wording.source)
  end
  for _, name in ipairs(wording.listed) do
    if not check.index_of(roles.columns, name) then
      check.misuse("--x names '%s', which the formula does not use", name)
    end
  end
end

---@param columns string[]
---@param wanted string
---@return boolean
local function has_column(columns, wanted)
  for _, name in ipairs(columns) do
    if names.loosely(name) == names.loosely(wanted) then return true end
  end
  return false
end

---@param roles Roles
---@param columns string[] the table's
local function require_whole_start(roles, columns)
  for _, name in ipairs(roles.columns) do
    if name:find(LIKE_A_PARAMETER) and not has_column(columns, name) then
      check.fail("'%s' in the formula is no input column, and has no value in --start, which must list every "
        .. "parameter", name)
    end
  end
end

---@param data Dataset
local function require_numbers(data)
  for _, feature in ipairs(data.features) do
    if feature.levels then
      check.fail("a formula takes columns of numbers, but '%s' holds categories", core.printable(feature.name))
    end
  end
end

---A name is a parameter if --start gives it, and else a column if the table has one so called. Without --start, the
---other short names are parameters. And x stands for the one column of --x, or for the table's only input.
---@param request Request
---@param listed string[] the columns of --x
---@param options CsvOptions without the inputs
---@return Model
---@return Dataset
---@return string[] inputs as the formula spells them
return function(request, listed, options)
  local wording = { source = request.model, start = formula.parse_start(request.start or ""), listed = listed }
  local roles = assign_roles(wording, {})
  local is_in_x_alone = #listed == 0 and #roles.inputs == 1 and roles.inputs[1] == "x"
  local function choose_columns(columns)
    if is_in_x_alone and not has_column(columns, "x") then return nil end
    roles = assign_roles(wording, columns)
    require_inputs(wording, roles)
    if wording.start then require_whole_start(roles, columns) end
    return roles.columns
  end

  options = check.merge(options, { x = roles.columns[1] and roles.columns, classes = false })
  local data = csv.read(request.operands[1], options, choose_columns)
  if #data.features > #roles.inputs then
    check.misuse("say with --x which column is the formula's x: %s", core.printable(text.list(data.x_names)))
  end
  require_numbers(data)
  for _, note in ipairs(roles.notes) do table.insert(data.notes, note) end
  return formula.formula(wording.source, { inputs = roles.inputs, start = wording.start }), data, roles.inputs
end
