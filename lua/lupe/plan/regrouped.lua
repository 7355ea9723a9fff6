---Saying how a group changed.
local M = {}

local MAX_SHOWN = 6

---@param group lupe.Group
---@return string[]
function M.names(group)
  local names = {}
  for i, event in ipairs(group.events) do
    names[i] = event.name
  end
  return names
end

---The groups, as in "{a,b} on cpu, {c} on uncore_arb".
---@param groups lupe.Group[]
---@return string
function M.show(groups)
  local shown = {}
  for i = 1, math.min(#groups, MAX_SHOWN) do
    shown[i] = ("{%s} on %s"):format(table.concat(M.names(groups[i]), ","), groups[i].pmu)
  end
  return table.concat(shown, ", ") .. (#groups > MAX_SHOWN and (" and %d more"):format(#groups - MAX_SHOWN) or "")
end

---@param events lupe.Event[]
---@return integer
local function count_rows(events)
  local seen, count = {}, 0
  for _, event in ipairs(events) do
    if event.row and not seen[event.row] then
      seen[event.row], count = true, count + 1
    end
  end
  return count
end

---Leaves a note if the groups are not the events as given. It warns only where rows that the user joined came apart.
---@param plan lupe.Plan
---@param events lupe.Event[]
---@param groups lupe.Group[]
---@param written? string the group as the user wrote it
function M.note(plan, events, groups, written)
  local rows, stayed_together, has_new_leader = count_rows(events), false, false
  for _, group in ipairs(groups) do
    stayed_together = stayed_together or count_rows(group.events) == rows
    has_new_leader = has_new_leader or not group.events[1].row or #groups == 1 and group.events[1].row ~= events[1].row
  end
  local name = written or rows == 1 and events[1].name or "events that belong together"
  if written and not stayed_together then
    plan:note("regrouped", "warning", ("a group holds one PMU's events, so %s became %s"):format(name, M.show(groups)))
  elseif has_new_leader then
    plan:note("regrouped", "info", ("slots must lead top-down events, so %s became %s"):format(name, M.show(groups)))
  elseif #groups > 1 then
    plan:note("regrouped", "info", ("%s became %s"):format(name, M.show(groups)))
  end
end

return M
