---A comparison for a spreadsheet: a line for each measure of each command.
local text = require "lupe.text"

local HEADER = "command,name,parameters,saved,against,measure,unit,status,reason,runs,mean,deviation,min,median,max,"
  .. "outliers,difference,low,high,percent,percent_low,percent_high,verdict\n"
local COLUMNS = 23

---@param value? string|number|boolean
---@return string
local function field(value)
  if type(value) == "number" then
    return (value % 1 == 0 and "%.0f" or "%.15g"):format(value)
  end
  local shown = tostring(value == nil and "" or value):gsub("[^\n]+", text.printable)
  -- A spreadsheet would take text that begins with one of these for a formula.
  return text.csv_field((shown:gsub("^%s*[=+@-]", "'%0")))
end

---@param command lupe.ComparedCommand
---@return string
local function parameters_of(command)
  local settings = {}
  for name, value in pairs(command.parameters) do
    settings[#settings + 1] = name .. "=" .. value
  end
  table.sort(settings)
  return table.concat(settings, " ")
end

---@param comparison lupe.Comparison
---@return string
return function(comparison)
  local lines = { HEADER }
  for position, command in ipairs(comparison.commands) do
    for _, measure in ipairs(command.measures) do
      local change = measure.change or {}
      -- stylua: ignore
      local fields = {
        position, command.name, parameters_of(command), command.saved, command.against,
        measure.name, measure.unit, measure.status, measure.reason, #measure.runs,
        measure.mean, measure.deviation, measure.min, measure.median, measure.max,
        measure.outliers and #measure.outliers, change.difference, change.low, change.high,
        change.percent, change.percent_low, change.percent_high, change.verdict,
      }
      for i = 1, COLUMNS do
        fields[i] = field(fields[i])
      end
      lines[#lines + 1] = table.concat(fields, ",") .. "\n"
    end
  end
  return table.concat(lines)
end
