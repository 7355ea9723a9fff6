---The kernel's tracepoints.
local core = require "lupe.core"
local sysfs = require "lupe.machine.sysfs"

local M = {}

---@type lupe.Obstacle
local NOT_MOUNTED = {
  cause = "tracefs is not mounted",
  command = "sudo mount -t tracefs -o gid=$(id -g),mode=750 tracefs /sys/kernel/tracing",
  otherwise = "run lupe as root",
}

---@param folder string the root of a tracefs, or its events folder
---@return lupe.Obstacle
function M.unreadable(folder)
  local root = folder:gsub("/events$", "")
  return {
    cause = "this user may not read " .. root,
    command = "sudo mount -o remount,gid=$(id -g),mode=750 " .. root,
    otherwise = "run lupe as root",
  }
end

---@type lupe.core.File?
local private_mount

---@return string? folder the events folder
---@return lupe.Obstacle? obstacle
---@return "denied"|"not_supported"? status
function M.events_folder()
  local unreadable
  for _, place in ipairs { "kernel/tracing", "kernel/debug/tracing" } do
    local root = sysfs.path(place)
    local readable, _, errno = core.access(root .. "/events", "rx")
    if readable then
      return root .. "/events"
    end
    unreadable = unreadable or errno == "EACCES" and place == "kernel/tracing" and root
  end
  local _, errno
  if not private_mount then
    private_mount, _, errno = core.open_tracefs()
  end
  if private_mount then
    return ("/proc/self/fd/%d/events"):format(private_mount:number())
  elseif errno == "ENODEV" then
    return nil, { cause = "this kernel was built without tracepoints" }, "not_supported"
  end
  return nil, unreadable and M.unreadable(unreadable) or NOT_MOUNTED, "denied"
end

---@param folder string
---@param pattern string
---@return string[]
local function matching(folder, pattern)
  if not pattern:find "[*?[]" then
    return { pattern }
  end
  local names = {}
  for _, name in ipairs(core.list_dir(folder) or {}) do
    names[#names + 1] = core.glob_match(pattern, name) and name or nil
  end
  return names
end

---The tracepoints that two patterns match.
---@param folder string
---@param system_pattern string
---@param name_pattern string
---@return { name: string, id: integer? }[] found without an id if this user may not read it
function M.find(folder, system_pattern, name_pattern)
  local found = {}
  for _, system in ipairs(matching(folder, system_pattern)) do
    for _, name in ipairs(matching(folder .. "/" .. system, name_pattern)) do
      local id, _, errno = core.read_file(("%s/%s/%s/id"):format(folder, system, name))
      if id or errno == "EACCES" then
        found[#found + 1] = { name = system .. ":" .. name, id = tonumber(id) }
      end
    end
  end
  return found
end

return M
