---The reasons and notes that follow a report.
local text = require "lupe.text"

local MAX_NAMES = 8
local WORDS = { not_counted = "not counted", not_supported = "not supported" }

---@param result lupe.Result
---@param lines string[] gains one for each reason, with the names that share it
local function add_reasons(result, lines)
  local entries = {}
  local function add(name, status, reason)
    local key = status .. reason
    if not entries[key] then
      entries[key] = { status = WORDS[status] or status, reason = reason, names = {}, has = {} }
      entries[#entries + 1] = entries[key]
    end
    local entry = entries[key]
    entry.names[#entry.names + 1], entry.has[name] = not entry.has[name] and name or nil, true
  end
  for _, count in ipairs(result.counts) do
    if count.reason and not (count.cell.row.implicit and count.pmu) then
      add(count.event, count.status, count.reason)
    end
  end
  for _, metric in ipairs(result.metrics) do
    if not metric.value and not metric.site.metric.implicit then
      add(metric.name, "no value", (metric.reason or ""):match "^(.- has no count):" or metric.reason or "")
    end
  end
  for _, entry in ipairs(entries) do
    local names = table.concat(entry.names, ", ", 1, math.min(#entry.names, MAX_NAMES))
    local more = #entry.names > MAX_NAMES and (" and %d more"):format(#entry.names - MAX_NAMES) or ""
    lines[#lines + 1] = ("%s%s: %s: %s"):format(names, more, entry.status, entry.reason)
  end
end

---@param result lupe.Result
---@param options lupe.FormatOptions
---@return string[] lines
return function(result, options)
  local lines = {}
  add_reasons(result, lines)
  for _, note in ipairs(result.notes) do
    if note.level == "warning" or options.verbose then
      lines[#lines + 1] = (note.level == "warning" and "warning: " or "note: ") .. note.text
    end
  end
  if result.signal and result.command then
    lines[#lines + 1] = ("%s was ended by signal %d (%s)"):format(
      result.command[1],
      result.signal,
      require("lupe.core").signal_name(result.signal)
    )
  end
  for i, line in ipairs(lines) do
    lines[i] = text.printable(line)
  end
  return lines
end
