-- Show a recording, perf's output or a saved comparison again
local lupe = require "lupe"

-- stylua: ignore
local options, files = lupe.cli.parse {
  summary = "Reports what `--record`, `perf stat -x` or `-j`, or `lupe compare --save` wrote. It needs no privilege.",
  usage = "FILE",
  more = "The FILE - is the standard input.",
  options = {
    {
      title = "Metrics",
      lupe.cli.pick("metrics", "topdown", "td-level"),
      { long = "machine", value = "FILE", help = "the snapshot of the machine on which perf ran" },
      { long = "all-cpus", short = "a", help = "perf counted the whole system" },
    },
    {
      title = "Places",
      { long = "total", key = "aggregate", const = "global", help = "one count for all places" },
      lupe.cli.pick("no-aggr", "per-thread", "per-core", "per-cache", "per-cluster", "per-die", "per-socket"),
      lupe.cli.pick("per-node", "percore-show-thread", "no-merge", "scale", "no-scale"),
    },
    {
      title = "Output",
      lupe.cli.pick("format", "field-separator", "json-output", "output", "append", "log-fd", "metric-only"),
      lupe.cli.pick("hybrid-merge", "summary", "no-csv-summary", "table", "big-num", "no-big-num", "verbose"),
    },
  },
}
if not files[1] or files[2] then
  lupe.fail "name a file, as in `lupe stat --record run.jsonl -- ls; lupe report run.jsonl`."
end

if not lupe.comparison.is_in(files[1]) then
  lupe.cli.replay(options, files[1])
  return 0
end

if options.metrics or options.aggregate or options.field_separator or options.json_output then
  lupe.fail "a comparison has no raw readings, so of the options only --format and -o apply"
end
local comparison = lupe.check(lupe.comparison.load(files[1]))
local report = lupe.comparison.format(comparison, options.format, options)
options.format, options.reads = nil, files
local output = lupe.cli.open_output(options, 1)
output:write(report)
lupe.check(output:close())
