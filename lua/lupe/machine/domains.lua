---Which CPUs an uncore PMU serves. Its `cpumask` names one CPU for each package, cache or core, but not which of those.
local cpu_list = require "lupe.machine.cpu_list"

local M = {}

local LEVELS = { "package", "node", "die", "cache", "cluster", "core" }

---@param place lupe.Place
---@param level string
---@return string
local function domain(place, level)
  local id = level == "cache" and place.caches and place.caches[#place.caches] or place[level]
  return ("%d %s %s"):format(place.package, level == "core" and place.die or "", id)
end

---@param machine lupe.Machine
---@param mask integer[]
---@param level string
---@return table<string, integer>? owners the CPU for each domain, if the mask has exactly one in each
local function owners_at(machine, mask, level)
  local owners = {}
  for _, cpu in ipairs(mask) do
    local key = domain(machine:place(cpu), level)
    if owners[key] then
      return nil
    end
    owners[key] = cpu
  end
  for _, cpu in ipairs(machine:cpus()) do
    if not owners[domain(machine:place(cpu), level)] then
      return nil
    end
  end
  return owners
end

---The CPUs to open an uncore PMU on, so that it covers the wanted ones.
---@param pmu lupe.Pmu
---@param wanted integer[]
---@return integer[]
function M.serving(pmu, wanted)
  local machine, associated = pmu.machine, cpu_list.parse(pmu:file "associated_cpus" or "") or {}
  if associated[1] or #pmu.cpus == 1 then
    return (not associated[1] or cpu_list.common(associated, wanted)[1]) and pmu.cpus or {}
  end
  local fitting = "package"
  for i = #LEVELS, 1, -1 do
    fitting = owners_at(machine, pmu.cpus, LEVELS[i]) and LEVELS[i] or fitting
  end
  local is_wanted, cpus = {}, {}
  for _, cpu in ipairs(wanted) do
    is_wanted[domain(machine:place(cpu), fitting)] = true
  end
  for _, cpu in ipairs(pmu.cpus) do
    cpus[#cpus + 1] = is_wanted[domain(machine:place(cpu), fitting)] and cpu or nil
  end
  return cpus
end

---@param machine lupe.Machine
---@param cpus integer[]
---@return integer[] first the first of them in each package
function M.one_per_package(machine, cpus)
  local first, seen = {}, {}
  for _, cpu in ipairs(cpus) do
    local package = machine:place(cpu).package
    first[#first + 1], seen[package] = not seen[package] and cpu or nil, true
  end
  return first
end

return M
