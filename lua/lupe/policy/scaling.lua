---Turns a raw count and its times into a value.

---One descriptor's share of a span or, for a task on a hybrid machine, that of its core PMUs together.
---@class lupe.Reading
---@field raw number
---@field enabled_ns number the longest, if there are several
---@field running_ns number their sum
---@field slack_ns number how far the enabled times differ, for being read at different instants
---@field only_on? string the kinds of core that count it, if the task can run on others too

---The last result is true when the kernel's times contradict each other.
---@alias lupe.ScalingPolicy fun(reading: lupe.Reading): number?, lupe.Status, string?, boolean?

---@type lupe.ScalingPolicy
return function(reading)
  local raw, enabled, running = reading.raw, reading.enabled_ns, reading.running_ns
  if running > enabled + reading.slack_ns then
    return raw, "counted", nil, true
  elseif running >= enabled - reading.slack_ns then
    return raw, "counted"
  elseif running == 0 and reading.only_on then
    return nil, "not_counted", ("the task never ran on %s, or no counter was free there"):format(reading.only_on)
  elseif running == 0 then
    return nil, "not_counted", "it never got a counter: count fewer events at once, or run for longer"
  elseif reading.only_on then
    return raw, "partial", ("covers only the time on %s"):format(reading.only_on)
  end
  return raw * (enabled / running), "estimated", "it took turns on a counter, and is scaled to the whole time"
end
