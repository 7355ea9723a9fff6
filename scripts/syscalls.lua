-- Show a program's busiest system calls
local lupe = require "lupe"

local options = lupe.cli.parse {
  summary = "Counts system calls by name, without stopping the program as strace does. It needs no hardware counters.",
  usage = "[--] [COMMAND [ARGUMENT...]]",
  options = {
    { long = "top", short = "n", value = "N", type = "integer", least = 1, help = "list N calls; 20 by default" },
    lupe.cli.targets,
    lupe.cli.output,
  },
}
if not next(options) then
  lupe.fail "name a command, as in `lupe syscalls -- ls`, or a target such as -a or -p PID."
end

local function busiest(result, settings)
  local rows, total, top, caveat = {}, 0, options.top or 20, nil
  for _, count in ipairs(result.counts) do
    if (count.value or 0) > 0 then
      local place = count.where and lupe.json.encode(count.where)
      table.insert(rows, { count.value, 0, count.event:match "sys_enter_(.*)", place })
      total = total + count.value
    end
    caveat = caveat or count.reason
  end
  table.sort(rows, function(a, b)
    return a[1] > b[1] or a[1] == b[1] and a[3] < b[3]
  end)
  local shown = { unpack(rows, 1, math.min(#rows, top)) }
  for _, row in ipairs(shown) do
    row[2] = 100 * row[1] / total
  end
  shown[#shown + 1] = #rows > top and ("and %d more"):format(#rows - top) or nil
  shown[#shown + 1] = caveat and "warning: some counts are not exact: " .. caveat
  for _, note in ipairs(result.notes) do
    shown[#shown + 1] = (note.level == "warning" or settings.verbose) and note.level .. ": " .. note.text or nil
  end
  local heading = ("\n %s system calls in %.3f s:\n\n"):format(lupe.text.grouped(total), result.elapsed_s)
  local layout = { header = { "calls", "%", "name" }, decimals = { 0, 1 }, indent = 3 }
  return heading .. lupe.text.table(shown, layout) .. "\n"
end

options.events, options.default_format = "syscalls:sys_enter_*", busiest
return lupe.cli.run(options)
