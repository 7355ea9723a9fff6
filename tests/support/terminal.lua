-- Runs a program on a real pseudo-terminal, in a tmux server of its own, and reads what a user would see.
--
--   local term = terminal.open({ lupe.path, "repl" }, { columns = 100, rows = 30 })
--   term:await "> $"                           -- a Lua pattern, matched against `term:screen()`; gives its captures
--   term:type "1 + 1"; term:press "Enter"      -- tmux's key names: Tab, Up, C-c, C-d, ...
--   term:resize(60, 20)
--   local status = term:wait(); term:close()
--
-- The other options are those of support.shell. With `scrollback`, the screen includes the lines that have left it.
local shell = require "support.shell"

local M = {}

local Terminal = {}
Terminal.__index = Terminal

function Terminal:tmux(...)
  return shell.output(shell.argv("tmux", "-u", "-S", self.folder .. "/socket", ...), self.options)
end

-- The visible text, without the spaces that end lines or the blank lines at the end. `flags` are capture-pane's.
function Terminal:screen(flags)
  local text = self:tmux("capture-pane", "-p", self.options.scrollback and { "-J", "-S", "-" } or {}, flags or {})
  return (text:gsub(" +\n", "\n"):gsub("\n+$", ""))
end

function Terminal:await(pattern)
  local found = shell.eventually(function()
    local captures = { self:screen():match(pattern) }
    return captures[1] and captures
  end, self.options.timeout)
  return unpack(found or error(("the terminal never showed %q:\n%s"):format(pattern, self:screen()), 2))
end

function Terminal:type(text)
  -- tmux takes a final semicolon for the end of its own command.
  self:tmux("send-keys", "-l", "--", (text:gsub(";$", "\\;")))
end

function Terminal:press(...)
  self:tmux("send-keys", ...)
end

function Terminal:resize(columns, rows)
  self:tmux("resize-window", "-x", columns, "-y", rows)
end

-- One of tmux's variables, such as alternate_on or cursor_flag.
function Terminal:state(name)
  return self:tmux("display-message", "-p", "#{" .. name .. "}"):match "[^\n]*"
end

-- The terminal's settings, as `stty -a` prints them.
function Terminal:settings()
  return shell.output { "stty", "-a", "-F", self:state "pane_tty" }
end

function Terminal:pid()
  return tonumber(shell.eventually(function()
    return (shell.read(self.folder .. "/pid") or ""):match "(%d+)\n"
  end))
end

-- Waits for the program's end, and gives its status as a shell does. The screen stays.
function Terminal:wait()
  local status = shell.eventually(function()
    return (shell.read(self.folder .. "/status") or ""):match "(%d+)\n"
  end, self.options.timeout)
  return tonumber(status) or error("the program did not end:\n" .. self:screen(), 2)
end

function Terminal:close()
  self.server:signal "TERM"
  self.server:wait()
end

-- The outer shell outlives the program and Ctrl-C, so that the terminal can be looked at afterwards.
local WRAPPER = [[
trap : INT QUIT
sh -c 'echo $$ >"$0/pid"; exec "$@"' "$0" "$@"
echo $? >"$0/status"
while read -r _; do :; done
]]

function M.open(argv, options)
  if not shell.has "tmux" then
    require("busted").pending "a terminal needs tmux"
  end
  local own = { home = shell.scratch(options and options.user and "777" or "755") }
  for key, value in pairs(options or {}) do
    own[key] = value
  end
  own.env = { TMUX = false, SHELL = "/bin/sh" }
  for name, value in pairs(options and options.env or {}) do
    own.env[name] = value
  end
  local self = setmetatable({ folder = shell.scratch(), options = own }, Terminal)
  -- In the foreground, the server is a job that ends with the specs even if one fails.
  self.server = shell.start({ "tmux", "-u", "-D", "-f", "/dev/null", "-S", self.folder .. "/socket" }, own)
  assert(shell.eventually(function()
    return shell.run({ "test", "-S", self.folder .. "/socket" }).status == 0
  end))
  local size = { "-x", own.columns or 100, "-y", own.rows or 40 }
  self:tmux("set", "-g", "status", "off", ";", "new-session", "-d", size, "sh", "-c", WRAPPER, self.folder, argv)
  return self
end

return M
