---The candidates for a run that names nothing, most wanted first. Those that cannot be counted are left out later.

---With `topdown = true` in the list, level 1 is added where it fits.
---@alias lupe.DefaultsPolicy fun(machine: lupe.Machine, run: { system_wide: boolean }): string[]

---@type lupe.DefaultsPolicy
return function(_, run)
  return {
    run and run.system_wide and "cpu-clock" or "task-clock",
    "context-switches",
    "cpu-migrations",
    "page-faults",
    "cycles",
    "instructions",
    "branches",
    "branch-misses",
    topdown = true,
  }
end
