---For --metric-only: a column for each metric, and a line for each place.

---@param result lupe.Result
---@return string[] headings
---@return { bucket: lupe.Bucket, cpus: integer, values: lupe.MetricValue[] }[] lines
return function(result)
  local headings, columns, lines, line_of = {}, {}, {}, {}
  local is_named = result.layout.metrics[1] ~= nil
  for _, site in ipairs(result.sites) do
    local metric, bucket = site.metric, site.bucket
    local pmu = metric.pmu or site.beside and site.beside.pmu
    local key = metric.name .. (pmu and " [" .. pmu .. "]" or "")
    if not (metric.hidden or is_named and metric.beside and not result.layout.metrics[1].implicit) then
      if not columns[key] then
        local unit = metric.unit
        headings[#headings + 1] = (metric.beside or unit == "") and key or unit .. "  " .. key
        columns[key] = #headings
      end
      if not line_of[bucket] then
        local first = result.counts[site.inputs[1]]
        line_of[bucket] = { bucket = bucket, cpus = first and first.cell.cpus or 1, values = {} }
        lines[#lines + 1] = line_of[bucket]
      end
      columns[site] = columns[key]
    end
  end
  for _, metric in ipairs(result.metrics) do
    if columns[metric.site] then
      line_of[metric.site.bucket].values[columns[metric.site]] = metric
    end
  end
  return headings, lines
end
