-- Keep counts in a file for Prometheus's node_exporter
local lupe = require "lupe"

local options = lupe.cli.parse {
  summary = "Replaces FILE at every interval with the counts so far, for node_exporter's textfile collector.",
  usage = "--textfile FILE [[--] COMMAND [ARGUMENT...]]",
  more = "Without a target it counts all CPUs. --for-each-cgroup picks up cgroups as they appear.",
  options = {
    { long = "textfile", value = "FILE", help = "the file to keep up to date; its name ends in .prom" },
    { long = "label", value = "NAME=VALUE", key = "labels", many = true, help = "add this label to every series" },
    lupe.cli.events,
    lupe.cli.live_targets(),
  },
}
if not options.textfile then
  lupe.fail "name the file, as in `lupe export --textfile /var/lib/prometheus/node-exporter/lupe.prom`"
end

function options.on_warning(message)
  io.stderr:write("lupe: ", message, "\n")
end
return lupe.check(lupe.export(options))
