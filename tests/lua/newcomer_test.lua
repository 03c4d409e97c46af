-- What someone who is new to the prompt types there.
local shell = require "support.shell"
local t = require "support.test"

local function typed(lines)
  local status, output, errors = shell.run(lines, shell.frmlab, "repl")
  return output, errors, status
end

t.case("the words of the papers are explained, however they are typed", function()
  t.contains(typed "?ERM", "Empirical risk minimization")
  t.contains(typed "?erm", "Empirical risk minimization")
  t.contains(typed "?anchors", "Anchors are")
  t.contains(typed "?pretraining", "before any label")
  t.contains(typed "?hypotheses\n? learning rate \n?unlabelled", "A hypothesis is", "The learning rate", "A label")
  t.contains(typed "?sprad", "did you mean 'spread'")
  t.contains(typed "?words", "FRM", "leverage")
end)

t.case("a word that is also a name gets both answers", function()
  t.contains(typed "?risk", "A risk is the number", "frm.risk(")
  t.contains(typed "seed = 7\n?seed", "A seed is", "seed is 7")
end)

t.case("help and exit work as in other prompts, unless they are variables", function()
  for _, line in ipairs { "help frm.fit", "help(frm.fit)", 'help "fit"' } do t.contains(typed(line), "frm.fit(") end
  t.contains(typed "help()", "Type Lua")
  for _, line in ipairs { "exit", "quit", "exit()" } do t.equal(typed("1\n" .. line .. "\n2\n"), "1\n") end
  t.equal(typed "exit = 5\nexit\nhelp = 6\nhelp\n", "5\n6\n")
end)

t.case("a misspelt function gets the nearest name, and a new one does not", function()
  t.contains(select(2, typed "frm.fitt"), "did you mean frm.fit?")
  t.contains(select(2, typed "m = frm.nn.mpl { 1, 2 }"), "did you mean frm.nn.mlp?")
  for _, line in ipairs { "frm.fit2 = 1", "function frm.fit2() end", 'print "frm.fitt"', "frm.fit" } do
    t.equal(select(2, typed(line)), "")
  end
end)

t.finish()
