---What stands in the way when the kernel says "permission denied", and the least change that removes it.
local read_access = require "lupe.machine.access"

local M = {}

---@class lupe.Obstacle
---@field cause string
---@field command? string the cure, to be run in a shell
---@field otherwise? string another cure, in words

---@alias lupe.Need "user"|"kernel"|"cpus"|"whole_core"|"probe"

-- The highest kernel.perf_event_paranoid that allows each need.
local LEVELS = {
  user = { 2, "counting" },
  kernel = { 1, "counting in the kernel" },
  cpus = { 0, "counting whole CPUs" },
  whole_core = { 0, "counting both threads of a core (the 'any' bit)" },
}

---@param errno string
---@return lupe.Obstacle
local function filter(errno)
  return {
    cause = ("a seccomp filter, as containers have, most likely blocks perf_event_open (%s)"):format(errno),
    command = "docker run --cap-add PERFMON ...",
    otherwise = "allow that call in the filter",
  }
end

---@param access lupe.Access
---@param need lupe.Need
---@return lupe.Obstacle?
local function paranoid_level(access, need)
  local paranoid, level, what = access.paranoid, unpack(LEVELS[need])
  if not paranoid or paranoid <= level or access.sys_admin or access.perfmon and paranoid <= 2 then
    return nil
  end
  local capability = paranoid > 2 and "CAP_SYS_ADMIN" or "CAP_PERFMON"
  return {
    cause = ("%s is not allowed while kernel.perf_event_paranoid is %d"):format(what, paranoid),
    -- CAP_PERFMON only starts to count at level 2.
    command = ("sudo sysctl kernel.perf_event_paranoid=%d"):format(access.perfmon and 2 or level),
    otherwise = "hold " .. capability .. (access.contained and " outside this user namespace" or ""),
  }
end

---@param need lupe.Need
---@param errno string
---@param tid? integer the task, if lupe attached to it
---@return lupe.Obstacle
function M.find(need, errno, tid)
  local access = read_access()
  if errno == "ENOSYS" and not access.paranoid then
    return { cause = "this kernel was built without perf events (CONFIG_PERF_EVENTS), or a sandbox hides them" }
  elseif errno == "ENOSYS" or errno == "EPERM" and access.seccomp then
    return filter(errno)
  elseif need == "probe" and not access.sys_admin then
    return { cause = "the kernel allows function probes only with CAP_SYS_ADMIN", command = "sudo lupe ..." }
  end
  local obstacle = LEVELS[need] and paranoid_level(access, need)
  if obstacle then
    return obstacle
  elseif tid and not (access.perfmon or access.sys_admin) then
    return { cause = ("only its owner, or a holder of CAP_PERFMON, may count task %d"):format(tid) }
  end
  return access.seccomp and filter(errno)
    or { cause = ("a security module, such as SELinux or AppArmor, most likely forbids it (%s)"):format(errno) }
end

---@param obstacle lupe.Obstacle
---@return string reason the cause and its cures, as one sentence
function M.describe(obstacle)
  local cures = { obstacle.command and ("run `%s`"):format(obstacle.command) }
  cures[#cures + 1] = obstacle.otherwise
  return obstacle.cause .. (cures[1] and ": " .. table.concat(cures, ", or ") or "")
end

return M
