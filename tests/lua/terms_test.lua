-- Model terms. The reference numbers are from R's lm, glm and predict, and from statsmodels.
local frm = require "frm"
local shell = require "support.shell"
local t = require "support.test"

local SALES = "scenes/data/sacramento.csv"
local NEW_SALES = "sqft,type,beds\n1000,Condo,2\n3000,Residential,5\n"
local SMALL = "y,a,b,f,g,lot area\n2,1,5,p,u,3\n4,2,3,q,u,1\n3,3,8,r,v,4\n8,4,1,p,v,1\n7,6,2,q,v,5\n9,7,2,r,u,9\n"

local function read(terms, bytes)
  return frm.data.csv(shell.write("table.csv", bytes or SMALL), { terms = terms, quiet = true })
end

local function report(path, ...)
  return frm.json.decode((shell.succeed("fit", path, "--json", "--cv", "0", ...)))
end

local function save(path, ...)
  local model = shell.folder() .. "/model.json"
  shell.succeed("fit", path, "--cv", "0", "--save", model, ...)
  return model
end

-- Each row as { prediction, lower, upper }, with false for a blank cell, and the notes.
local function predict(model, bytes, ...)
  local output, notes = shell.succeed("predict", model, shell.write("new.csv", bytes), ...)
  local rows = {}
  for value, low, high in output:gmatch "\n%d+,([^,]*),([^,]*),([^\n]*)" do
    table.insert(rows, { tonumber(value) or false, tonumber(low) or false, tonumber(high) or false })
  end
  return rows, notes
end

local function check_coefficients(found, expected, tolerance)
  for label, value in pairs(expected) do t.close(found[label], value, tolerance or 1e-9) end
  for label in pairs(found) do assert(expected[label], label) end
end

t.case("terms expand and are coded as by R's model.matrix", function()
  for right, labels in pairs {
    ["a:b + b + a"] = "b a a:b", ["a * b - a"] = "b a:b", ["(a + b + g)^2 - a:b"] = "a b g=v a:g=v b:g=v",
    ["f / a"] = "f=q f=r f=p:a f=q:a f=r:a", ["a + f:a"] = "a a:f=q a:f=r", ["g + a %in% g"] = "g=v g=u:a g=v:a",
    ["0 + f + g"] = "f=p f=q f=r g=v", ["a + g - 1"] = "a g=u g=v", ["f * g"] = "f=q f=r g=v f=q:g=v f=r:g=v",
    ["g:f"] = "g=u:f=p g=v:f=p g=u:f=q g=v:f=q g=u:f=r g=v:f=r", [". - f - `lot area`"] = "a b g=v",
    ["log(a) + . - a - f - g"] = "log(a) b lot area", ["factor(b)"] = "b=2 b=3 b=5 b=8",
    ['C(f, Treatment("r")) + I(a>2)'] = "f=p f=q I(a > 2)=TRUE", ["A + Lot_Area"] = "a lot area",
  } do
    t.equal(table.concat(read("y ~ " .. right).x_names, " "), labels)
  end
  t.equal(read("y ~ -1 + a").terms.intercept, false)
  t.equal(read("y ~ 0 + a + 1").terms.intercept, true)
end)

t.case("arithmetic has R's precedence", function()
  local data = read('log(y, 2) ~ I(-a^2 + 2^-1 * b) + sin(pi * a / 2) + log10(b) + I(f == "q"):abs(1 - b)')
  t.close(data.y[2]:item(), 2, 1e-15)
  t.close(data.x[2], { -2.5, 0, math.log(3, 10), 0, 2 }, 1e-15, 1)
end)

t.case("coefficients are those of R's lm", function()
  for terms, expected in pairs {
    ["log(price) ~ sqft * type + poly(beds, 2)"] = { 10.6993066662, 0.00107442031311, 0.444354647717, 0.607644278486,
      -1.72580869992, -2.10994657685, -0.000439707132472, -0.000489625063177 },
    ["price ~ 0 + type / scale(sqft)"] = { 270752.633899, 220233.358356, 248142.004424, 134758.154764, 8521.21302919,
      101300.643512 },
    ["sqrt(price) ~ (beds + baths + log2(sqft))^2 - beds:baths"] = { -1484.19015338, 71.5190946641, -193.999918465,
      194.036268292, -9.53569185787, 18.4426501276 },
    ['I(price / sqft) ~ relevel(type, ref = "Residential") + I(beds > 3):poly(sqft, 2, raw = TRUE)'] = { 123.068562019,
      -6.01349402318, -19.1865917125, 0.0312012222641, 0.0119130069153, -5.61498910429e-06, -1.99622073736e-06 },
  } do
    local found = frm.json.decode(shell.read(save(SALES, terms))).methods.erm.coefficients
    t.equal(#found, #expected)
    for i, value in ipairs(expected) do t.close(found[i], value, 1e-9) end
  end
end)

t.case("and those of statsmodels, with a chosen baseline", function()
  local found = report(SALES, 'log(price) ~ sqft * C(type, Treatment("Residential")) + I(beds**2)')
  check_coefficients(found.methods.erm.coefficients, {
    ["(intercept)"] = 11.449051195583218, ["type=Condo"] = -0.876709209761984, sqft = 0.0005782943156725678,
    ["type=Multi_Family"] = 0.35653436123078475, ["sqft:type=Condo"] = 0.0006572774062165202,
    ["sqft:type=Multi_Family"] = -0.0002448674044700119, ["I(beds^2)"] = -0.010805204956164736,
  })
  t.equal(found.y, "log(price)")
  t.equal(found.features[2].levels[1], "Residential")
end)

t.case("terms go with weights and with classes", function()
  check_coefficients(report(SALES, "log(price) ~ log(sqft) + type", "--weights", "beds").methods.erm.coefficients, {
    ["(intercept)"] = 4.89375806708, ["log(sqft)"] = 0.999826081384, ["type=Multi_Family"] = -0.293608676603,
    ["type=Residential"] = 0.0427595875628,
  })
  local model = save(SALES, "I(price > 200000) ~ log(sqft) + type")
  local output = shell.succeed("predict", model, shell.write("new.csv", "sqft,type\n1500,Condo\n"))
  local chance = 1 / (1 + math.exp(40.3018324692 - 5.62356146297 * math.log(1500)))
  t.contains(output, ("%.4f"):format(chance):sub(1, 5))
end)

t.case("plain terms give what --y and --x give, in a file that the first release reads", function()
  local by_terms = shell.read(save(SALES, "price ~ type + sqft"))
  t.equal(by_terms, shell.read(save(SALES, "--y", "price", "--x", "type,sqft")))
  t.equal(frm.json.decode(by_terms).version, 1)
end)

t.case("many categories stay coded beside other terms, and groups take terms too", function()
  local terms = 'log(price) ~ relevel(neighbourhood, "Old_Town") + poly(area, 2)'
  local data = frm.data.csv("scenes/data/ames.csv", { terms = terms, quiet = true })
  local expected = frm.fit(frm.linear(#data.x_names), data, { quiet = true }):predict(data.x[1]:unsqueeze(1)):exp()
  local row = "neighbourhood,area\nNorth_Ames,1656\n"
  t.close(predict(save("scenes/data/ames.csv", terms), row)[1][1], expected:item(), 1e-9)

  local logs = { "g,x,y" }
  for i = 1, #data, 10 do table.insert(logs, ("%d,%.17g,%.17g"):format(i % 7, math.log(i), data.y[i]:item())) end
  local path = shell.write("logs.csv", table.concat(logs, "\n"))
  local plain = predict(save(path, "--y", "y", "--group", "g"), "g,x\n3,2\n", "--method", "grouped")[1]
  local through = predict(save(path, "I(2 * y) ~ log(exp(x))", "--group", "g"), "g,x\n3,2\n", "--method", "grouped")[1]
  t.close(through, plain, 1e-6)
end)

t.case("predictions use the fitted polynomial, and come in the target's units, as from R's predict", function()
  for _, model in ipairs { save(SALES, "log(price) ~ sqft * type + poly(beds, 2)"), "tests/formats/terms-4.json" } do
    local rows, notes = predict(model, NEW_SALES, "--method", "erm")
    t.close(rows, { { 132288.092259, 74205.7198741, 235832.754985 }, { 383425.4937, 215716.300732, 681520.630202 } },
      1e-9)
    t.contains(notes, "predicting price by", "a median of price, not a mean")
  end
end)

t.case("every way back is the inverse, with the lower end first", function()
  local path = shell.write("line.csv", SMALL)
  for left, forward in pairs {
    ["I(30 / (y + 20))"] = function(y) return 30 / (y + 20) end, ["log1p(y)"] = function(y) return math.log(1 + y) end,
    ["I(1 - (y + 9)^2)"] = function(y) return 1 - (y + 9) ^ 2 end,
    ["scale(-y)"] = function(y) return (5.5 - y) / math.sqrt(8.3) end,
  } do
    local lines = { "a,z" }
    for y, a in SMALL:gmatch "\n(%d),(%d)" do table.insert(lines, ("%s,%.17g"):format(a, forward(tonumber(y)))) end
    local direct = predict(save(shell.write("z.csv", table.concat(lines, "\n")), "--y", "z"), "a\n5\n")[1]
    local value, low, high = table.unpack(predict(save(path, left .. " ~ a"), "a\n5\n")[1])
    assert(low < value and value < high)
    local ends = { forward(low), forward(high) }
    table.sort(ends)
    t.close({ forward(value), ends[1], ends[2] }, direct, 1e-10)
  end
end)

t.case("an end that the left side cannot take stops at the edge, or has no limit", function()
  local path = shell.write("line.csv", SMALL)
  t.equal(predict(save(path, "sqrt(y) ~ a"), "a\n-3\n")[1][2], 0)
  local rows, notes = predict(save(path, "I(1 / y) ~ a"), "a\n6\n")
  assert(rows[1][2] > 0 and rows[1][2] < rows[1][1] and not rows[1][3])
  t.contains(notes, "blank where it has no limit")
  for _, left in ipairs { "I((y - 5)^2)", "I(y / b)", "abs(y)" } do
    t.contains(select(2, predict(save(path, left .. " ~ a"), "a\n6\n")), "values of " .. left .. " itself")
  end
end)

t.case("a new row for which a term is undefined is blank, with a note", function()
  local model = save(shell.write("line.csv", SMALL), "y ~ I(log(a) > 1) + b")
  local rows, notes = predict(model, "a,b\n2,1\n-1,1\n,1\n")
  assert(rows[1][1] and not rows[2][1] and not rows[3][1])
  t.contains(notes, "log(a) has no finite value for 1 row, the first at line 3")
end)

t.case("a removed column is not needed, and its gaps cost no rows", function()
  t.equal(#read("y ~ . - b", "y,a,b\n1,2,\n2,4,1\n4,5,2\n"), 3)
end)

t.case("like gives another table the same terms and constants, and other terms are refused", function()
  local train = read('log(y) ~ poly(a, 2) + scale(b):relevel(f, "q")')
  local path = shell.write("test.csv", "f,b,a,y\nr,8,3,3\nq,3,2,4\n")
  local test = frm.data.csv(path, { like = train })
  t.close(test.x, train.x:take { 3, 2 }, 1e-14)
  t.close(test.y, train.y:take { 3, 2 }, 0)
  local fit = frm.fit(frm.linear(1), read "y ~ scale(a)", { quiet = true })
  t.fails(function() return fit:predict(read "y ~ scale(a)".x) end, "like = train")
  t.fails(function() frm.data.csv(path, { terms = "y ~ a", y = "y" }) end, "y does not go with terms")
  t.fails(function() frm.data.csv(path, { terms = "y ~ a", like = train }) end, "terms does not go with like")
  t.fails(function() frm.data.csv(path, { terms = 1 }) end, "terms must be a string")
end)

t.case("bad terms are refused with the cause and the place", function()
  for terms, message in pairs {
    ["y ~ a + lot_are"] = "did you mean 'lot area'?\n  y ~ a + lot_are\n          ^",
    ["y ~ . - zz"] = "unknown column 'zz'",
    ["y ~ log(b - 2)"] = "line 5: log(b - 2) has no finite value, where b - 2 is -1 (3 rows in all)",
    ["y ~ a + (1 | g)"] = "--group", ["y ~ lot area"] = "backquotes", ["y ~ a^2"] = "write I(a^2)",
    ["y ~ 1"] = "no column is left", ["log(y) ~ y"] = "both sides", ["y ~ lg(a)"] = "did you mean 'log'?",
    ["y ~ log(f)"] = "read as categories", ['y ~ relevel(f, "z")'] = "choose from p, q, r", ["y a"] = "has no ~",
    ["y ~ poly(b, 5)"] = "needs 6 different values", ["y ~ poly(a, 21)"] = "from 1 to 20", ["y ~ 2 * a"] = "inside I()",
    ["y ~ (a"] = "closing bracket", ["y ~ `a"] = "never closed", ["y ~ log(poly(a, 2))"] = "not inside a function",
    ["y ~ scale(0 * a)"] = "same in every row", ['y ~ relevel(f, "q") + relevel(f, "r"):a'] = "another baseline",
    ["y ~ " .. ("("):rep(60) .. "a"] = "more than 50 deep", ["y ~ a" .. (" + a"):rep(1000)] = "4,000 bytes",
    ["y ~ (a+b+f+g+log(a)+log(b)+exp(a)+exp(b)+sin(a)+sin(b)+cos(a))^11"] = "limit of 2,000 terms",
    ["y ~ poly(a, 20):poly(b, 20):poly(log(a), 20):f"] = "limit of 10,000 columns",
  } do
    t.fails(function() read(terms) end, message)
  end
  t.fails(function() read("y ~ factor(f)", "y,f\n1,low\n2,high\n3,Low\n") end, "'low' in column 'f' is nearly 'Low'")
  for _, flags in ipairs { { "--y", "price" }, { "--x", "beds" }, { "--model", "a * x" }, { "--no-intercept" } } do
    local status, _, message = shell.call("fit", SALES, "price ~ sqft", table.unpack(flags))
    t.equal(status, 2)
    t.contains(message, flags[1])
  end
end)

t.case("damaged terms in a saved model are refused", function()
  local whole, rows = shell.read "tests/formats/terms-4.json", shell.write("new.csv", NEW_SALES)
  for pattern, replacement in pairs {
    ["~ sqft"] = "~ acres", ["%* type"] = "+ type", ["log%(price%) ~"] = "abs(price) ~",
    ['"poly%(beds, 2%)": ?%['] = '"other": [', ["%* type "] = '* relevel(type, \\"Residential\\") ',
  } do
    local bytes, count = whole:gsub(pattern, replacement, 1)
    t.equal(count, 1)
    local status, _, message = shell.call("predict", shell.write("model.json", bytes), rows)
    t.equal(status, 1)
    t.contains(message, "is damaged")
  end
end)

t.finish()
