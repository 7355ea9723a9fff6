---This machine, as sysfs describes it. LUPE_SYSFS stands in for /sys.
local core = require "lupe.core"

---@class lupe.Sysfs: lupe.MachineSource
local M = { live = true }

---@param path string
---@return string
function M.path(path)
  return (os.getenv "LUPE_SYSFS" or "/sys") .. "/" .. path
end

---A small file's text, without its line end.
---@param path string from the root of the file system
---@return string?
function M.line(path)
  local text = core.read_file(path, 1e6)
  return text and text:match "^.*%S" or text and ""
end

---@param path string under /sys/devices/system/cpu
---@return string?
function M.cpu_file(path)
  return M.line(M.path("devices/system/cpu/" .. path))
end

M.cpu_list = M.cpu_file

function M.pmu_names()
  return core.list_dir(M.path "bus/event_source/devices") or {}
end

function M.pmu_file(pmu, file, folder)
  return M.line(M.path("bus/event_source/devices/" .. pmu .. "/" .. (folder and folder .. "/" or "") .. file))
end

function M.pmu_folder(pmu, folder)
  return core.list_dir(M.path("bus/event_source/devices/" .. pmu .. "/" .. folder)) or {}
end

function M.counters() end

function M.place(cpu)
  return require("lupe.machine.processor").place(cpu)
end

function M.cpuid(cpu)
  return os.getenv "LUPE_CPUID" or require("lupe.machine.processor").cpuid(cpu)
end

function M.fact(name)
  return require("lupe.machine.processor").facts[name]()
end

return M
