-- Say what can be counted here, and how to get the rest
local lupe = require "lupe"

local options, operands = lupe.cli.parse {
  summary = "Tries each kind of counting, and gives the command that would cure what fails. It changes nothing.",
  options = {
    { long = "format", value = "FORMAT", choices = { "text", "json" }, help = "text or json" },
  },
}
if operands[1] then
  lupe.fail "lupe doctor takes no operands"
end
local findings = lupe.diagnose()
if options.format == "json" then
  io.write(lupe.json.encode { schema = 1, findings = findings }, "\n")
  return
end

for _, finding in ipairs(findings) do
  local status = finding.status == "info" and "" or finding.status
  print(("%-12s %-8s %s"):format(finding.topic, status, lupe.text.printable(finding.text)))
  if finding.fix then
    print(("%-12s %-8s %s"):format("", "  fix:", finding.fix))
  end
end
