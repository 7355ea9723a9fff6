---Summaries of repeated measurements. Entries that are not numbers are passed over.
local M = {}

---@param values any[]
---@return number mean
---@return integer count
function M.mean(values)
  local sum, count = 0, 0
  for _, value in ipairs(values) do
    if type(value) == "number" then
      sum, count = sum + value, count + 1
    end
  end
  return sum / count, count
end

---The sample standard deviation; 0 for a single value.
---@param values any[]
---@return number
function M.deviation(values)
  local mean, count = M.mean(values)
  local squares = 0
  for _, value in ipairs(values) do
    squares = squares + (type(value) == "number" and (value - mean) ^ 2 or 0)
  end
  return count > 1 and math.sqrt(squares / (count - 1)) or 0
end

---The standard error of the mean.
---@param values any[]
---@return number error
---@return number percent of the mean
function M.standard_error(values)
  local mean, count = M.mean(values)
  local spread = count > 1 and M.deviation(values) / math.sqrt(count) or 0
  return spread, spread > 0 and mean ~= 0 and 100 * spread / math.abs(mean) or 0
end

return M
