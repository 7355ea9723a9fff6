---A line for each reason, with the names that share it, and then the notes.
local MAX_NAMES = 8

---@param items { name: string, status: string, reason: string? }[]
---@param notes lupe.Note[]
---@param verbose? any
---@return string[] lines not yet made printable
return function(items, notes, verbose)
  local entries, lines = {}, {}
  for _, item in ipairs(items) do
    local key = item.reason and ("%s: %s"):format(item.status:gsub("_", " "), item.reason)
    if key then
      if not entries[key] then
        entries[key] = { cause = key, names = {}, has = {} }
        entries[#entries + 1] = entries[key]
      end
      local entry, name = entries[key], item.name
      entry.names[#entry.names + 1], entry.has[name] = not entry.has[name] and name or nil, true
    end
  end
  for i, entry in ipairs(entries) do
    local names = table.concat(entry.names, ", ", 1, math.min(#entry.names, MAX_NAMES))
    local more = #entry.names > MAX_NAMES and (" and %d more"):format(#entry.names - MAX_NAMES) or ""
    lines[i] = ("%s%s: %s"):format(names, more, entry.cause)
  end
  for _, note in ipairs(notes) do
    if note.level == "warning" or verbose then
      lines[#lines + 1] = (note.level == "warning" and "warning: " or "note: ") .. note.text
    end
  end
  return lines
end
