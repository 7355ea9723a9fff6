local lupe = require "support.lupe"
local shell = require "support.shell"
local stat = require "support.stat"

local at_level_2 = stat.at_level_2(it, pending)
local has_pmu = shell.run("ls /sys/bus/event_source/devices/cpu/type || ls /sys/bus/event_source/devices/*/cpus").status
  == 0

-- Address randomisation moves start-up's own faults by a few.
local function extra_faults(few, many, options)
  return stat.count("page-faults", lupe.work, many, options or {})
    - stat.count("page-faults", lupe.work, few, options or {})
end

describe("lupe stat on a command", function()
  for who, user in pairs { ["this user"] = false, ["an ordinary user"] = true } do
    local spec = user and at_level_2 or it
    spec("reads 20,000 more faults for 20,000 more pages, as " .. who, function()
      assert.near(20000, extra_faults({ "touch", 100 }, { "touch", 20100 }, { user = user }), 20)
    end)

    spec("has a clean default run, as " .. who, function()
      local result = stat.json(lupe.work, "naps", 20, { user = user })
      for _, count in ipairs(result.counts) do
        assert.equal("counted", count.status, count.event)
      end
      assert.same({}, lupe.warnings(result))
      assert.is_true(lupe.row(result, "context-switches").value >= 20)
      assert.is_true(lupe.row(result, "task-clock").value > 0)
      local text = stat.run("true", { user = user }).stderr
      assert.not_matches("<not", text)
      assert.not_matches("warning", text)
    end)
  end

  it("includes threads and child processes", function()
    assert.near(20000, extra_faults({ "threads", 4, 100 }, { "threads", 4, 5100 }), 20)
    assert.near(20000, extra_faults({ "children", 4, 100 }, { "children", 4, 5100 }), 20)
  end)

  it("leaves them out under -i", function()
    assert.is_true(stat.count("faults", "-i", lupe.work, "children", 2, 5000) < 1000)
  end)

  it("keeps duplicates as rows of their own, in the order typed", function()
    local names = {}
    for i, count in ipairs(stat.json("-e", "faults,task-clock", "-e", "faults", "true").counts) do
      names[i] = count.event
    end
    assert.same({ "faults", "task-clock", "faults" }, names)
  end)

  it("computes the ratios from the counts beside them", function()
    local result = stat.json("-e", "task-clock,faults", lupe.work, "touch", 500)
    local clock_s = lupe.row(result, "task-clock").raw / 1e9
    assert.near(clock_s / result.elapsed_s, lupe.metric(result, "cpus_utilized").value, 1e-9)
    assert.near(lupe.row(result, "faults").raw / clock_s, lupe.metric(result, "page_faults_per_second").value, 1e-3)
  end)

  it("measures the tool events", function()
    local result = stat.json("-e", "duration_time,user_time,system_time", lupe.work, "spin", 60, "sleep", 60)
    assert.is_true(lupe.row(result, "duration_time").value >= 118e6)
    local cpu_ns = lupe.row(result, "user_time").value + lupe.row(result, "system_time").value
    assert.near(65e6, cpu_ns, 15e6)
  end)

  local without_pmu = has_pmu and pending or it
  without_pmu("counts the rest of a group that has one bad member (needs a machine with no PMU)", function()
    local result = stat.json("-e", "{faults,cycles}", lupe.work, "touch", 500)
    assert.is_true(lupe.row(result, "faults").value >= 500)
    assert.equal("not_supported", lupe.row(result, "cycles").status)
    assert.matches("no hardware counters", lupe.row(result, "cycles").reason)
    assert.equal(125, stat.run("--strict", "-e", "faults,cycles", "true").status)
  end)

  without_pmu("does not run the command if nothing can be counted (needs a machine with no PMU)", function()
    for _, what in ipairs { { "-e", "cycles" }, { "-M", "ipc" }, { "-T" } } do
      local run = stat.run(what, "echo", "ran")
      assert.same({ 125, "" }, { run.status, run.stdout })
    end
  end)

  it("notes children that outlive the command", function()
    local job = stat.start("--format", "json", "sh", "-c", "(sleep 30) &")
    local result = lupe.report_of(job:wait())
    job:signal_group "KILL"
    assert.equal("warning", lupe.notes(result, "outlived")[1].level)
    assert.same({}, lupe.notes(stat.json("sh", "-c", "(true &); sleep 0.2"), "outlived"))
  end)

  it("hands the command no descriptor, signal state, affinity or limit of its own", function()
    local launcher = { "sh", "-c", 'ulimit -Sn 64; trap "" HUP; exec "$@"', "sh" }
    local output = shell.scratch() .. "/report"
    local run = stat.run("-o", output, "-e", ("faults"):rep(100, ","), lupe.work, "inherited", { prefix = launcher })
    assert.equal(shell.output(shell.argv(launcher, lupe.work, "inherited")), run.stdout)
  end)

  it("reports the command's peak memory, not lupe's #unsanitized", function()
    local function peak(pages)
      return stat.json("-n", lupe.work, "touch", pages).max_rss_bytes
    end
    assert.near(20000 * tonumber(shell.output "getconf PAGESIZE"), peak(20000) - peak(0), 2e6)
  end)
end)
