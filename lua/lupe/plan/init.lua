---From options to a plan. Nothing here opens a counter.
local failure = require "lupe.failure"
local parse = require "lupe.events.parse"
local rows = require "lupe.plan.rows"

local MAX_ROWS = 20000

-- What each further -d adds.
local DETAILS = {
  "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
  "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
  "L1-dcache-prefetches,L1-dcache-prefetch-misses",
}

---@param plan lupe.Plan
---@param events lupe.Event[]
---@return boolean
local function involves_slots(plan, events)
  for _, event in ipairs(events) do
    if event.kind == "core" and require("lupe.plan.slots").role(event, plan.machine) then
      return true
    end
  end
  return false
end

---@param plan lupe.Plan
---@param text string
---@param settings lupe.RowSettings
---@param with_slots lupe.Event[] gains the lone top-down events, which can share one leader
local function add_list(plan, text, settings, with_slots)
  for _, clause in ipairs(parse.list(text)) do
    local members, weak = {}, nil
    for _, request in ipairs(clause.requests) do
      weak = weak or request.modifiers:find "W" and true
      for _, added in ipairs(rows.add(plan, request, settings)) do
        local shared = clause.text and members or involves_slots(plan, added.events) and with_slots
        for _, event in ipairs(shared and added.events or {}) do
          shared[#shared + 1] = event
        end
        rows.add_groups(plan, shared and {} or added.events)
      end
      if #plan.rows > MAX_ROWS then
        failure.raise("that is more than %d events, which is the limit", MAX_ROWS)
      end
    end
    rows.add_groups(plan, members, { weak = weak, text = clause.text })
  end
end

---@param plan lupe.Plan
---@param list lupe.EventList
---@param first integer the first group that the list added
local function check_filter(plan, list, first)
  for i = first, #plan.groups do
    for _, event in ipairs(plan.groups[i].events) do
      if event.attributes.filter then
        return
      end
    end
  end
  if #plan.groups >= first then
    failure.raise("a filter needs a tracepoint, and %s has none", require("lupe.text").quoted(list.text))
  end
end

---@param plan lupe.Plan
local function check_cputype(plan)
  local options, names = plan.options, {}
  for i, pmu in ipairs(plan.machine:core_pmus()) do
    if pmu.name == options.cputype or pmu.name == "cpu_" .. options.cputype then
      options.cputype = pmu.name
      return
    end
    names[i] = pmu.name
  end
  local known = names[1] and "this machine has " .. table.concat(names, ", ") or "this machine has none"
  failure.raise("there is no core PMU %s: %s", require("lupe.text").quoted(options.cputype), known)
end

---@param options lupe.Options checked
---@return lupe.Plan
return function(options)
  local plan, with_slots = require "lupe.plan.plan"(options), {}
  if options.cputype then
    check_cputype(plan)
  end
  local wants_topdown = false
  if not (options.events or options.metrics or options.null) then
    local defaults = plan:policy "defaults"(plan.machine, { system_wide = plan.target.cpus ~= nil })
    if type(defaults) ~= "table" then
      failure.raise("policy.defaults must return a list of events, and returned a %s", type(defaults))
    end
    for _, text in ipairs(defaults) do
      add_list(plan, text, { implicit = true }, with_slots)
    end
    wants_topdown = defaults.topdown and plan.machine:core_pmus()[1] ~= nil
  end
  for _, list in ipairs(not options.null and options.events or {}) do
    local first = #plan.groups + 1
    add_list(plan, list.text, list --[[@as lupe.RowSettings]], with_slots)
    if list.filter then
      check_filter(plan, list, first)
    end
  end
  for level = 1, options.null and 0 or math.min(options.detail or 0, #DETAILS) do
    add_list(plan, DETAILS[level], {}, with_slots)
  end
  rows.add_groups(plan, with_slots, { weak = true })
  if wants_topdown or options.metrics and not options.null then
    require "lupe.plan.metrics"(plan)
  end
  require "lupe.plan.scope"(plan)
  plan:prune()
  return plan
end
