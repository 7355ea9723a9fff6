-- Compare commands, with confidence intervals, baselines and limits for CI
local lupe = require "lupe"

-- stylua: ignore
local options, commands = lupe.cli.parse {
  summary = "Runs the commands in shuffled rounds, and says how each differs from the first, or from a baseline.",
  usage = "'COMMAND' ['COMMAND'...]",
  more = "The status is 1 only if a change's 95% confidence interval lies wholly above its --fail-above limit.",
  options = {
    {
      title = "Runs",
      { long = "rounds", short = "r", value = "N", type = "integer", least = 2,
        help = "run each command N times; by default at least 10 times and for 3 seconds" },
      { long = "time", value = "SECONDS", key = "seconds", type = "number", help = "start no round after this time" },
      { long = "warmup", short = "w", value = "N", type = "integer",
        help = "rounds to run first, uncounted; 1 by default" },
      { long = "seed", value = "N", type = "integer", help = "repeat the order of an earlier comparison" },
      { long = "pin", value = "CPUS", help = "keep the commands on these CPUs, as in 0-3,8" },
      { long = "shell", help = "run the commands with /bin/sh, whose own start is then counted too" },
      { long = "sweep", value = "NAME=VALUES", key = "sweeps", many = true,
        help = "put each of 1,2,4 or 1..8 in place of {NAME}" },
      { long = "label", short = "l", value = "NAME", key = "labels", many = true, help = "name each command in turn" },
      { long = "pre", value = "COMMAND", help = "run this shell command before each run" },
      { long = "post", value = "COMMAND", help = "run this shell command after each run" },
      { long = "show-output", help = "do not discard what the commands write" },
    },
    lupe.cli.events,
    {
      title = "Baselines and limits",
      { long = "save", value = "FILE", help = "keep every run, for --baseline or `lupe report`" },
      { long = "baseline", value = "FILE", help = "compare with the runs that --save kept" },
      { long = "fail-above", value = "MEASURE=N%", many = true, help = "exit with 1 if it surely rose more than N%" },
    },
    {
      title = "Output",
      { long = "format", value = "FORMAT", choices = { "text", "json", "csv", "markdown", "html" },
        help = "text, json, csv, markdown or html" },
      { long = "output", short = "o", value = "FILE", help = "write the report to this file, not to standard error" },
      { long = "append", help = "add to that file" },
      { long = "log-fd", value = "N", type = "integer", help = "write the report to this descriptor" },
      { long = "verbose", short = "v", help = "also show the notes on what lupe chose" },
    },
  },
}
if not commands[1] then
  lupe.fail "name the commands, each in quotes, as in `lupe compare 'ls' 'ls -l'`; --help lists the options"
end

local output = lupe.cli.open_output { output = options.output, append = options.append, log_fd = options.log_fd }
options.commands = commands
function options.on_progress(round, expected, name)
  local stage = round < 1 and "warming up" or ("round %d of %d"):format(round, expected)
  output:progress(not options.show_output and stage .. ": " .. lupe.text.printable(name) or nil)
end

local comparison, message, _, status = lupe.compare(options)
output:progress()
if not comparison then
  io.stderr:write("lupe: ", message, "\n")
  return status or 125
end
output:write(lupe.comparison.format(comparison, options.format, options))
lupe.check(output:close())
return comparison.exit_status
