-- Add the vendors' events and metrics from a Linux source tree
local lupe = require "lupe"

local options, operands = lupe.cli.parse {
  summary = "Imports perf's catalogue. DIR is a Linux source tree, or its folder tools/perf/pmu-events/arch.",
  usage = "DIR",
  options = {
    { long = "into", value = "FOLDER", help = "write there, such as /usr/local/share/lupe for every user" },
    { long = "quiet", short = "q", help = "show no progress" },
  },
}
if #operands ~= 1 then
  lupe.fail "name one folder: a Linux source tree, or its tools/perf/pmu-events/arch"
end

local log = lupe.cli.open_output { quiet = options.quiet }
local function progress(done, total, model)
  local line = lupe.text.printable(("reading %d of %d: %s"):format(done, total, model))
  if log.is_terminal then
    log:progress(line)
  elseif not options.quiet and (done % 25 == 0 or done == total) then
    log:write(line .. "\n")
  end
end
local outcome, message, errno = lupe.import(operands[1], { into = options.into, progress = progress })
log:progress()
local summary = lupe.check(outcome, message, errno)

local function some(count, noun)
  return ("%s %s%s"):format(lupe.text.grouped(count), noun, count == 1 and "" or "s")
end
local what = ("%s and %s"):format(some(summary.events, "event"), some(summary.metrics, "metric"))
print(lupe.text.printable(("Imported %s for %s into %s"):format(what, some(summary.models, "processor"), summary.path)))
if summary.left_out[1] then
  print(("Left out %d:"):format(#summary.left_out))
end
for _, entry in ipairs(summary.left_out) do
  print(lupe.text.printable(("  %s: %s%s"):format(entry.file, entry.name and entry.name .. ": " or "", entry.reason)))
end
