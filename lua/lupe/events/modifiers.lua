---What the letters after an event ask of the kernel.
local parse = require "lupe.events.parse"

local M = {}

local REFUSED = {
  b = "the modifier 'b' asks for BPF counters, which lupe does not use: leave it out",
  R = "the modifier 'R' asks for sampled retirement latency, and lupe only counts",
}

---p, P and S shape samples, so they change nothing here.
---@param event lupe.Event
---@param letters string
function M.apply(event, letters)
  local attributes = event.attributes
  local function has(set)
    return letters:find(set) and true or nil
  end
  attributes.pinned, attributes.exclusive = has "D", has "e"
  if event.kind == "uncore" then
    return
  end
  if has "[ukh]" then
    attributes.exclude_user, attributes.exclude_kernel, attributes.exclude_hv = not has "u", not has "k", not has "h"
  end
  if has "[GH]" then
    attributes.exclude_guest, attributes.exclude_host = not has "G", not has "H"
  end
  attributes.exclude_idle = has "I"
end

---@param request lupe.Request
function M.check(request)
  local letter = request.modifiers:match "[bR]"
  if letter then
    parse.fail(request, REFUSED[letter])
  end
end

return M
