---A generic name means the CPU: every core PMU, each with its own encoding where it has one.

---@class lupe.NameChoice
---@field pmu lupe.Pmu
---@field legacy? boolean use the kernel's generic encoding, even where the PMU has its own

---@alias lupe.NamesPolicy fun(name: string, machine: lupe.Machine): lupe.NameChoice[]

---@type lupe.NamesPolicy
return function(_, machine)
  local choices = {}
  for i, pmu in ipairs(machine:core_pmus()) do
    choices[i] = { pmu = pmu }
  end
  return choices
end
