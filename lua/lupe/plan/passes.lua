---Divides a plan's groups into passes: sets of groups that can all be on the counters at once.
local predict = require "lupe.plan.predict"

---@param plan lupe.Plan
---@return integer[] pass_of_group
---@return integer passes
return function(plan)
  local passes, pass_of_group, pass_of_row = { {} }, {}, {}
  for i, group in ipairs(plan.groups) do
    -- A row's parts, one for each instance of a PMU, must come from one run.
    local row = group.events[#group.events].row --[[@as lupe.Row]]
    local number = pass_of_row[row] or group.kind == "software" and 1 or nil
    for candidate = 1, number and 0 or #passes do
      local events = { unpack(passes[candidate][group.pmu] or {}) }
      table.move(group.events, 1, #group.events, #events + 1, events)
      if #events == #group.events or predict(plan.machine, group.pmu, events) then
        number = candidate
        break
      end
    end
    number = number or #passes + 1
    passes[number] = passes[number] or {}
    local events = passes[number][group.pmu] or {}
    passes[number][group.pmu] = table.move(group.events, 1, #group.events, #events + 1, events)
    pass_of_group[i], pass_of_row[row] = number, number
  end
  return pass_of_group, #passes
end
