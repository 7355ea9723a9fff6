---What to do when the kernel refuses an event.

---@class lupe.OpenFailure
---@field event string the name in the report
---@field group string[] the names of the whole group
---@field errno string
---@field implicit boolean whether lupe chose the event, and not the user
---@field attempt integer 1 for this event's first refusal
---@field pmu string
---@field attributes lupe.core.Attributes as they were refused
---@field modifiers string as the user wrote them
---@field system_wide boolean
---@field weak boolean whether the group may be broken up
---@field opens_alone boolean whether only its group is in the way
---@field fallback? lupe.core.Attributes another encoding of the same event

---"retry" comes with the attributes to change. nil leaves the choice to the default policy.
---@alias lupe.SkipPolicy fun(failure: lupe.OpenFailure): "retry"|"split"|"skip"|"fail"|nil, table?

---@type lupe.SkipPolicy
return function(failure)
  local errno, attributes = failure.errno, failure.attributes
  if failure.opens_alone then
    return failure.weak and "split" or "skip"
  elseif errno == "EACCES" or errno == "EPERM" then
    if not (failure.system_wide or attributes.exclude_kernel or failure.modifiers:find "[ukh]") then
      return "retry", { exclude_kernel = true, exclude_hv = true }
    end
  elseif errno == "EOPNOTSUPP" and not attributes.exclude_guest and not failure.modifiers:find "G" then
    return "retry", { exclude_guest = true }
  elseif errno == "ENOENT" and failure.fallback and failure.fallback.config ~= attributes.config then
    return "retry", failure.fallback
  end
  return "skip"
end
