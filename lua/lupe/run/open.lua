---Settles a plan with the kernel: opens each group once, and lets the skip policy answer every refusal.
local failure = require "lupe.failure"
local sites = require "lupe.run.sites"

local MAX_ATTEMPTS = 16
local ACTIONS = { retry = true, split = true, skip = true, fail = true }

---@param plan lupe.Plan
---@param group lupe.Group
---@param event lupe.Event
---@param errno string
---@param opens_alone boolean
---@return string action
---@return table changes
local function ask_policy(plan, group, event, errno, opens_alone)
  local names, row = {}, event.row or group.events[#group.events].row or {}
  for i, member in ipairs(group.events) do
    names[i] = member.name
  end
  event.attempts = (event.attempts or 0) + 1
  ---@type lupe.OpenFailure
  local facts = {
    event = event.name,
    group = names,
    errno = errno,
    implicit = row.implicit == true,
    attempt = event.attempts,
    pmu = event.pmu,
    attributes = event.attributes,
    modifiers = row.modifiers or "",
    system_wide = group.cpus ~= nil,
    weak = group.weak == true,
    opens_alone = opens_alone,
    fallback = event.fallback or group.cpus and event.fallback_on_cpus or nil,
  }
  local action, changes = plan:policy "skip"(facts)
  if action == nil then
    action, changes = require "lupe.policy.skip"(facts)
  elseif not ACTIONS[action] then
    failure.raise('policy.skip must return "retry", "split", "skip", "fail" or nil, not %s', tostring(action))
  end
  local is_endless = action == "retry" and event.attempts >= MAX_ATTEMPTS or action == "split" and #names == 1
  return is_endless and "skip" or action, type(changes) == "table" and changes or {}
end

---Takes an event out of its group. Its row may still have counters on other PMUs.
---@param plan lupe.Plan
---@param group lupe.Group
---@param index integer
---@param status? lupe.Status
---@param reason? string
---@param errno? string
local function remove(plan, group, index, status, reason, errno)
  local row = table.remove(group.events, index).row
  if row and status then
    row.missing, row.errno, row.missing_status = reason, errno, status
  end
  for _, event in ipairs(group.events) do
    if event.kind ~= "software" then
      return
    end
  end
  if group.kind == "core" and group.events[1] then
    group.kind, group.pmu = "software", group.events[1].pmu
    require("lupe.plan.fit").drop_copies(plan, group, group)
  end
end

---An event that only happens in the kernel would read a false 0 without it.
---@param plan lupe.Plan
---@param group lupe.Group
---@param index integer
---@param site lupe.Site
---@param errno string
local function replace_kernel_event(plan, group, index, site, errno)
  local event, options = group.events[index], plan.options
  local is_whole_run = plan.target.launches and plan.target.inherit and not (options.interval_ms or options.delay_ms)
  if event.row.generic == "context-switches" and is_whole_run and not options.control then
    event.row.tool, event.row.errno = "context_switches", errno
    plan:note(
      "user_only",
      "info",
      ("%s comes from the command's resource usage, not from a counter"):format(event.name)
    )
    remove(plan, group, index)
  else
    remove(plan, group, index, "denied", require("lupe.run.refusal").denial(event, site, errno, true), errno)
  end
end

---@param plan lupe.Plan
---@param group lupe.Group
---@param index integer
---@param site lupe.Site
---@param errno string
---@param changes table
local function retry(plan, group, index, site, errno, changes)
  local event = group.events[index]
  if changes.exclude_kernel and not event.attributes.exclude_kernel then
    if event.kernel_only then
      return replace_kernel_event(plan, group, index, site, errno)
    end
    event.user_only = true
  end
  for key, value in pairs(changes) do
    event.attributes[key] = value
  end
end

---@param plan lupe.Plan
---@param position integer
---@param tasks lupe.Site[]
---@return boolean settled false if the group was replaced by others
local function settle(plan, position, tasks)
  local group = plan.groups[position]
  local first = 1
  while group.events[1] do
    local site = sites.of(group, tasks)[first]
      or failure.refuse("ESRCH", "the process ended before it could be counted")
    local handle, errno, index = sites.open(plan, sites.evsels(plan, group.events, not group.cpus), site, tasks)
    if handle then
      group.handle, group.first_site = handle, first
      return true
    elseif errno == "ESRCH" and site.comm then
      first = first + 1
    else
      local event = group.events[index]
      local may_be_crowded = index > 1 and (errno == "EINVAL" or errno == "E2BIG")
      local alone = may_be_crowded and sites.open(plan, sites.evsels(plan, { event }, not group.cpus), site, tasks)
      local opens_alone = alone and not alone:close() or false
      local action, changes = ask_policy(plan, group, event, errno, opens_alone)
      if action == "retry" then
        retry(plan, group, index, site, errno, changes)
      elseif action == "split" then
        for i, part in ipairs(require("lupe.plan.fit").split(plan, group, "does not open as one group")) do
          table.insert(plan.groups, position + i, part)
        end
        table.remove(plan.groups, position)
        return false
      else
        local status, reason = require("lupe.run.refusal").explain(plan, event, site, errno, opens_alone)
        if action == "fail" then
          failure.refuse(errno, ("cannot count %s: %s"):format(event.name, reason))
        end
        remove(plan, group, index, status, reason, errno)
      end
    end
  end
  return true
end

---The kernel admits a group that would fit an empty PMU, and then never runs it.
---@param plan lupe.Plan
---@param group lupe.Group
local function check_against_watchdog(plan, group)
  local machine = plan.machine
  if
    group.kind ~= "core"
    or group.weak
    or #group.events < 2
    or not machine:watchdog()
    or require "lupe.plan.predict"(machine, group.pmu, group.events)
    or require "lupe.run.trial"(machine, group.pmu, group.events)
  then
    return
  end
  group.handle = group.handle and group.handle:close()
  for index = #group.events, 1, -1 do
    if group.events[index].kind == "core" then
      remove(plan, group, index, "not_counted", require("lupe.run.refusal").CROWDED_OUT, "ENOSPC")
    end
  end
end

---Gives each row the modifiers that it was opened with, or the reason why it has no counters.
---@param plan lupe.Plan
local function update_rows(plan)
  local is_counted = {}
  for _, group in ipairs(plan.groups) do
    for _, event in ipairs(group.events) do
      local row = event.row
      if row and not is_counted[row] then
        is_counted[row] = true
        if event.user_only then
          row.modifiers, row.user_only = row.modifiers .. "u", true
          plan:note(
            "user_only",
            "info",
            "rows marked :u leave out the kernel; kernel.perf_event_paranoid=1 would include it"
          )
        elseif event.kernel_only and event.attributes.exclude_kernel and row.implicit then
          plan:give_up(row, "not_counted", "it only happens in the kernel")
        elseif event.kernel_only and event.attributes.exclude_kernel then
          plan:note("user_only", "warning", ("%s only happens in the kernel, which it leaves out"):format(row.event))
        end
      end
    end
  end
  for _, row in ipairs(plan.rows) do
    if row.missing and (row.implicit or plan.options.strict or not is_counted[row]) then
      plan:give_up(row, row.missing_status, row.missing, row.errno)
    end
  end
end

---@param plan lupe.Plan
---@param tasks lupe.Site[] where the groups that follow tasks are opened
---@return lupe.Row[] refused every row that was given up, implicit or not
return function(plan, tasks)
  local position = 1
  while plan.groups[position] do
    position = position + (settle(plan, position, tasks) and 1 or 0)
  end
  for _, group in ipairs(plan.groups) do
    check_against_watchdog(plan, group)
  end
  update_rows(plan)
  local refused, has_core = {}, false
  for _, row in ipairs(plan.rows) do
    refused[#refused + 1] = row.status and row or nil
  end
  plan:prune()
  for _, group in ipairs(plan.groups) do
    has_core = has_core or group.kind == "core"
  end
  if has_core then
    local function fits(pmu, events)
      return require "lupe.run.trial"(plan.machine, pmu, events)
    end
    require("lupe.plan.fit").defaults(plan, fits)
    require("lupe.plan.fit").weak_groups(plan, fits)
  end
  return refused
end
