-- Show the whole machine's memory bandwidth
local lupe = require "lupe"

local options = lupe.cli.parse {
  summary = "Shows traffic at the memory controllers while COMMAND runs or, without one, every second until Ctrl-C.",
  usage = "[--] [COMMAND [ARGUMENT...]]",
  options = { lupe.cli.targets, lupe.cli.output },
}
options.metrics, options.default_format = "MemBW", "metrics"
options.interval_ms = options.interval_ms or not (options.command or options.timeout_ms) and 1000 or nil
return lupe.cli.run(options)
