-- What the kernel's drivers know about each PMU and sysfs does not tell (Linux 6.12).
--
-- `describe` gives:
--   flags        names from `enum pmu_flag` in tests/sim/sim.h
--   general      a mask of the general counters
--   hardware     the PMU's own code for each generic hardware id
--   cache        the same for generic cache configs; 0 marks an invalid combination
--   constraints  { mask, low, high, counters }: the counters that codes with low <= code & mask <= high can use
--   registers    { mask, low, high, id, capacity }: codes that share registers for their config1
local fixture = require "support.sim.fixture"
local sysfs = require "support.sim.sysfs"

local M = {}

local ALL, EVENT, EVENT_AND_UMASK = -1ULL, 0xff, 0xffff
-- An Intel fixed counter has no edge, invert, count-mask or transaction filter.
local UNFILTERED = 0x3ff84ffff

local function fixed(index)
  return 2 ^ (32 + index)
end

local function exactly(mask, code, ...)
  return { mask, code, code, ... }
end

-- Codes for the accesses and misses of each cache, as generic cache configs.
local function cache_codes(reads, writes)
  local ids = { l1d = 0, l1i = 1, ll = 2, dtlb = 3, itlb = 4, branch = 5, node = 6 }
  local codes = {}
  for operation, caches in pairs { [0] = reads, writes } do
    for cache, pair in pairs(caches) do
      codes[ids[cache] + operation * 0x100] = pair[1] or nil
      codes[ids[cache] + operation * 0x100 + 0x10000] = pair[2]
    end
  end
  return codes
end

local function hardware_codes(pmu, names)
  local codes = {}
  for position, name in ipairs(names) do
    codes[position - 1] = fixture.config_of(pmu, name)
  end
  return codes
end

-- stylua: ignore
local X86_NAMES = {
  "cpu-cycles", "instructions", "cache-references", "cache-misses", "branch-instructions", "branch-misses",
  "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
}
-- stylua: ignore
local ARM_NAMES = {
  "cpu_cycles", "inst_retired", "l1d_cache", "l1d_cache_refill", "br_retired", "br_mis_pred",
  "bus_cycles", "stall_frontend", "stall_backend",
}

local OFFCORE, LATENCY, FRONTEND = 1, 2, 3

-- `exceptions` are { mask, code, counters }; `first_four` lists the events that only counters 0 to 3 can count.
local INTEL_CORES = {
  skylake = {
    exceptions = { { EVENT_AND_UMASK, 0x01c0, 0x2 } },
    first_four = {},
    registers = { [0x01b7] = OFFCORE, [0x01bb] = OFFCORE, [0x01cd] = LATENCY, [0x01c6] = FRONTEND },
  },
  icelake = {
    exceptions = {
      { EVENT_AND_UMASK, 0x04a3, 0xff },
      { EVENT_AND_UMASK, 0x10a3, 0xff },
      { EVENT_AND_UMASK, 0x14a3, 0xff },
    },
    -- stylua: ignore
    first_four = {
      { 0x03, 0x0a }, { 0x1f, 0x28 }, { 0x32, 0x32 }, { 0x48, 0x56 }, { 0x60, 0x8b }, { 0xa3, 0xa3 },
      { 0xa8, 0xb0 }, { 0xb7, 0xbd }, { 0xd0, 0xe6 }, { 0xef, 0xf4 },
    },
    registers = { [0x01b7] = OFFCORE, [0x01bb] = OFFCORE, [0x01cd] = LATENCY, [0x01c6] = FRONTEND },
  },
  golden_cove = {
    -- stylua: ignore
    exceptions = {
      { EVENT, 0x2e, 0xff }, { EVENT, 0x3c, 0xff }, { EVENT, 0xce, 0x1 },
      { EVENT_AND_UMASK, 0x01a3, 0xf }, { EVENT_AND_UMASK, 0x02a3, 0xf }, { EVENT_AND_UMASK, 0x08a3, 0xf },
      { EVENT_AND_UMASK, 0x04a4, 0x1 }, { EVENT_AND_UMASK, 0x08a4, 0x1 }, { EVENT_AND_UMASK, 0x02cd, 0x1 },
    },
    first_four = { { 0x01, 0x8f }, { 0xd0, 0xdf } },
    -- stylua: ignore
    registers = {
      [0x012a] = OFFCORE, [0x012b] = OFFCORE, [0x01cd] = LATENCY,
      [0x01c6] = FRONTEND, [0x40ad] = FRONTEND, [0x04c2] = FRONTEND,
    },
  },
  gracemont = { exceptions = {}, first_four = {}, registers = { [0x01b7] = OFFCORE, [0x02b7] = OFFCORE } },
}

local function intel_constraints(pmu, core, general)
  local constraints = {
    exactly(UNFILTERED, 0x00c0, fixed(0) + general),
    exactly(UNFILTERED, 0x003c, fixed(1) + general),
    exactly(UNFILTERED, 0x0300, fixed(2)),
  }
  if core ~= INTEL_CORES.skylake then
    table.insert(constraints, exactly(UNFILTERED, 0x0100, fixed(0)))
  end
  if pmu.events["ref-cycles"] == "event=0x3c,umask=0x01" then
    table.insert(constraints, exactly(UNFILTERED, 0x013c, fixed(2) + general))
  end
  if pmu.events.slots then
    table.insert(constraints, exactly(UNFILTERED, 0x0400, fixed(3)))
    -- Each top-down metric is a byte of one register, and takes no counter.
    for index = 0, pmu.events["topdown-mem-bound"] and 7 or 3 do
      table.insert(constraints, exactly(UNFILTERED, 0x8000 + index * 0x100, fixed(8 + index)))
    end
  end
  for _, exception in ipairs(core.exceptions) do
    table.insert(constraints, exactly(unpack(exception)))
  end
  for _, events in ipairs(core.first_four) do
    table.insert(constraints, { EVENT, events[1], events[2], 0xf })
  end
  return constraints
end

local function intel(name, pmu, general)
  local core = INTEL_CORES[name == "cpu_atom" and "gracemont" or pmu.caps.pmu_name] or INTEL_CORES.golden_cove
  local registers = {}
  for code, id in pairs(core.registers) do
    table.insert(registers, exactly(EVENT_AND_UMASK, code, id, id == OFFCORE and 2 or 1))
  end
  -- Skylake's codes serve for all: only which combinations exist matters here.
  local offcore = { 0x1b7, 0x1b7 }
  local cache = cache_codes(
    -- stylua: ignore
    {
      l1d = { 0x81d0, 0x151 },
      l1i = { false, 0x283 },
      ll = offcore,
      node = offcore,
      dtlb = { 0x81d0, 0xe08 },
      itlb = { 0x2085, 0xe85 },
      branch = { 0xc4, 0xc5 },
    },
    { l1d = { 0x82d0 }, l1i = { 0, 0 }, ll = offcore, node = offcore, dtlb = { 0x82d0, 0xe49 }, itlb = { 0, 0 } }
  )
  -- A KVM guest shows the `any` field, but its version 2 PMU refuses it.
  local is_guest = pmu.caps.max_precise == "0"
  return {
    flags = { x86 = true, topdown = pmu.events.slots, any_bit = pmu.format.any and not is_guest },
    hardware = hardware_codes(pmu, X86_NAMES),
    cache = cache,
    constraints = intel_constraints(pmu, core, general),
    registers = registers,
  }
end

local function amd(_, pmu)
  return {
    flags = { x86 = true },
    hardware = hardware_codes(pmu, X86_NAMES),
    -- stylua: ignore
    cache = cache_codes {
      l1d = { 0x40, 0xc860 }, l1i = { 0x80, 0x81 }, dtlb = { 0xff45, 0xf045 }, itlb = { 0x84, 0xff85 },
      branch = { 0xc2, 0xc3 },
    },
  }
end

local function arm(_, pmu, general)
  return {
    flags = { arm = true },
    hardware = hardware_codes(pmu, ARM_NAMES),
    -- stylua: ignore
    cache = cache_codes {
      l1d = { 0x04, 0x03 }, l1i = { 0x14, 0x01 }, ll = { 0x36, 0x37 }, dtlb = { 0x25, 0x05 }, itlb = { 0x26, 0x02 },
      branch = { 0x12, 0x10 },
    },
    constraints = { exactly(0xffff, 0x11, fixed(0) + general) },
  }
end

local function apple(_, pmu, general)
  return {
    flags = { arm = true, needs_exclude_guest = true },
    hardware = hardware_codes(pmu, { "cycles", "instructions" }),
    constraints = { exactly(EVENT, 0x02, fixed(0) + general), exactly(EVENT, 0x8c, fixed(1) + 0x20) },
  }
end

-- The codes are the SBI's event numbers, kept apart from raw codes by a high bit.
local function riscv()
  local generic = 2 ^ 48
  return {
    flags = { no_exclude = true, no_validation = true },
    hardware = { [0] = generic + 1, generic + 2, generic + 3, generic + 4, generic + 5, generic + 6 },
    constraints = { exactly(ALL, generic + 1, fixed(0)), exactly(ALL, generic + 2, fixed(1)) },
  }
end

local function core_driver(machine, name)
  local vendor = machine.cpuid:match "^%a+"
  return vendor == "GenuineIntel" and intel
    or vendor == "AuthenticAMD" and amd
    or name:find "^apple" and apple
    or name:find "^arm" and arm
    or riscv
end

-- A PMU without programmable counters knows just the events that it advertises.
local function listed_events(pmu)
  local constraints = {}
  for event in pairs(pmu.events) do
    if not event:find "%." then
      table.insert(constraints, exactly(ALL, fixture.config_of(pmu, event), 0))
    end
  end
  return constraints
end

local function other(name, pmu, general)
  if name == "software" then
    return { flags = { listed_only = true }, constraints = { { ALL, 0, 11, 0 } } }
  elseif name == "tracepoint" then
    local constraints = {}
    for _, id in pairs(sysfs.tracepoints) do
      table.insert(constraints, exactly(ALL, id, 0))
    end
    return { flags = { listed_only = true }, constraints = constraints }
  elseif name == "breakpoint" then
    return { flags = {} }
  end
  local flags =
    { no_exclude = true, uncore = pmu.cpumask, no_validation = name:find "^amd_", listed_only = general == 0 }
  if general == 0 then
    return { flags = flags, constraints = listed_events(pmu) }
  end
  local fixed_event = name:find "^arm_dsu" and exactly(ALL, 0x11, fixed(0) + general) or exactly(ALL, 0xff, fixed(0))
  return { flags = flags, constraints = { pmu.counters.fixed == 1 and fixed_event or nil } }
end

function M.describe(machine, name)
  local pmu = machine.pmus[name]
  local general = 2 ^ (pmu.counters.general or 0) - 1
  local is_core = fixture.is_core(machine, name)
  local driver = (is_core and core_driver(machine, name) or other)(name, pmu, general)
  driver.general, driver.flags.core = general, is_core
  return driver
end

return M
