-- Show how often a program misses the caches and TLBs
local lupe = require "lupe"

local options = lupe.cli.parse {
  summary = "Shows miss rates, and misses in 1,000 instructions (MPKI), for each cache and TLB that has events.",
  usage = "[--] [COMMAND [ARGUMENT...]]",
  options = { lupe.cli.targets, lupe.cli.output },
}
if not next(options) then
  lupe.fail "name a command, as in `lupe cache -- ./program`, or a target such as -a or -p PID."
end
options.metrics, options.default_format = "ipc,Cache,TLB", "metrics"
return lupe.cli.run(options)
