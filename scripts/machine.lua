-- Print a snapshot of this machine's PMUs and CPUs, for a bug report or --machine
local lupe = require "lupe"

local options, operands = lupe.cli.parse {
  summary = "Prints this machine's PMUs, topology and processor id as JSON, for `lupe explain --machine`.",
  options = {
    { long = "machine", value = "FILE", help = "check and print this snapshot instead" },
  },
}
if operands[1] then
  lupe.fail "lupe machine takes no operands: to save the snapshot, run `lupe machine > FILE`"
end
io.write(lupe.json.encode(lupe.machine(options.machine):snapshot(), true), "\n")
