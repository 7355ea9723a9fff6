-- Level 1 for an Intel core that is newer than these tables: the kernel's four categories, without corrections.
local ALL = [[(topdown\-retiring + topdown\-bad\-spec + topdown\-fe\-bound + topdown\-be\-bound)]]

local EVENTS = {
  tma_frontend_bound = [[topdown\-fe\-bound]],
  tma_bad_speculation = [[topdown\-bad\-spec]],
  tma_backend_bound = [[topdown\-be\-bound]],
  tma_retiring = [[topdown\-retiring]],
}

local topdown = {}
for i, node in ipairs(require("lupe.pmu-events.shared.intel-p-core").topdown) do
  local expr = EVENTS[node.name] .. " / " .. ALL
  topdown[i] =
    { name = node.name, description = node.description, expr = expr, threshold = node.threshold:match "^[^|]*" }
end

return { topdown = topdown }
