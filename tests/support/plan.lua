-- Short texts for plans and results, so that a spec states all of one in a line.
local lupe = require "support.lupe"
local sim = require "support.sim"

local M = {}

-- The plan that `lupe explain` gives for a machine's snapshot.
function M.explain(machine, args, options)
  return lupe.json({ "explain", "--machine", sim.path(machine), args }, options)
end

local function sorted(groups, describe)
  local texts = {}
  for i, group in ipairs(groups) do
    texts[i] = describe(group)
  end
  table.sort(texts)
  return texts
end

local function joined(list, key)
  local values = {}
  for i, item in ipairs(list) do
    values[i] = item[key]
  end
  return table.concat(values, ",")
end

-- A plan's groups, sorted: { "cpu{0x3c,0xc0}", ... }.
function M.groups(plan)
  return sorted(plan.groups, function(group)
    return ("%s{%s}"):format(group.pmu, joined(group.events, "config"))
  end)
end

-- The groups that were open together when a simulated run ended, leader first.
function M.final_groups(run)
  local last_read, groups = 0, {}
  for position, call in ipairs(run.calls) do
    last_read = call.call == "read" and call.counter and position or last_read
  end
  local open = {}
  for position = 1, last_read do
    local call = run.calls[position]
    if call.call == "perf_event_open" and call.group_fd == -1 and not call.errno then
      open[call.result] = call.group
    elseif call.call == "close" then
      open[call.fd] = nil
    end
  end
  for _, group in pairs(open) do
    table.insert(groups, group)
  end
  return groups
end

-- The same, sorted: { "cpu{0x3c,0xc0}", "uncore_arb@0{0x184}" }. Codes are the PMU's own.
function M.opened(run)
  return sorted(M.final_groups(run), function(group)
    local pmu = group[1].pmu
    for _, member in ipairs(group) do
      pmu = member.pmu ~= "software" and member.pmu or pmu
    end
    return ("%s%s{%s}"):format(pmu, group[1].cpu >= 0 and "@" .. group[1].cpu or "", joined(group, "code"))
  end)
end

-- One field of every row of a result, joined by commas.
function M.column(result, key)
  return joined(result.counts, key)
end

return M
