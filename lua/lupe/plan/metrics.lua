---Adds the selected metrics to a plan, with rows and groups for their events.
local failure = require "lupe.failure"
local parse = require "lupe.events.parse"
local rows = require "lupe.plan.rows"

---@alias lupe.EventsOf fun(text: string, pmu?: string): lupe.Event[], string?

---@param text string
---@return lupe.Request
local function request_of(text)
  return parse.list(text)[1].requests[1]
end

---@param plan lupe.Plan
---@return lupe.EventsOf events_of which gives the events behind a name, or none and what is wrong with the name
local function resolver(plan)
  local known = {}
  return function(text, pmu)
    local key = text .. "\0" .. (pmu or "")
    if not known[key] then
      local ok, found = pcall(function()
        return plan:resolve(request_of(text), { cputype = pmu })[1]
      end)
      if not ok and not failure.is(found) then
        error(found, 0)
      end
      known[key] = ok and { found.events } or { {}, tostring(found) }
    end
    return known[key][1], known[key][2]
  end
end

---@param plan lupe.Plan
---@param events_of lupe.EventsOf
---@return lupe.MetricContext
local function context_of(plan, events_of)
  return {
    machine = plan.machine,
    system_wide = plan.target.cpus ~= nil,
    splits_cores = plan.target.chosen_cpus ~= nil and #plan.target.cpus < #plan.machine:cpus(),
    thresholds = plan.options.metric_thresholds ~= false,
    cputype = plan.options.cputype,
    has_event = function(text, pmu)
      local event = events_of(text, pmu)[1]
      return event ~= nil and not event.unlisted or text:find "^%a+_time$" ~= nil
    end,
    source_count = function(text, pmu)
      return #events_of(text, pmu)
    end,
    problem_with = function(text)
      return (select(2, events_of(text)))
    end,
  }
end

---Metrics can share events only within a family: the same core PMU and the same scope.
---@class lupe.Family
---@field settings lupe.RowSettings
---@field metrics lupe.PlannedMetric[]
---@field sets string[][] each metric's events that want a hardware group
---@field loose table<string, lupe.Row> the rows of the events that do not

---@param plan lupe.Plan
---@param text string
---@param family lupe.Family
---@param events_of lupe.EventsOf
---@return lupe.Row
---@return lupe.Event[]
local function add_row(plan, text, family, events_of)
  local _, problem = events_of(text, family.settings.cputype)
  if problem then
    local row = { event = text, requested = text, modifiers = "", for_metric = true }
    row.implicit, plan.rows[#plan.rows + 1] = family.settings.implicit, row
    plan:give_up(row, "not_supported", problem:match "^[^\n]*")
    return row, {}
  end
  local added = rows.add(plan, request_of(text), family.settings)[1]
  return added.row, added.events
end

---A row that the user named already, and that never takes turns on a counter.
---@param plan lupe.Plan
---@param text string
---@return lupe.Row?
local function named_software_row(plan, text)
  for _, row in ipairs(plan.rows) do
    if row.tool and row.event == text then
      return row
    end
  end
  for _, group in ipairs(plan.groups) do
    for _, event in ipairs(group.kind == "software" and group.events or {}) do
      if event.row and event.row.event == text and not event.row.system_wide then
        return event.row
      end
    end
  end
end

---@param plan lupe.Plan
---@param family lupe.Family
---@param events_of lupe.EventsOf
local function add_family(plan, family, events_of)
  local function fits(texts)
    local events, pmus = {}, {}
    for _, text in ipairs(texts) do
      for _, event in ipairs((events_of(text, family.settings.cputype))) do
        events[#events + 1], pmus[event.pmu] = event, true
      end
    end
    for pmu in pairs(pmus) do
      if not require "lupe.plan.predict"(plan.machine, pmu, events) then
        return false
      end
    end
    return true
  end
  local bin_of_set = {}
  if plan.options.metric_merge == false then
    for i, set in ipairs(family.sets) do
      bin_of_set[i] = { texts = set }
    end
  else
    bin_of_set = select(2, require "lupe.plan.pack"(family.sets, fits))
  end

  local rows_of_bin = {}
  for i, metric in ipairs(family.metrics) do
    local bin = bin_of_set[i]
    if not rows_of_bin[bin] then
      local members = {}
      rows_of_bin[bin] = {}
      for _, text in ipairs(bin.texts) do
        local row, events = add_row(plan, text, family, events_of)
        rows_of_bin[bin][text] = row
        for _, event in ipairs(events) do
          members[#members + 1] = event
        end
      end
      rows.add_groups(plan, members, { weak = true })
    end
    for _, text in ipairs(metric.events) do
      local row = rows_of_bin[bin][text] or family.loose[text]
      row = row or not family.settings.system_wide and named_software_row(plan, text)
      if not row then
        local events
        row, events = add_row(plan, text, family, events_of)
        rows.add_groups(plan, events)
        family.loose[text] = row
      end
      metric.rows[text] = row
    end
  end
end

---@param plan lupe.Plan
---@param metric lupe.PlannedMetric
---@param events_of lupe.EventsOf
---@return string[] grouped the events to keep together
---@return boolean? system_wide
local function needs_of(plan, metric, events_of)
  local grouped, system_wide = {}, nil
  local may_group = plan.options.metric_group ~= false and metric.constraint ~= "no_group"
  for _, text in ipairs(metric.events) do
    local event = events_of(text, metric.pmu)[1]
    if event and event.kind ~= "software" then
      system_wide = system_wide or event.kind == "uncore" or nil
      grouped[#grouped + 1] = (may_group or require("lupe.plan.slots").role(event, plan.machine)) and text or nil
    end
  end
  return grouped, system_wide
end

---@param plan lupe.Plan
return function(plan)
  local events_of, implicit = resolver(plan), not plan.options.metrics or nil
  local context = context_of(plan, events_of)
  local metrics, warnings
  if implicit then
    metrics, warnings = require("lupe.metrics.topdown").default(context), {}
  else
    metrics, warnings = require "lupe.metrics.select"(plan.options.metrics, context)
  end
  for _, warning in ipairs(warnings) do
    plan:note("skipped", "warning", warning)
  end
  local families = {}
  for _, instance in ipairs(metrics) do
    local metric = instance --[[@as lupe.PlannedMetric]]
    local grouped, system_wide = needs_of(plan, metric, events_of)
    local key = (metric.pmu or "") .. (system_wide and " system" or "")
    if not families[key] then
      local settings = { implicit = implicit, for_metric = true, system_wide = system_wide, cputype = metric.pmu }
      families[key] = { settings = settings, metrics = {}, sets = {}, loose = {} }
      families[#families + 1] = families[key]
    end
    metric.rows, metric.implicit, plan.metrics[#plan.metrics + 1] = {}, implicit, metric
    table.insert(families[key].metrics, metric)
    table.insert(families[key].sets, grouped)
  end
  for _, family in ipairs(families) do
    add_family(plan, family, events_of)
  end
end
