-- Show how events would be resolved, grouped and opened, without measuring
local lupe = require "lupe"

local options = lupe.cli.parse {
  summary = "Prints the plan that `lupe stat` would follow with the same options.",
  usage = "[--] [COMMAND [ARGUMENT...]]",
  options = {
    { long = "machine", value = "FILE", help = "plan for the snapshot that `lupe machine` wrote" },
    { long = "format", value = "FORMAT", choices = { "text", "json" }, help = "text or json" },
    lupe.cli.events,
    lupe.cli.targets,
    lupe.cli.output,
  },
}
local plan = lupe.check(lupe.explain(options))
if options.format == "json" or options.json_output then
  io.write(lupe.json.encode(plan), "\n")
  return
end

local function say(format, ...)
  print(lupe.text.printable(format:format(...)))
end

say("scope: %s", plan.scope)
for number, group in ipairs(plan.groups) do
  say("group %d on %s%s", number, group.pmu, group.cpus and ", CPUs " .. group.cpus or "")
  for _, event in ipairs(group.events) do
    local extra = (event.config1 ~= "0x0" and " config1=" .. event.config1 or "")
      .. (event.config2 ~= "0x0" and " config2=" .. event.config2 or "")
    local flags = event.flags[1] and "; " .. table.concat(event.flags, " ") or ""
    say("  %-30s type=%d config=%s%s (from %s%s)", event.event, event.type, event.config, extra, event.source, flags)
  end
end
for _, row in ipairs(plan.rows) do
  if row.status or row.tool then
    say(
      "%s: %s",
      row.event,
      row.status and row.status:gsub("_", " ") .. ": " .. row.reason or "measured by lupe itself"
    )
  end
end
for _, metric in ipairs(plan.metrics) do
  say("metric %s%s reads %s", metric.name, metric.pmu and " on " .. metric.pmu or "", table.concat(metric.events, ", "))
end
for _, note in ipairs(plan.notes) do
  say("%s: %s", note.level == "warning" and "warning" or "note", note.text)
end
