local lupe = require "support.lupe"
local plan = require "support.plan"
local sim = require "support.sim"

local function stat(machine, args, options)
  return sim.json(machine, { "stat", args, lupe.work, "spin", 2 }, options)
end

describe("an uncore event", function()
  it("makes the run system-wide, whatever tool events are beside it", function()
    local events = "{arb/event=0x84,umask=0x1/,arb/event=0x81,umask=0x1/}:W,duration_time"
    local result, run = stat("skylake-client", { "-e", events }, { counts = { { pmu = "uncore_arb", count = 42 } } })
    assert.same({ "uncore_arb@0{0x184,0x181}" }, plan.opened(run))
    assert.same({ "system", "counted,counted,counted" }, { result.scope, plan.column(result, "status") })
    assert.equal(42, result.counts[1].value)
    assert.equal("system", plan.explain("skylake-client", { "-e", events }).scope)
  end)

  it("opens once on each CPU of its mask, without exclude bits or enable_on_exec", function()
    for _, target in ipairs { {}, { "-a" } } do
      local result, run = stat("sapphirerapids-2s", { target, "-e", "power/energy-pkg/" }, {
        counts = { { pmu = "power", count = 2 ^ 32 } },
      })
      assert.same({ "power@0{0x2}", "power@56{0x2}" }, plan.opened(run))
      assert.same({ 2, "Joules" }, { result.counts[1].value, result.counts[1].unit })
      for _, open in ipairs(run.opens) do
        assert.is_false(open.enable_on_exec or open.exclude_guest or open.exclude_kernel or open.exclude_hv)
      end
    end
  end)

  it("leaves the other events with the process, and the report says which is which", function()
    local args = { "stat", "-e", "cycles,power/energy-pkg/", "true" }
    local result = sim.json("tigerlake", args)
    assert.same({ "process", "process,system" }, { result.scope, plan.column(result, "scope") })
    assert.matches("energy%-pkg", lupe.notes(result, "system_wide")[1].text)
    assert.matches("system%-wide", sim.run("tigerlake", args).stderr)
  end)

  it("is counted for the package of a CPU that is not in its mask", function()
    local _, run = stat("sapphirerapids-2s", { "-C", "57-60", "-e", "power/energy-pkg/" })
    assert.same({ "power@56{0x2}" }, plan.opened(run))
  end)

  it("is counted only by the instances that serve the CPUs asked for", function()
    local _, run = stat("ampere-altra", { "-C", "3", "-e", "arm_dsu/cycles/" })
    assert.same({ "arm_dsu_1@2{0x11}" }, plan.opened(run))
  end)

  it("that serves one core is counted for the core of the CPU asked for", function()
    local _, run = stat("tigerlake", { "-C", "5", "-e", "cstate_core/c6-residency/" })
    assert.same({ "cstate_core@1{0x2}" }, plan.opened(run))
  end)

  it("is denied to an ordinary user, while the process is still counted", function()
    local result = stat("tigerlake", { "-e", "cycles,power/energy-pkg/" }, { paranoid = 2 })
    assert.equal("counted,denied", plan.column(result, "status"))
    assert.matches("perf_event_paranoid=0", result.counts[2].reason)
  end)

  it("ignores --all-user, and warns that it cannot obey :u", function()
    assert.equal("counted", stat("tigerlake", { "--all-user", "-e", "power/energy-pkg/" }).counts[1].status)
    local result = stat("tigerlake", { "-e", "power/energy-pkg/u,cycles" })
    assert.same({ "counted", "" }, { result.counts[1].status, result.counts[1].modifiers })
    assert.matches("cannot tell user from kernel", lupe.warnings(result)[1].text)
  end)

  it("marked per-pkg is counted once in each package", function()
    local function per_package(machine)
      machine.pmus.msr.events["smi.per-pkg"] = "1"
    end
    local options = { patch = per_package, counts = { { event = "smi", count = 5 } } }
    assert.equal(10, stat("sapphirerapids-2s", { "-a", "-e", "msr/smi/" }, options).counts[1].value)
  end)

  it("marked as a snapshot gives its level in each interval, not its change", function()
    local args = { "stat", "-C", 0, "-e", "msr/cpu_thermal_margin/", "-I", 10, "--interval-count", 2 }
    local readings = { { 40, 1000, 1000 }, { 35, 2000, 2000 } }
    local _, run = sim.json("tigerlake", args, { counts = { { pmu = "msr", readings = readings } } })
    assert.same({ 40, 35 }, { run.objects[1].counts[1].value, run.objects[2].counts[1].value })
  end)
end)

describe("duration_time alone", function()
  it("stays with the process, and opens nothing", function()
    local result, run = stat("skylake-client", { "-e", "duration_time" })
    assert.same({ "process", {} }, { result.scope, run.opens })
  end)
end)

describe("counting on CPUs", function()
  local counts = { { count = 10 } }

  it("opens each kind of core on its own CPUs", function()
    local result, run = stat("alderlake-hybrid", { "-C", "15-16", "-e", "cycles" }, { counts = counts })
    assert.same({ "cpu_atom@16{0x3c}", "cpu_core@15{0x3c}" }, plan.opened(run))
    assert.same({ 20, "counted", "cpu" }, { result.counts[1].value, result.counts[1].status, result.scope })
  end)

  it("leaves out offline CPUs, and refuses one that is asked for by name", function()
    local options = { offline = "2-3,6", counts = counts }
    assert.equal(50, stat("tigerlake", { "-a", "-e", "cycles" }, options).counts[1].value)
    local run = sim.run("tigerlake", { "stat", "-C", "1-2", "true" }, options)
    assert.equal(125, run.status)
    assert.matches("CPU 2", run.stderr)
  end)

  it("says why an event has none of the CPUs asked for", function()
    local row = stat("alderlake-hybrid", { "-C", "0", "-e", "cpu_atom/cycles/,cycles" }).counts[1]
    assert.is_nil(row.value)
    assert.matches("16%-23", row.reason)
  end)

  it("keeps to one kind of core under --cputype", function()
    for _, name in ipairs { "atom", "cpu_atom" } do
      local _, run = stat("alderlake-hybrid", { "--cputype", name, "-e", "cycles,faults" })
      assert.same({ "cpu_atom{0x3c}", "software{0x2}" }, plan.opened(run))
    end
    local run = sim.run("alderlake-hybrid", { "stat", "--cputype", "big", "true" })
    assert.equal(125, run.status)
    assert.matches("cpu_atom", run.stderr)
  end)
end)
