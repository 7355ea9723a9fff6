---The layout of `perf stat -x`, with fields quoted where they need it.
local csv_field = require("lupe.text").csv_field
local rows = require "lupe.format.rows"

---@param fields string[]
---@param separator string
---@return string
local function line_of(fields, separator)
  for i = 1, #fields do
    fields[i] = csv_field(fields[i], separator)
  end
  return table.concat(fields, separator) .. "\n"
end

---@param result lupe.Result
---@param time? string
---@param bucket lupe.Bucket
---@param cpus integer
---@return string[]
local function leading_fields(result, time, bucket, cpus)
  local fields = { time }
  fields[#fields + 1] = rows.place(result, bucket)
  fields[#fields + 1] = rows.shows_cpu_count(result) and tostring(cpus) or nil
  return fields
end

---@param metric? lupe.MetricValue
---@return string value
---@return string unit
local function metric_fields(metric)
  if not metric then
    return "", ""
  end
  local value, unit = rows.display(metric)
  return value and ("%." .. rows.decimals(metric) .. "f"):format(value) or "",
    metric.beside and unit:gsub("^%% ", "") or unit
end

---@param result lupe.Result
---@param time? string
---@param separator string
---@return string
local function counts_text(result, time, separator)
  local out, beside, counts = {}, rows.metrics_beside(result), result.counts
  for i = 1, #counts do
    local count = counts[i]
    local cell, metrics = count.cell, beside[i] or {}
    local fields = leading_fields(result, time, cell.bucket, cell.cpus)
    local first, scale = #fields + 1, cell.row.scale
    fields[first] = count.value and (scale and scale % 1 ~= 0 and "%.2f" or "%.0f"):format(count.value)
      or rows.ABSENT[count.status]
    fields[first + 1], fields[first + 2] = count.unit, rows.name(count)
    fields[#fields + 1] = result.scope == "cgroup" and (count.where and count.where.cgroup or "") or nil
    fields[#fields + 1] = count.runs
      and ("%.2f%%"):format(select(2, require("lupe.statistics").standard_error(count.runs)))
    local last = #fields + 4
    fields[last - 3], fields[last - 2] = ("%.0f"):format(count.running_ns), ("%.2f"):format(rows.running_percent(count))
    fields[last - 1], fields[last] = metric_fields(metrics[1])
    out[#out + 1] = line_of(fields, separator)
    for j = 2, #metrics do
      fields = leading_fields(result, time, cell.bucket, cell.cpus)
      for k = first, last do
        fields[k] = ""
      end
      fields[last - 1], fields[last] = metric_fields(metrics[j])
      out[#out + 1] = line_of(fields, separator)
    end
  end
  for _, metric in ipairs(beside[0] or {}) do
    local fields = leading_fields(result, time, metric.site.bucket, 1)
    for _, field in ipairs { "", "", "", "", "", metric_fields(metric) } do
      fields[#fields + 1] = field
    end
    out[#out + 1] = line_of(fields, separator)
  end
  return table.concat(out)
end

---@param result lupe.Result
---@param time? string
---@param separator string
---@return string
local function metrics_text(result, time, separator)
  local headings, lines = rows.metric_table(result)
  local out, has_cgroups = {}, result.scope == "cgroup"
  if result.intervals == (result.kind == "interval" and 1 or 0) then
    local fields = { time and "time" }
    fields[#fields + 1] = result.view.aggregate
    fields[#fields + 1] = rows.shows_cpu_count(result) and "cpus" or nil
    fields[#fields + 1] = has_cgroups and "cgroup" or nil
    for _, heading in ipairs(headings) do
      fields[#fields + 1] = heading
    end
    out[1] = line_of(fields, separator)
  end
  for _, line in ipairs(lines) do
    local fields = leading_fields(result, time, line.bucket, line.cpus)
    fields[#fields + 1] = has_cgroups and ((line.bucket.where or {}).cgroup or "") or nil
    for i = 1, #headings do
      local metric = line.values[i]
      fields[#fields + 1] = metric and metric.value and ("%." .. rows.decimals(metric) .. "f"):format(metric.value)
        or ""
    end
    out[#out + 1] = line_of(fields, separator)
  end
  return table.concat(out)
end

---@type lupe.Format
return function(result, options)
  if rows.is_unwanted_total(result, options) then
    return ""
  end
  local time = result.kind == "interval" and ("%.9f"):format(result.end_s)
    or options.summary and options.csv_summary ~= false and "summary"
    or nil
  return (options.metric_only and metrics_text or counts_text)(result, time, options.field_separator or ",")
end
