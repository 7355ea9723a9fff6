-- Shorthands for the specs of `lupe stat`. Arguments may be nested lists; a last table without items holds options.
local lupe = require "support.lupe"
local shell = require "support.shell"

local M = {}

local function split(...)
  local words, options = { ... }, nil
  if type(words[#words]) == "table" and not words[#words][1] then
    options = table.remove(words)
  end
  return shell.argv("stat", words), options
end

function M.start(...)
  return lupe.start(split(...))
end

function M.run(...)
  return lupe.run(split(...))
end

function M.json(...)
  return lupe.json(split(...))
end

-- The value of the only event of a run.
function M.count(event, ...)
  return lupe.row(M.json("-e", event, ...), event).value
end

-- `it` for a spec that needs root, and `pending` without it.
function M.as_root(it, pending)
  return function(name, body)
    return shell.is_root and it(name, body) or not shell.is_root and pending(name .. " (needs root)")
  end
end

-- The same for a spec of what an ordinary user meets at paranoid level 2.
function M.at_level_2(it, pending)
  local applies = shell.read "/proc/sys/kernel/perf_event_paranoid" == "2\n"
  return function(name, body)
    return applies and it(name, body) or not applies and pending(name .. " (needs kernel.perf_event_paranoid=2)")
  end
end

-- The lines of a text, each as a list of CSV fields.
function M.csv(text, separator)
  separator = separator or ","
  local lines = {}
  for line in text:gmatch "[^\n]+" do
    local fields, at = {}, 1
    while at <= #line + 1 do
      local last = line:find(separator, at, true) or #line + 1
      if line:sub(at, at) == '"' then
        last = line:gsub('""', "__"):find('"', at + 1, true) + 1
        fields[#fields + 1] = line:sub(at + 1, last - 2):gsub('""', '"')
      else
        fields[#fields + 1] = line:sub(at, last - 1)
      end
      at = last + #separator
    end
    lines[#lines + 1] = fields
  end
  return lines
end

return M
