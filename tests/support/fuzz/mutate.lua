-- Damages text at random. All choices come from math.random, so a seed repeats them.
local M = {}

function M.pick(list)
  return list[math.random(#list)]
end
local pick = M.pick

-- The file that any of the code below would make, in the working directory, if it were run.
M.CANARY = "executed"

-- stylua: ignore
local NUMBERS = {
  "0", "-1", "-0", "1", "2", "7", "63", "64", "65", "255", "256", "1024", "65535", "65536", "2147483647", "2147483648",
  "4000000000", "4294967296", "9007199254740993", "18446744073709551615", "18446744073709551616", "0.5", "-0.5",
  "1e-320", "1e15", "1e19", "1e308", "-1e308", "1e999", ("9"):rep(400),
}
-- stylua: ignore
local ODDITIES = {
  "", " ", "\t", "\n", "\r\n", "\0", "\27[31m", "\255", "\194\155", "é", "\239\187\191", "%", "%s", "%1", "\\", "'",
  '"', ",", ";", ":", "=", "-", ".", "..", "/", "../", "*", "?", "[", "]", "(", ")", "{", "}", "@", "#", "nan", "inf",
  "0x", "__index", "$(:>executed)", "`:>executed`", "]]..io.open('executed','w')..[[", "io.open('executed','w')",
}
local CONTAINERS =
  { "null", "true", "false", '""', "[]", "{}", "[null]", "[null,1]", "[[]]", "[{}]", '{"a":1}', '["a"]' }

-- One match of a pattern, as its first and last position.
local function some_match(text, pattern)
  local spans = {}
  for first, after in text:gmatch("()" .. pattern .. "()") do
    spans[#spans + 1] = { first, after - 1 }
  end
  return unpack(spans[1] and pick(spans) or { 1, 0 })
end

local function some_span(text)
  local first = math.random(#text + 1)
  return first, first - 1 + math.random(0, pick { 1, 4, 30 })
end

local function some_word(text)
  return some_match(text, "[%w_.-]+")
end

local function some_line(text)
  -- A long tail with no line break would take quadratic time to pass over.
  return some_match(text:match "^.*\n" or "", "[^\n]*\n")
end

local function replace(text, new, first, last)
  return text:sub(1, first - 1) .. new .. text:sub(last + 1)
end

local function append(text, new, _, last)
  return replace(text, new, last + 1, last)
end

-- Each takes the text, and a function that gives a word of the format under test.
local EDITS = {
  function(text)
    return replace(text, pick(ODDITIES), some_span(text))
  end,
  function(text)
    return replace(text, string.char(math.random(0, 255)), some_span(text))
  end,
  function(text)
    return replace(text, pick(NUMBERS), some_match(text, "%d+"))
  end,
  function(text, word)
    return replace(text, word(), some_word(text))
  end,
  function(text, word)
    return append(text, word(), some_word(text))
  end,
  function(text)
    return append(text, pick(ODDITIES), some_word(text))
  end,
  function(text)
    local choose = pick { some_span, some_word, some_line }
    return replace(text, pick { "", text:sub(choose(text)) }, choose(text))
  end,
  function(text)
    local first, last = pick { some_span, some_word, some_line }(text)
    local times = math.min(pick { 2, 2, 2, 3, 10, 300, 50000 }, math.floor(100000 / math.max(1, last - first + 1)))
    return replace(text, text:sub(first, last):rep(times), first, last)
  end,
  function(text)
    return text:sub(1, math.random(0, #text))
  end,
}

-- A few random edits. `words` are pieces that the format gives a meaning to.
function M.text(text, words)
  local function word()
    return pick(words or ODDITIES)
  end
  for _ = 1, pick { 1, 1, 1, 2, 2, 4 } do
    text = pick(EDITS)(text, word)
  end
  return text
end

local function json_string(text)
  local function escape(character)
    return ("\\u%04x"):format(character:byte())
  end
  return '"' .. text:gsub('[%z\1-\31"\\]', escape) .. '"'
end

local function value_at(text, at)
  local _, last =
    text:find(({ ["{"] = "^%b{}", ["["] = "^%b[]", ['"'] = '^"[^"]*"' })[text:sub(at, at)] or "^[^],}]*", at)
  return at, last or at
end

-- Each key is as likely as any other, so that rare fields are not lost among long lists.
local function some_value(text)
  local keys, places = {}, {}
  for key, at in text:gmatch '"([^"]*)"%s*:%s*()' do
    keys[#keys + 1] = not places[key] and key or nil
    places[key] = places[key] or {}
    table.insert(places[key], at)
  end
  return value_at(text, keys[1] and pick(places[pick(keys)]) or 1)
end

local function edit_value(text, words)
  local first, last = some_value(text)
  local old = text:sub(first, last)
  if old:find "^%[[^]]" and math.random(2) == 1 then
    first = value_at(text, first + pick { 0, select(2, some_match(old, ",")) })
    first, last = value_at(text, text:match("^[[,]?%s*()", first))
    old = text:sub(first, last)
  end
  local is_text = old:find '^"'
  local like_old = is_text and json_string(M.text(old:sub(2, -2), words)) or pick(NUMBERS)
  if math.random(8) == 1 then
    local key_first = text:sub(1, first):match '^.*()"[^"]*"%s*:'
    local key = key_first and text:match('^"([^"]*)"', key_first)
    return key and replace(text, json_string(M.text(key, words)), key_first, key_first + #key + 1) or text
  end
  return replace(text, pick { like_old, like_old, like_old, pick(CONTAINERS), text:sub(some_value(text)) }, first, last)
end

-- Mostly leaves the JSON well-formed, so that the damage reaches the code behind the decoder.
function M.json(text, words)
  if math.random(8) == 1 then
    return M.text(text, words)
  end
  for _ = 1, pick { 1, 1, 2, 3 } do
    text = edit_value(text, words)
  end
  return text
end

return M
