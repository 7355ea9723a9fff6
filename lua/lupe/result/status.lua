---Statuses, from best to worst.
local M = {}

local RANK = { counted = 1, estimated = 2, partial = 3, not_counted = 4, not_supported = 5, denied = 6 }

---@param status lupe.Status
---@param other lupe.Status
---@return boolean
function M.is_worse(status, other)
  return RANK[status] > RANK[other]
end

---@param word any
---@return boolean
function M.is_known(word)
  return RANK[word] ~= nil
end

return M
