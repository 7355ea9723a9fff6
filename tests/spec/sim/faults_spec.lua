-- Fails each system call of a run in turn. Whatever happens, lupe ends by itself, closes what it opened, leaves no
-- process behind, and prints the true count or none.
local lupe = require "support.lupe"
local sim = require "support.sim"

local SHORT = "short"
local FAILURES = {
  perf_event_open = { "EINTR", "ENOMEM", "EMFILE", "ESRCH", "ENODEV" },
  read = { "EINTR", "ENOMEM", "ECHILD", "ENODEV", SHORT },
  write = { "EINTR", "ENOSPC", SHORT },
  ioctl = { "EINTR", "ENODEV" },
  open = { "EINTR", "ENOMEM", "EMFILE" },
  close = { "EINTR" },
  pipe2 = { "EMFILE" },
  socketpair = { "EMFILE" },
  fork = { "ENOMEM" },
  clone = { "ENOMEM" },
  mmap = { "ENOMEM" },
  ppoll = { "EINTR", "ENOMEM" },
  wait4 = { "EINTR", "ECHILD" },
  sched_setaffinity = { "EINVAL" },
}

local COUNTS = {
  { event = "cycles", count = 7000 },
  { event = "instructions", count = 9000 },
  { event = "page-faults", count = 50 },
  { event = "data_read", count = 16384 },
}
local WORK = { lupe.work, "spin", 1, "exit", 3 }

-- `truth` is each row's value. A run that is not `quick` has too many calls for every test run.
local SCENARIOS = {
  {
    name = "a command",
    machine = "skylake-client",
    args = { "-e", "{cycles,instructions},faults", WORK },
    truth = { cycles = 7000, instructions = 9000, faults = 50 },
  },
  {
    name = "CPUs of two kinds, and an uncore PMU #heavy",
    machine = "alderlake-hybrid",
    args = { "-C", "15-16", "-e", "cycles,imc_free_running/data_read/", WORK },
    truth = { cycles = 14000, ["imc_free_running/data_read/"] = 2 },
  },
  {
    name = "the default run on a hybrid machine #heavy",
    machine = "alderlake-hybrid",
    args = WORK,
    truth = { cycles = 14000, instructions = 18000, ["page-faults"] = 50 },
  },
  {
    name = "repeats #heavy",
    machine = "skylake-client",
    args = { "-r", 2, "-e", "cycles", WORK },
    truth = { cycles = 7000 },
  },
  {
    name = "intervals #heavy",
    machine = "skylake-client",
    args = { "-I", 10, "-e", "cycles", lupe.work, "sleep", 25, "exit", 3 },
    truth = { cycles = 7000 },
  },
}

local function start(scenario, faults)
  local counts = { unpack(COUNTS, 1, scenario.machine == "skylake-client" and 3 or 4) }
  local args = lupe.with_json { "stat", scenario.args }
  return sim.start(scenario.machine, args, { counts = counts, faults = faults, timeout = 20 })
end

local function check_numbers(scenario, report)
  for _, row in ipairs(report.counts) do
    local truth = scenario.truth[row.event]
    if row.status ~= "counted" then
      assert(row.reason, row.event .. " has no reason")
    end
    if truth and row.status == "partial" then
      assert(row.value <= truth, ("%s is at least %s, not %s"):format(row.event, row.value, truth))
    elseif truth and row.value then
      assert(row.value == truth, ("%s is %s, not %s"):format(row.event, row.value, truth))
    end
  end
end

local function check(scenario, fault)
  local job = start(scenario, { fault })
  local run = job:wait()
  assert(run.status == 3 or run.status == 125, ("status %d: %s"):format(run.status, run.stderr))
  assert(not run.stderr:find "%.lua:%d+" and not run.stderr:find "traceback", run.stderr)
  assert(not job:has_survivors(), "a process was left behind")
  assert(#run.unclosed == 0, #run.unclosed .. " descriptors were left open")
  local total
  for line in run.stderr:gmatch "[^\n]+" do
    -- A failed write leaves half a line.
    total = line:find '^{.*"kind": ?"total".*}$' and (run.status == 3 or fault.call ~= "write") and lupe.decode(line)
      or total
  end
  if total then
    check_numbers(scenario, total)
  else
    assert(run.status == 125 and (run.stderr ~= "" or fault.call == "write"), "no report and no error")
  end
end

for _, scenario in ipairs(SCENARIOS) do
  describe("counting " .. scenario.name, function()
    local made = {}

    lazy_setup(function()
      local run = start(scenario, {}):wait()
      assert.equal(3, run.status, run.stderr)
      for event, value in pairs(scenario.truth) do
        assert.equal(value, lupe.row(lupe.report_of(run), event).value)
      end
      for _, call in ipairs(run.calls) do
        made[call.call] = (made[call.call] or 0) + 1
      end
    end)

    it("survives the failure of each of its system calls", function()
      local problems, tried = {}, 0
      for call, failures in pairs(FAILURES) do
        for nth = 1, made[call] or 0 do
          for _, failure in ipairs(failures) do
            local fault =
              { call = call, nth = nth, short = failure == SHORT, errno = failure ~= SHORT and failure or nil }
            local survived, problem = pcall(check, scenario, fault)
            problems[#problems + 1] = not survived and ("%s %d, %s: %s"):format(call, nth, failure, problem) or nil
            tried = tried + 1
          end
        end
      end
      assert.is_true(tried > 20)
      assert.equal("", table.concat(problems, "\n"))
    end)

    it("survives counters that go on failing", function()
      for _, call in ipairs { "perf_event_open", "read", "ioctl" } do
        for _, failure in ipairs(FAILURES[call]) do
          local errno = failure ~= SHORT and failure or nil
          check(scenario, { call = call, counters = true, persistent = true, short = not errno, errno = errno })
        end
      end
    end)
  end)
end
