-- Runs commands on a real arm64 kernel with an emulated PMU (tests/guest). A boot takes seconds, so commands are
-- gathered first and all run, in order, when the first result is asked for.
--
--   local boot = guest.boot { cpus = 1, icount = true }     -- or hybrid = true
--   local listing = boot:add { "lupe", "list" }             -- an argv, or text for sh; `lupe` and `work` are on PATH
--   it("...", function() local run = listing() end)         -- { status, stdout, stderr }
--
-- Commands run as root. Tag the `describe` with #guest.
local lupe = require "support.lupe"
local shell = require "support.shell"

local M = {}

local FOLDER = shell.root .. "/build-guest"
local BOOT_SECONDS = 600

-- Frames each command's results, whatever bytes they hold.
local RUNNER = [[
export PATH=/payload/bin:$PATH
for command in $(ls commands | sort -n); do
  sh commands/$command >/tmp/stdout 2>/tmp/stderr
  echo $? $(wc -c </tmp/stdout) $(wc -c </tmp/stderr)
  cat /tmp/stdout /tmp/stderr
done
]]

local is_built = false

local function build()
  for _, program in ipairs { "qemu-system-aarch64", "aarch64-linux-gnu-gcc", "dtc", "cpio", "apt-get" } do
    if not shell.has(program) then
      require("busted").pending("the Arm guest needs " .. program)
    end
  end
  if not is_built then
    shell.output({ shell.root .. "/tests/guest/build" }, { timeout = 1800, env = { CC = false } })
    is_built = true
  end
end

local function split_runs(output)
  local runs, position = {}, 1
  while position <= #output do
    local status, out_size, err_size, start = output:match("^(%d+) (%d+) (%d+)\n()", position)
    assert(status, "garbled output from the guest: " .. output:sub(position))
    position = start + out_size + err_size
    runs[#runs + 1] = {
      status = tonumber(status),
      stdout = output:sub(start, start + out_size - 1),
      stderr = output:sub(start + out_size, position - 1),
    }
  end
  return runs
end

local Boot = {}
Boot.__index = Boot

function Boot:run_all()
  local payload = shell.scratch "755"
  shell.output { "cp", "-R", FOLDER .. "/payload/.", payload }
  for number, command in ipairs(self.commands) do
    shell.write(payload .. "/commands/" .. number, command)
  end
  local vm = shell.argv(
    { shell.root .. "/tests/guest/vm", "run", FOLDER .. "/vm", "--payload", payload, "--timeout", BOOT_SECONDS },
    { "--cpus", self.options.cpus or 2 },
    self.options.icount and "--icount" or {},
    self.options.hybrid and "--hybrid" or {},
    { "--", "sh", "-c", RUNNER }
  )
  return split_runs(shell.output(vm, { timeout = BOOT_SECONDS + 30 }))
end

-- Adds a command, and returns a function that gives its run.
function Boot:add(command)
  assert(not self.started, "the guest has already run")
  table.insert(self.commands, type(command) == "table" and shell.quote(command) or command)
  local number = #self.commands
  return function()
    if not self.started then
      build()
      self.started = true
      self.runs = self:run_all()
    end
    return assert(self.runs, "the guest failed: see the first of its specs")[number]
  end
end

-- The same for lupe's arguments with `--format json`: the function gives the last object and the run.
function Boot:json(args)
  local run = self:add(shell.argv("lupe", lupe.with_json(args)))
  return function()
    return lupe.report_of(run())
  end
end

function M.boot(options)
  return setmetatable({ options = options or {}, commands = {} }, Boot)
end

return M
