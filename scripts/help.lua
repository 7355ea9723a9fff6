-- List the commands and your scripts, or explain one, or a part of the Lua API
local lupe = require "lupe"

local _, topics = lupe.cli.parse {
  summary = "Lists the commands and your scripts, or explains TOPIC: a command, or a name such as lupe.stat.",
  usage = "[TOPIC]",
}
if topics[2] then
  lupe.fail "lupe help takes one topic, as in `lupe help stat`"
end

for _, script in ipairs(lupe.cli.scripts()) do
  if script.name == topics[1] and script.path then
    -- It is not run, since it may not know --help.
    io.write(lupe.text.table { script.path, script.summary })
    return 0
  elseif script.name == topics[1] then
    _G.arg = { [0] = script.name, "--help" }
    return assert(load(script.source))()
  end
end
io.write(topics[1] and lupe.help(topics[1]) or lupe.cli.overview())
