-- Runs the built executable, and reads its JSON with a parser that shares nothing with it.
--
--   local result, run = lupe.json { "stat", "-e", "page-faults", "--", lupe.work, "touch", 100 }
--   lupe.row(result, "page-faults").value
--
-- `options` are those of support.shell, and `prefix`: a launcher's argv to put before the executable.
local dkjson = require "dkjson"
local shell = require "support.shell"

local M = {}

M.path = shell.build .. "/lupe"
-- The known-answer workload, at fixed addresses and position-independent. Its steps are in tests/workloads/work.c.
M.work = shell.build .. "/tests/work"
M.work_pie = shell.build .. "/tests/work-pie"
-- `deny-perf ERRNO COMMAND...` runs a command under a seccomp filter.
M.deny_perf = shell.build .. "/tests/deny-perf"

function M.start(args, options)
  return shell.start(shell.argv(options and options.prefix or {}, M.path, args), options)
end

function M.run(args, options)
  return M.start(args, options):wait()
end

function M.eval_args(code)
  return { "--eval", 'local lupe = require "lupe"; ' .. code }
end

-- Runs Lua code in the executable, with the library in `lupe`.
function M.eval(code, options)
  return M.run(M.eval_args(code), options)
end

-- One JSON value, with null as nil. Anything else in the text raises.
function M.decode(text)
  local value, position, message = dkjson.decode(text, 1, nil, nil)
  if message or text:find("%S", position) then
    error(("not JSON (%s): %s"):format(message or "text follows the value", text), 2)
  end
  return value
end

-- The JSON objects among the lines of a text.
function M.decode_lines(text)
  local objects = {}
  for line in ("\n" .. text):gmatch "\n({[^\n]*)" do
    objects[#objects + 1] = M.decode(line)
  end
  return objects
end

-- The arguments with `--format json` after the command's name.
function M.with_json(args)
  return shell.argv(args[1], "--format", "json", { unpack(args, 2) })
end

-- The last JSON object that a run printed, and the run, which gains all of them as `objects`.
function M.report_of(run)
  run.objects = M.decode_lines(run.stderr)
  if #run.objects == 0 then
    run.objects = M.decode_lines(run.stdout)
  end
  if #run.objects == 0 then
    error(("no JSON; status %d, output:\n%s%s"):format(run.status, run.stdout, run.stderr), 2)
  end
  return run.objects[#run.objects], run
end

function M.json(args, options)
  return M.report_of(M.run(M.with_json(args), options))
end

local function all_with(list, key, value)
  local found = {}
  for _, item in ipairs(list) do
    if item[key] == value then
      found[#found + 1] = item
    end
  end
  return found
end

local function first_with(list, key, value)
  return all_with(list, key, value)[1] or error(("no %s %q in %s"):format(key, value, dkjson.encode(list)), 2)
end

-- The first row of an event, or the first metric of a name. Both raise when there is none.
function M.row(result, event)
  return first_with(result.counts, "event", event)
end

function M.metric(result, name)
  return first_with(result.metrics, "name", name)
end

function M.rows(result, event)
  return all_with(result.counts, "event", event)
end

function M.notes(result, kind)
  return all_with(result.notes, "kind", kind)
end

function M.warnings(result)
  return all_with(result.notes, "level", "warning")
end

return M
