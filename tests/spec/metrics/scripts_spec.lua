local lupe = require "support.lupe"
local shell = require "support.shell"
local sim = require "support.sim"

describe("lupe cache", function()
  it("gives miss rates and misses in 1,000 instructions", function()
    local counts = {
      { event = "instructions", count = 2e9 },
      { config = 0x81d0, count = 5e8 },
      { config = 0x151, count = 4e7 },
    }
    local text = sim.run("tigerlake", { "cache", lupe.work, "spin", 30 }, { counts = counts }).stderr
    assert.matches("l1d_miss_rate +8%.00  %%", text)
    assert.matches("l1d_mpki +20%.00  MPKI", text)
  end)
end)

describe("lupe membw", function()
  for machine, reads in pairs {
    ["skylake-client"] = { pmu = "uncore_imc", event = "data_reads", instances = 1 },
    ["sapphirerapids-2s"] = { pmu = "uncore_imc_%d+", event = "cas_count_read", instances = 16 },
    ["amd-zen4"] = { pmu = "amd_umc_%d+", config = 0x10a, instances = 12 },
  } do
    it("adds up the memory controllers of " .. machine, function()
      reads.count = 1e6
      local result = sim.json(machine, { "membw", "true" }, { counts = { reads } })
      assert.near(64 * reads.instances, lupe.metric(result, "memory_bandwidth_read").value * result.elapsed_s, 1e-6)
    end)
  end
end)

describe("lupe power", function()
  it("gives joules and watts", function()
    local counts = { { event = "energy-pkg", count = 5 * 2 ^ 32 } }
    local result = sim.json("sapphirerapids-2s", { "power", "true" }, { counts = counts })
    assert.equal(10, lupe.metric(result, "package_energy").value)
    assert.near(10, lupe.metric(result, "package_power").value * result.elapsed_s, 1e-6)
  end)

  it("watches each socket at intervals", function()
    local run = sim.run("sapphirerapids-2s", { "power", "--per-socket", "-I", 10, "--interval-count", 3 })
    assert.equal(3, select(2, run.stderr:gsub("%d  S1  package_power +[%d.,]+  W\n", "")))
  end)
end)

describe("a script without its events", function()
  it("says why, and does not run the command", function()
    for _, case in ipairs {
      { "icelake-kvm-guest", "membw", "has no uncore_imc" },
      { "icelake-kvm-guest", "power", "has no power/energy%-pkg/" },
      { "tigerlake", "power", "perf_event_paranoid=0", { paranoid = 2 } },
      { "tigerlake", "cache", "perf_event_paranoid is 3", { paranoid = 3 } },
    } do
      local run = sim.run(case[1], { case[2], "echo", "ran" }, case[4])
      assert.same({ 125, "" }, { run.status, run.stdout })
      assert.matches(case[3], run.stderr)
    end
  end)
end)

describe("lupe syscalls", function()
  local has_tracepoints = shell.is_root and lupe.run({ "stat", "-e", "syscalls:sys_enter_getppid", "true" }).status == 0
  if not has_tracepoints then
    return pending "needs root, and a kernel with system call tracepoints"
  end

  it("lists the busiest calls first", function()
    local run = lupe.run { "syscalls", "--top", 2, lupe.work, "syscalls", 12345 }
    assert.equal(0, run.status)
    assert.matches("name\n +12,345 +9%d%.%d  getppid\n[^\n]+\n +and %d+ more\n", run.stderr)
  end)

  it("tells an ordinary user what it needs", function()
    local run = lupe.run({ "syscalls", "echo", "ran" }, { user = true })
    assert.same({ 125, "" }, { run.status, run.stdout })
    assert.matches("nothing could be counted.*trac", run.stderr)
  end)
end)
