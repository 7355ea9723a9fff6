---This machine's processor: its id, its topology and the facts that formulas ask about.
local core = require "lupe.core"
local sysfs = require "lupe.machine.sysfs"

local M = {}

---@param pattern string the start of a line
---@return string?
local function cpuinfo(pattern)
  local file = core.open "/proc/cpuinfo"
  if not file then
    return nil
  end
  local first_page = "\n" .. (file:read() or "")
  file:close()
  return first_page:match("\n" .. pattern .. "%s*: ([^\n]*)")
end

---@param word integer
---@return string
local function letters(word)
  return string.char(word % 256, bit.rshift(word, 8) % 256, bit.rshift(word, 16) % 256, bit.rshift(word, 24))
end

---@return string?
local function x86_id()
  local highest, ebx, ecx, edx = core.cpuid(0)
  local signature = highest and core.cpuid(1)
  if not signature then
    return nil
  end
  local family, model = bit.rshift(signature, 8) % 16, bit.rshift(signature, 4) % 16
  family = family == 15 and family + bit.rshift(signature, 20) % 256 or family
  model = family >= 6 and model + bit.rshift(signature, 16) % 16 * 16 or model
  return ("%s-%d-%X-%X"):format(letters(ebx) .. letters(edx) .. letters(ecx), family, model, signature % 16)
end

---@param cpu? integer
---@return string?
function M.cpuid(cpu)
  cpu = cpu or tonumber((sysfs.cpu_file "online" or ""):match "%d+") or 0
  local id = sysfs.cpu_file(("cpu%d/regs/identification/midr_el1"):format(cpu)) or x86_id()
  local vendor = not id and cpuinfo "mvendorid"
  return id or vendor and ("%s-%s-%s"):format(vendor, cpuinfo "marchid", cpuinfo "mimpid") or nil
end

---@param cpu integer
---@return lupe.Place
function M.place(cpu)
  local function number(file)
    return tonumber(sysfs.cpu_file(("cpu%d/%s"):format(cpu, file)))
  end
  local place = {
    cpu = cpu,
    package = math.max(number "topology/physical_package_id" or 0, 0),
    die = math.max(number "topology/die_id" or 0, 0),
    cluster = number "topology/cluster_id",
    core = number "topology/core_id" or cpu,
    caches = {},
  }
  local folder = "devices/system/cpu/cpu" .. cpu
  for _, name in ipairs(sysfs.folder(folder)) do
    place.node = tonumber(name:match "^node(%d+)$") or place.node
  end
  for _, name in ipairs(sysfs.folder(folder .. "/cache")) do
    local level = tonumber((sysfs.cpu_file(("cpu%d/cache/%s/level"):format(cpu, name)) or ""):match "^[1-9]$")
    local sharers = level and sysfs.cpu_file(("cpu%d/cache/%s/shared_cpu_list"):format(cpu, name))
    if level and sharers and not place.caches[level] then
      -- Not every architecture numbers its caches, so the first CPU that shares one names it.
      place.caches[level] = tonumber(sharers:match "%d+")
    end
  end
  return place
end

---@type table<string, fun(): any>
M.facts = {}

function M.facts.kernel()
  return core.uname().release
end

function M.facts.model()
  return not os.getenv "LUPE_CPUID" and (cpuinfo "model name" or cpuinfo "uarch") or nil
end

function M.facts.smt_on()
  return sysfs.cpu_file "smt/active" == "1"
end

function M.facts.watchdog()
  return sysfs.line "/proc/sys/kernel/nmi_watchdog" == "1"
end

function M.facts.has_pmem()
  return core.exists(sysfs.path "firmware/acpi/tables/NFIT")
end

function M.facts.tsc_hz()
  local khz = tonumber(sysfs.cpu_file "cpu0/tsc_freq_khz")
  if khz or os.getenv "LUPE_CPUID" then
    return khz and khz * 1e3
  end
  local denominator, numerator, crystal_hz = core.cpuid(0x15)
  if denominator and denominator * numerator * crystal_hz > 0 then
    return crystal_hz * numerator / denominator
  end
  local ghz = tonumber((M.facts.model() or ""):match "@ ([%d.]+) ?GHz")
  return ghz and ghz * 1e9
end

return M
