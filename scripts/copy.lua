-- Copy a bundled command to where you can change it
local lupe = require "lupe"

local _, names = lupe.cli.parse {
  summary = "Copies a bundled command's script to ~/.config/lupe/scripts, where it runs as `lupe NEW`.",
  usage = "NAME [NEW]",
  more = "NEW is my-NAME by default, since bundled commands come first. With a slash, NEW is a file.",
}
if not names[1] or names[3] then
  lupe.fail "name one command, as in `lupe copy stat`. `lupe help` lists them."
end
local copy = lupe.check(lupe.cli.copy(names[1], names[2]))
io.write(lupe.text.table { "Wrote " .. copy.path, ("Change it, and run it with `lupe %s`."):format(copy.name) })
