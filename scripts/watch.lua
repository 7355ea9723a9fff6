-- Watch events and metrics live, by CPU, thread or cgroup
local lupe = require "lupe"

local options = lupe.cli.parse {
  summary = "Shows rates and their history on the terminal, for COMMAND, another target, or all CPUs.",
  usage = "[--] [COMMAND [ARGUMENT...]]",
  more = "Left and right choose the column to sort by, up and down scroll, and q quits.",
  options = {
    { long = "sort", value = "NAME", help = "order the rows by this event or metric" },
    lupe.cli.events,
    lupe.cli.live_targets(),
  },
}
return lupe.check(lupe.watch(options)).exit_status
