-- List the events and metrics that can be counted here
local lupe = require "lupe"

local options, words = lupe.cli.parse {
  summary = "Lists events and metrics, and tries each to see whether you can count it.\n"
    .. "A SOURCE is software, tool, hardware, cache, sysfs, vendor, tracepoint, libpfm4 or metrics;\n"
    .. "events stands for all but the last.\n"
    .. "A PATTERN is part of a name or, with * ? [], all of it.",
  usage = "[SOURCE...] [PATTERN...]",
  options = {
    { long = "all", short = "a", help = "also what this machine cannot count, and deprecated names" },
    { long = "details", help = "also each event's PMUs and encoding" },
    { long = "names", help = "only the names and metric groups, one a line, without trying them" },
    { long = "machine", value = "FILE", help = "list for the snapshot that `lupe machine` wrote" },
    { long = "format", value = "FORMAT", choices = { "text", "json" }, help = "text or json" },
  },
}

local listing, hidden = lupe.list { words = words, machine = options.machine, try = not options.names }, 0
for _, kind in ipairs { "events", "metrics" } do
  local shown = {}
  for _, entry in ipairs(listing[kind]) do
    shown[#shown + 1] = (options.all or entry.status ~= "not_supported" and not entry.deprecated) and entry or nil
  end
  listing[kind], hidden = shown, hidden + #listing[kind] - #shown
end
if options.format == "json" then
  io.write(lupe.json.encode(listing), "\n")
  return
end

local function say(format, ...)
  print((lupe.text.printable(format:format(...)):gsub(" +$", "")))
end

if options.names then
  local seen = {}
  for _, entries in ipairs { listing.events, listing.metrics } do
    for _, entry in ipairs(entries) do
      for _, name in ipairs { entry.name, unpack(entry.aliases or entry.groups or {}) } do
        seen[name] = seen[name] or say("%s", name) or true
      end
    end
  end
  return
end

local MARKS = { denied = "[denied] ", not_supported = "[not supported] " }
local source, remarks = nil, {}
for _, entries in ipairs { listing.events, listing.metrics } do
  for _, entry in ipairs(entries) do
    if entry.source ~= source then
      io.write(source and "\n" or "", entry.source == "metric" and "metrics (-M)" or entry.source, ":\n")
      source = entry.source
    end
    local mark = MARKS[entry.status] or ""
    if entry.reason then
      remarks[#remarks + 1] = not remarks[entry.reason] and entry.reason or nil
      remarks[entry.reason] = remarks[entry.reason] or #remarks
      mark = ("%s(%d) "):format(mark, remarks[entry.reason])
    end
    local name = table.concat({ entry.name, unpack(entry.aliases or {}) }, " OR ")
    local groups = entry.groups and entry.groups[1] and " {" .. table.concat(entry.groups, " ") .. "}" or ""
    local unit = (entry.unit or "") ~= "" and " [" .. entry.unit .. "]" or ""
    say("  %-40s %s%s", name, mark, ((entry.description or "") .. unit .. groups):gsub("^ ", ""))
    if options.details and entry.pmus then
      say("      %s  on %s", entry.terms or "", table.concat(entry.pmus, ", "))
    end
  end
end

io.write(source and (remarks[1] or hidden > 0 or listing.notes[1]) and "\n" or "")
for number, remark in ipairs(remarks) do
  say("(%d) %s", number, remark)
end
for _, note in ipairs(listing.notes) do
  say("%s", note.text)
end
if hidden > 0 then
  say("%d %s be counted here: --all says why.", hidden, source and "more cannot" or "matched, but cannot")
elseif not source then
  say "Nothing matches."
end
