-- Models from arithmetic such as "a * exp(b * x)": which of its names are inputs, parameters and constants.
local check = require "frm.base.check"
local core = require "frm.core"
local expression = require "frm.model.expression"
local model = require "frm.model"
local text = require "frm.base.text"

local formula = {}

local CONSTANTS = { e = math.exp(1), pi = math.pi }

---@param mentions Mention[]
---@param name string
---@param trait? "bracketed"|"raised"
---@return boolean
local function is_mentioned(mentions, name, trait)
  for _, mention in ipairs(mentions) do
    if mention.name == name and (not trait or mention[trait]) then return true end
  end
  return false
end

---@param mention Mention
---@param mentions Mention[] all of the formula's
---@param claimed table<string, any> the names of inputs, and those that have a start
---@return boolean
local function is_constant(mention, mentions, claimed)
  local name = mention.name
  if mention.bracketed or not CONSTANTS[name] then return false end
  if name == "pi" then return not claimed.pi or is_mentioned(mentions, "pi", "bracketed") end
  local continues_the_alphabet = is_mentioned(mentions, "d") and not is_mentioned(mentions, "e", "raised")
  return not (claimed.e or continues_the_alphabet)
end

---@param source string
---@param claimed? table<string, any> names that are no constants: those of inputs, and those that have a start
---@return Expression
---@return string[] names of its inputs and parameters, in order of appearance
---@return Mention[] constants the places where e or pi stands for its number
function formula.parse(source, claimed)
  local root, mentions = expression.parse(source)
  local names = {}
  local constants = {}
  for _, mention in ipairs(mentions) do
    if is_constant(mention, mentions, claimed or {}) then
      mention.constant = CONSTANTS[mention.name]
      table.insert(constants, mention)
    elseif not check.index_of(names, mention.name) then
      table.insert(names, mention.name)
    end
  end
  return root, names, constants
end

---@param source string such as "a=1,b=0.1"
---@return table<string, number>? start nil for empty text
function formula.parse_start(source)
  local start = {}
  for entry in source:gmatch "[^,]+" do
    local name, value = entry:match "^%s*(.-)%s*=%s*(.-)%s*$"
    if not (name and tonumber(value)) then
      check.misuse("start takes NAME=NUMBER with commas between, not '%s'", core.printable(entry))
    end
    start[name] = tonumber(value)
  end
  if next(start) == nil then return nil end
  return start
end

---@param names string[] of inputs and parameters
---@param inputs string[]
---@param start? table<string, number>
---@return table<string, number> params
local function starting_values(names, inputs, start)
  local params = {}
  for _, name in ipairs(names) do
    if not check.index_of(inputs, name) then params[name] = 1 end
  end
  if not start then return params end
  for _, name in ipairs(names) do
    if params[name] then
      if start[name] == nil then
        check.fail("formula: '%s' is missing from start, and is not an input (%s)", core.printable(name),
          text.list(inputs))
      end
      check.value("frm.formula", "the start of " .. core.printable(name), start[name], "number")
      params[name] = start[name]
    end
  end
  for name in pairs(start) do
    if not params[name] then check.fail("start: %s", check.unknown("parameter", name, check.sorted_keys(params))) end
  end
  return params
end

---A model from arithmetic on its inputs, by default just x. Every other name is a parameter, which
---starts at 1 unless `start` is given. Write a name with spaces in brackets: [floor area].
---pi and e are the numbers, unless `inputs` or `start` lists them. In a formula that has a d, and no power of e,
---e is one more coefficient.
---
---    frm.formula("a * exp(b * x)", { start = { a = 2, b = 0.1 } }) { 0, 10 }
---@param source string
---@param options? { inputs?: string[], start?: table<string, number> }
---@return Model
function formula.formula(source, options)
  check.value("frm.formula", "the formula", source, "string!")
  options = check.options("frm.formula", options, { inputs = "table", start = "table" })
  local inputs = options.inputs or { "x" }
  local claimed = check.merge(options.start or {})
  for i = 1, #inputs do
    check.value("frm.formula", "the name of an input", inputs[i], "string!")
    claimed[inputs[i]] = true
  end
  local root, names = formula.parse(source, claimed)
  return model.public.model {
    params = starting_values(names, inputs, options.start),
    forward = function(p, x)
      if x:rank() ~= 2 or x:shape()[2] ~= #inputs then
        check.fail("the formula takes %s, not shape %s", text.list(inputs), text.shape(x:shape()))
      end
      local values = check.merge(p)
      for i, name in ipairs(inputs) do values[name] = x:column(i) end
      return expression.evaluate(root, values, x:dtype()):broadcast { #x, 1 }
    end,
  }
end

---@param path string a Lua file, which is run
---@return Model model that it returns
function formula.from_script(path)
  local environment = setmetatable({ frm = package.loaded.frm }, { __index = _G })
  local chunk, problem = loadfile(path, "t", environment)
  if not chunk then error(problem, 0) end
  return model.check(path .. " must return a model", (chunk()))
end

return formula
