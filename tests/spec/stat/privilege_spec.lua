local lupe = require "support.lupe"
local shell = require "support.shell"
local stat = require "support.stat"

local at_level_2, as_root = stat.at_level_2(it, pending), stat.as_root(it, pending)
local USER = { user = true }

describe("lupe stat for an ordinary user", function()
  at_level_2("falls back to user space, and labels it", function()
    assert.equal("u", lupe.row(stat.json("-e", "faults", "true", USER), "faults").modifiers)
    assert.equal("faults:u", stat.csv(stat.run("-x,", "-e", "faults", "true", USER).stderr)[1][3])
  end)

  at_level_2("takes a command's context switches from its resource usage", function()
    local switches = stat.count("cs", lupe.work, "naps", 50, USER)
    assert.is_true(switches >= 50 and switches < 200)
  end)

  at_level_2("denies what only happens in the kernel, rather than reading 0", function()
    local result = stat.json("-e", "faults,migrations,cs", "-I", 1000, "true", USER)
    for _, event in ipairs { "migrations", "cs" } do
      assert.equal("denied", lupe.row(result, event).status)
      assert.matches("kernel.perf_event_paranoid=1", lupe.row(result, event).reason, nil, true)
    end
  end)

  at_level_2("says which level would allow counting CPUs", function()
    local run = stat.run("-a", "true", USER)
    assert.equal(125, run.status)
    assert.matches("kernel.perf_event_paranoid=0", run.stderr, nil, true)
  end)

  local with_msr = shell.read "/sys/bus/event_source/devices/msr/events/tsc" and at_level_2 or pending
  with_msr("does not pass privilege off as absence (needs the msr PMU)", function()
    assert.equal("denied", lupe.row(stat.json("-e", "faults,msr/tsc/", "true", USER), "msr/tsc/").status)
  end)

  for kind, mode in pairs { ["an execute-only"] = "711", ["a setuid"] = "4755" } do
    (shell.is_root and at_level_2 or as_root)("warns when " .. kind .. " program detaches the counters", function()
      local program = shell.write(shell.scratch "755" .. "/work", shell.read(lupe.work), mode)
      local result = stat.json("-e", "faults", program, "touch", 100, USER)
      assert.equal("not_counted", lupe.row(result, "faults").status)
      assert.equal("warning", lupe.notes(result, "detached")[1].level)

      result = stat.json("-e", "faults", "sh", "-c", program .. " spin 100; true", USER)
      assert.equal("partial", lupe.row(result, "faults").status)
    end)
  end
end)

describe("lupe stat behind a seccomp filter", function()
  for _, errno in ipairs { "ENOSYS", "EPERM" } do
    it("names the filter when it gives " .. errno, function()
      local run = stat.run("echo", "ran", { prefix = { lupe.deny_perf, errno } })
      assert.same({ 125, "" }, { run.status, run.stdout })
      assert.matches("seccomp filter", run.stderr)
    end)
  end
end)

describe("lupe stat short of descriptors", function()
  it("names the limit and the number needed", function()
    local run = stat.run("-e", ("faults"):rep(2000, ","), "true", { prefix = { "prlimit", "--nofile=256:256" } })
    assert.equal(125, run.status)
    assert.matches("need about 20%d%d file descriptors, and the limit is 256", run.stderr)
  end)
end)
