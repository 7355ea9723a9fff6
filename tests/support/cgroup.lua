-- Cgroups that a spec makes for itself, beneath the one that it runs in.
local shell = require "support.shell"

local M = {}

local mounts = shell.read "/proc/self/mounts"
local own = shell.read "/proc/self/cgroup"
local legacy = mounts:match "%S+ (%S+) cgroup %S*perf_event"
local root = legacy or mounts:match "%S+ (%S+) cgroup2 "
local home = root and own:match(legacy and "perf_event[^:]*:([^\n]*)" or "0::([^\n]*)")
local made = 0

-- Gives { name, path, remove }, or nil where cgroups cannot be made.
function M.make(suffix)
  made = made + 1
  local leaf = ("lupe-spec-%s-%d%s"):format(shell.read("/proc/self/stat"):match "%d+", made, suffix or "")
  local name = home and (home .. "/" .. leaf):gsub("^/+", "")
  if not name or shell.run({ "mkdir", root .. "/" .. name }).status ~= 0 then
    return nil
  end
  local cgroup = { name = name, path = root .. "/" .. name }
  function cgroup.remove()
    assert(shell.eventually(function()
      return shell.run({ "rmdir", cgroup.path }).status == 0
    end))
  end
  -- An argv that runs a command inside it.
  function cgroup.run(...)
    return shell.argv("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup.path, ...)
  end
  return cgroup
end

return M
