---Whether events would all get a counter at once, judged from tables alone.

local USUAL_GENERAL_COUNTERS = 4

-- Intel's fixed counters in order, and Arm's cycle counter.
local INTEL_FIXED = { instructions = 1, cycles = 2, ["ref-cycles"] = 3 }
local INTEL_FIXED_CODES = { ["0xc0"] = 1, ["0x100"] = 1, ["0x3c"] = 2, ["0x200"] = 2, ["0x300"] = 3 }

---@param event lupe.Event
---@param is_intel boolean
---@return integer? number of the fixed counter that can count it
local function fixed_counter(event, is_intel)
  local generic, config = event.row and event.row.generic, event.attributes.config
  if is_intel then
    return INTEL_FIXED[generic] or event.attributes.type > 3 and INTEL_FIXED_CODES[config] or nil
  end
  return (generic == "cycles" or config == "0x11") and 1 or nil
end

---@param machine lupe.Machine
---@param pmu_name string
---@param events lupe.Event[]
---@return boolean
return function(machine, pmu_name, events)
  local counters = machine:source().counters(pmu_name) or require("lupe.tables").counters(machine, pmu_name) or {}
  local is_core = (machine:pmu(pmu_name) or { kind = "core" }).kind == "core"
  local is_intel = (machine:cpuid() or ""):find "^GenuineIntel" ~= nil
  local needed, is_taken = 0, {}
  local function place(fixed)
    if is_core and fixed and fixed <= (counters.fixed or 0) and not is_taken[fixed] then
      is_taken[fixed] = true
    else
      needed = needed + 1
    end
  end
  if is_core and machine:watchdog() then
    place(is_intel and 2 or 1)
  end
  for _, event in ipairs(events) do
    if event.pmu == pmu_name and not require("lupe.plan.slots").role(event, machine) then
      place(fixed_counter(event, is_intel))
    end
  end
  return needed <= (counters.general or USUAL_GENERAL_COUNTERS)
end
